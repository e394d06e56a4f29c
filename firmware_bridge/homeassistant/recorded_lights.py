"""Past brightness and colour, which the recorder keeps only in calls, and edgerec's integration looks up."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec

from firmware_bridge.errors import MalformedEvent
from firmware_bridge.event import HOME_ASSISTANT, Event
from firmware_bridge.homeassistant.api import Api, Refused
from firmware_bridge.homeassistant.details import details_in_call
from firmware_bridge.homeassistant.services import requested
from firmware_bridge.homeassistant.translator import Translator

_CHUNK = 7 * 86400.0  # seconds in one request, which is the integration's limit


class _Row(msgspec.Struct):
    """A state of a light, and the data of the call that caused it."""

    entity_id: str
    when: float
    was_on: bool
    context_id: str
    user_id: str | None
    data: dict[str, Any]


def recorded_lights(api: Api, translator: Translator, start: float, end: float) -> list[Event]:
    """Events that add to a period which has been read already, when the journal merges them into it."""
    events: list[Event] = []
    with suppress(Refused, MalformedEvent):  # the integration may be of another release
        while start < end:
            until = min(start + _CHUNK, end)
            for row in api.ask("edgerec/recorded_lights", list[_Row], start=start, end=until):
                if start < row.when <= until:
                    events += _events_of(row, translator)
            start = until
    return sorted(events, key=lambda event: event.time)


def _events_of(row: _Row, translator: Translator) -> Iterator[Event]:
    light, when = translator.entity(row.entity_id), round(row.when, 6)
    if light.kind != "control" or light.domain != "light":
        return
    _, percent = requested("light", "turn_on", row.data)
    if not row.was_on:
        details = dict(details_in_call("light", row.data) or {})
        if percent:
            details["brightness"] = round(min(max(percent, 1), 100))
        if details:
            # It names no cause, so the merge keeps the logbook's and takes only the details.
            yield Event(when, light.id, "on", light.kind, route=HOME_ASSISTANT, details=details)
    elif percent and row.user_id and row.user_id not in translator.program_users:
        # A person's dimming, of which neither the history nor the logbook has a row.
        yield Event(
            when,
            light.id,
            light.spell(percent),
            light.kind,
            user=row.user_id,
            property="brightness",
            context_id=row.context_id,
            route=HOME_ASSISTANT,
        )
