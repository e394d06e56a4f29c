"""Tells door and alarm codes by their shape, so that they are neither stored nor shown."""

import re
from collections.abc import Iterable, Iterator

from firmware_bridge.domains import domain_of
from firmware_bridge.event import Event

_CODE = re.compile(r"\s*[+-]?\d{4,}([.,]0*)?\s*")
_SETTINGS = ("number", "input_number", "select", "input_select", "text", "input_text")
CODE_REASON = "shaped like a code"


def is_shaped_like_a_code(state: str) -> bool:
    """A whole number of four or more digits."""
    return len(state) > 3 and not state[0].isalpha() and _CODE.fullmatch(state) is not None


class CodeFilter:
    """Follows a stream's records and owners' choices, and finds the events in it that may hold a code.

    Such a number is a code in a number or select with no known unit, and in a sensor that Home Assistant
    states to have neither unit nor class, unless an owner has exempted the entity.
    """

    def __init__(self, settings: Iterable[Event] = ()) -> None:
        """`settings` are the records and choices from before the stream."""
        self._units: dict[str, str] = {}
        self._exempt: set[str] = set()
        self.dropped = 0
        for event in settings:
            self.is_code(event)

    def is_code(self, event: Event) -> bool:
        if event.about is not None:
            if event.about.unit is None:
                self._units.pop(event.device, None)
            else:
                self._units[event.device] = event.about.unit
        elif event.feedback == "not_a_code":
            (self._exempt.add if event.state else self._exempt.discard)(event.device)
        elif is_shaped_like_a_code(event.state) and event.feedback != "area":
            domain, unit = domain_of(event.device), self._units.get(event.device)
            unitless = not unit if domain in _SETTINGS else domain == "sensor" and unit == ""
            return unitless and event.device not in self._exempt
        return False

    def without_codes(self, events: Iterable[Event]) -> Iterator[Event]:
        """The other events. `dropped` counts the codes."""
        for event in events:
            # Most states are words, and this runs for every event.
            if (event.state[:1].isalpha() and event.feedback is None) or not self.is_code(event):
                yield event
            else:
                self.dropped += 1
