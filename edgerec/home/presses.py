"""Joins a press on a list to the change that it brings about.

The device's report names edgerec's user or nobody, so only the press tells that a person chose it, and who.
"""

from dataclasses import dataclass

from msgspec.structs import replace

from edgerec.home.change import SETTLE, Change
from edgerec.home.devices.device import State
from edgerec.home.devices.states import TRAVELS
from firmware_bridge.event import Event

ANSWER_WITHIN = 30.0  # seconds that a device has to report after a press
UNDO_WITHIN = 30.0  # seconds after that report in which the press can be taken back, and is not yet learnt


@dataclass(slots=True)
class _Press:
    wanted: State
    user: str | None
    until: float  # up to when reports belong to it
    taken: Change | None = None
    undone: bool = False  # then the reports are those of the way back


class ListPresses:
    """The latest press for each device."""

    def __init__(self) -> None:
        self._by_key: dict[str, _Press] = {}
        self.open_until = 0.0  # no later event belongs to any press

    def press(self, state: State, user: str | None, time: float) -> None:
        self._by_key = {key: old for key, old in self._by_key.items() if time < old.until + UNDO_WITHIN}
        self._expect(_Press(state, user, time + ANSWER_WITHIN))

    def undo(self, state: State, time: float) -> Change | None:
        """The change that takes the pressed action out of the habits, if it has been counted."""
        press = self._by_key.get(state.device.key)
        if press is None or press.undone:
            return None
        taken, press.undone, press.until = press.taken, True, time + ANSWER_WITHIN
        press.taken = None
        self._expect(press)
        if taken is None or (present := taken.state.device.state) is None:
            return None
        taken.state.chosen -= 1
        return Change(time, present, present, "status", user=press.user, undoes=taken.state)

    def signed(self, event: Event, time: float) -> Event:
        """The event, with its person as the stated cause if it answers a press."""
        press = self._by_key.get(event.device)
        if press is None or time > press.until or event.seed:
            return event
        wanted = press.wanted
        exact = event.device == wanted.device.key and not (wanted.device.momentary or wanted.level)
        if (
            exact
            and not (press.undone or event.property)
            and TRAVELS.get(event.state, event.state) != wanted.name
        ):
            return event
        return replace(event, cause="person", user=press.user)

    def note(self, change: Change) -> Change:
        """What the change of an event that `signed` has altered comes to."""
        press = self._by_key.get(change.state.device.key)
        if press is None or change.role != "person":
            return change
        press.until = change.time + change.settle + SETTLE  # its level or colour may come just after it
        self.open_until = max(self.open_until, press.until)
        change.user = press.user
        if not press.undone:
            press.taken, change.pressed, change.settle = change, True, max(change.settle, UNDO_WITHIN)
            return change
        change.state.chosen -= 1
        if change.amends:
            change.amends.chosen += 1
        return Change(change.time, change.state, change.previous, "status", effect=change.effect)

    def _expect(self, press: _Press) -> None:
        self.open_until = max(self.open_until, press.until)
        for device in press.wanted.device.with_links():
            for key in (device.key, *device.listed_members):
                self._by_key[key] = press
