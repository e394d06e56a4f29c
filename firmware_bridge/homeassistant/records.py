"""The fields of Home Assistant's JSON that edgerec reads. Tokens, codes and coordinates are never decoded."""

from collections import Counter
from datetime import datetime
from typing import Any, TypeVar

import msgspec

from firmware_bridge.errors import MalformedEvent

T = TypeVar("T")

_list = msgspec.json.Decoder(list[msgspec.Raw])


class Context(msgspec.Struct, frozen=True, gc=False):
    """What Home Assistant knows of a cause. All effects of one call or run share its `id`."""

    id: str | None = None
    parent_id: str | None = None
    user_id: str | None = None


NO_CONTEXT = Context()


class Attributes(msgspec.Struct, gc=False):
    """Integrations put anything in these, so each is checked where it is used."""

    friendly_name: Any = None
    device_class: Any = None
    state_class: Any = None
    unit_of_measurement: Any = None
    supported_features: Any = None
    min_temp: Any = None
    max_temp: Any = None
    entity_id: Any = None
    group_entities: Any = None
    brightness: Any = None
    current_position: Any = None
    percentage: Any = None
    temperature: Any = None
    target_temp_low: Any = None
    target_temp_high: Any = None
    hvac_action: Any = None
    action: Any = None
    volume_level: Any = None
    source: Any = None  # a player's input, or the tracker that last placed a person
    color_mode: Any = None
    rgb_color: Any = None
    color_temp_kelvin: Any = None
    color_temp: Any = None  # in mireds, from older releases
    event_type: Any = None
    last_triggered: Any = None
    user_id: Any = None
    device_trackers: Any = None


class EntityState(msgspec.Struct, gc=False):
    """An entity's state at one moment, with its attributes and its cause."""

    state: str | int | float | None = None
    entity_id: str = ""
    attributes: Attributes | None = None
    last_updated: datetime | float | None = None
    context: Context | None = None

    def time(self, default: float) -> float:
        when = self.last_updated
        if isinstance(when, datetime):
            return when.timestamp() if when.tzinfo else default
        return when or default


class EventData(msgspec.Struct, gc=False):
    """The data of an event on the bus, such as `state_changed` or `call_service`."""

    entity_id: Any = None
    old_state: EntityState | None = None
    new_state: EntityState | None = None
    domain: Any = None
    service: Any = None
    service_data: Any = None
    target: Any = None
    source: Any = None  # the trigger of an automation's run, in words
    command: Any = None  # what a Zigbee device sent


def decode(decoder: msgspec.json.Decoder[T], payload: bytes | str | msgspec.Raw) -> T:
    try:
        return decoder.decode(payload)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        # The decoder's own message may quote the payload.
        raise MalformedEvent("not JSON as Home Assistant writes it") from None


def decode_each(record: type[T], payload: msgspec.Raw, skipped: Counter[str]) -> list[T]:
    """The records of a JSON list. One that cannot be read is counted in `skipped`, and costs no other."""
    decoder, records = msgspec.json.Decoder(record, strict=False), []
    try:
        raws = decode(_list, payload)
    except MalformedEvent:
        skipped["malformed"] += 1
        return []
    for raw in raws:
        try:
            records.append(decode(decoder, raw))
        except MalformedEvent:
            skipped["malformed"] += 1
    return records
