"""edgerec's own dialect: the JSON object on `edgerec/events`, in JSON Lines, or as a CSV row."""

import sys
from collections.abc import Sequence
from datetime import tzinfo
from typing import Annotated, TypeVar, cast, get_args

import msgspec

from firmware_bridge.errors import MalformedEvent, check_size
from firmware_bridge.event import Cause, Details, Event, Kind
from firmware_bridge.times import read_time
from firmware_bridge.tracking.colour import KELVINS

MAX_BYTES = 16_384
MAX_TEXT = 255

Scalar = str | int | float | bool
Word = TypeVar("Word", bound=str)

_KINDS: dict[str, Kind] = {kind: kind for kind in get_args(Kind)}
_CAUSES: dict[str, Cause] = {cause: cause for cause in get_args(Cause)}
# Devices and spreadsheets write these in any letter case. Other states are kept as given.
_STATE_WORDS = frozenset(
    {"on", "off", "true", "false", "open", "closed", "locked", "unlocked", "home", "not_home"}
    | {"playing", "paused", "idle", "standby", "unavailable", "unknown"}
)


_Channel = Annotated[int, msgspec.Meta(ge=0, le=255)]
_Degrees = Annotated[float, msgspec.Meta(ge=-100, le=1000)]


class _Details(msgspec.Struct, omit_defaults=True):
    """The details that an event may have. Other keys are dropped unread, since one could hold a code."""

    brightness: Annotated[float, msgspec.Meta(ge=0, le=100)] | None = None
    rgb_color: Annotated[list[_Channel], msgspec.Meta(min_length=3, max_length=3)] | None = None
    color_temp_kelvin: Annotated[float, msgspec.Meta(ge=KELVINS[0], le=KELVINS[1])] | None = None
    source: Annotated[str, msgspec.Meta(min_length=1, max_length=MAX_TEXT)] | None = None
    target_temp_low: _Degrees | None = None
    target_temp_high: _Degrees | None = None


class Fields(msgspec.Struct, gc=False):
    """The public keys, as they were written. Other keys are dropped unread."""

    device: Scalar
    state: Scalar
    time: str | float | None = None
    kind: str | None = None
    cause: str | None = None
    id: Scalar | None = None
    label: Scalar | None = None
    user: Scalar | None = None
    area: Scalar | None = None
    details: msgspec.Raw = msgspec.Raw()


_decoder, _details_decoder = msgspec.json.Decoder(Fields), msgspec.json.Decoder(_Details)


def decode_fields(payload: bytes | bytearray) -> Fields:
    check_size(payload, MAX_BYTES)
    try:
        return _decoder.decode(payload)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise MalformedEvent(str(error)) from None
    except RecursionError:
        raise MalformedEvent("JSON is nested too deeply") from None


def decode_message(
    payload: bytes | bytearray, zone: tzinfo, *, arrival: float, retained: bool = False
) -> Event:
    """Read one MQTT payload."""
    fields = decode_fields(payload)
    # Of the two passes of a repeated hour, this picks the one nearer to the arrival.
    time = arrival if fields.time is None else read_time(fields.time, zone, arrival - 1800)
    return to_event(fields, time, seed=retained, arrival=arrival)


class Native:
    """The dialect of edgerec's own events."""

    def __init__(self, topic: str, zone: tzinfo) -> None:
        self.topics = [topic]
        self.zone = zone

    def read(self, topic: str, payload: bytes, retained: bool, now: float) -> Sequence[Event]:
        return (decode_message(payload, self.zone, arrival=now, retained=retained),)


def to_event(fields: Fields, time: float, *, seed: bool = False, arrival: float | None = None) -> Event:
    device, state = _text("device", fields.device), _text("state", fields.state)
    if device is None or state is None:
        raise MalformedEvent(f"{'device' if device is None else 'state'} is empty")
    lowered = state.lower()
    return Event(
        time,
        sys.intern(device),
        sys.intern(lowered if lowered in _STATE_WORDS else state),
        _choice("kind", fields.kind, _KINDS),
        _choice("cause", fields.cause, _CAUSES) or "unknown",
        _text("id", fields.id),
        _text("label", fields.label),
        _text("user", fields.user),
        seed,
        arrival,
        area=_text("area", fields.area),
        details=_details(bytes(fields.details)) if fields.details else None,
    )


def _details(text: bytes) -> Details | None:
    if not text.startswith(b"{"):  # null, or the sender's own use of that key
        return None
    try:
        details: Details = msgspec.to_builtins(_details_decoder.decode(text))
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise MalformedEvent(f"details: {error}") from None
    for whole in details.keys() & {"brightness", "color_temp_kelvin"}:
        details[whole] = round(cast(float, details[whole]))
    return details or None


def _text(key: str, value: Scalar | None) -> str | None:
    if value is None:
        return None
    text = value.strip() if isinstance(value, str) else str(value).lower()
    if len(text) > MAX_TEXT:
        raise MalformedEvent(f"{key} is longer than {MAX_TEXT} characters")
    return text or None


def _choice(key: str, value: str | None, choices: dict[str, Word]) -> Word | None:
    word = value.strip().lower() if value else ""
    if word and word not in choices:
        raise MalformedEvent(f"{key} must be one of {', '.join(choices)}")
    return choices.get(word)
