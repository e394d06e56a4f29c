"""Checks of what callers pass to the Python API. Each raises `ArgumentError`, naming the argument."""

import os
from collections.abc import Iterable
from datetime import datetime, tzinfo
from numbers import Integral, Real
from pathlib import Path

import msgspec

from edgerec.errors import ArgumentError
from firmware_bridge.errors import MalformedEvent
from firmware_bridge.event import Event
from firmware_bridge.native import Fields, to_event
from firmware_bridge.times import LATEST, read_time

DATETIME_STEP = 0.001  # seconds. A list's own time is cut to this, and may be passed back


def path(name: str, value: object) -> Path:
    if not isinstance(value, str | os.PathLike) or "\0" in str(value) or not str(value):
        raise _wrong(name, "a path", value)
    return Path(os.path.expanduser(value))  # noqa: PTH111 (pathlib's fails on an unknown user)


def one_or_more(name: str, value: object) -> list[object]:
    """A list, from a collection or from one item."""
    items = list(value) if isinstance(value, Iterable) and not isinstance(value, str | bytes) else [value]
    if not items:
        raise ArgumentError(f"{name} is empty")
    return items


def texts(name: str, value: object) -> tuple[str, ...]:
    """Any number of texts. One text stands for a list of one."""
    items = tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (value,)
    for item in items:
        if not isinstance(item, str):
            raise _wrong(f"each of {name}", "a text", item)
    return tuple(map(str, items))


def optional_text(name: str, value: object) -> str | None:
    if value is not None and not isinstance(value, str):
        raise _wrong(name, "a text or None", value)
    return (value or "").strip() or None


def whole_number(name: str, value: object, least: int, most: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        raise _wrong(name, f"a whole number from {least} to {most}", value)
    return int(value)


def moment(name: str, value: object, zone: tzinfo) -> float:
    """Unix seconds, from those or from a datetime."""
    if isinstance(value, bool) or not isinstance(value, Real | datetime):
        raise _wrong(name, "Unix seconds or a datetime", value)
    try:
        return read_time(value if isinstance(value, datetime) else float(value), zone)
    except (MalformedEvent, OverflowError, ValueError) as error:
        raise ArgumentError(f"{name}: {error}") from None


def event(value: object) -> Event:
    """The event, checked. One that a caller has made is read as its JSON would be: `ON` becomes `on`."""
    if not isinstance(value, Event):
        raise _wrong("event", "an edgerec.Event", value)
    time: object = value.time
    if isinstance(time, bool) or not isinstance(time, Real) or not (time >= 0 and time < LATEST):  # type: ignore[operator]
        raise _wrong("event.time", "Unix seconds between 1970 and 2200", time)
    given = msgspec.structs.asdict(value) | {"time": float(time)}
    try:
        if value.route is None and value.about is None and value.feedback is None:
            fields = msgspec.convert({key: given[key] for key in given if key != "details"}, Fields)
            fields.details = msgspec.Raw(msgspec.json.encode(value.details))
            read = to_event(fields, given["time"])
            given |= {name: getattr(read, name) for name in Fields.__struct_fields__}
        return msgspec.convert(given, Event)
    except (MalformedEvent, msgspec.ValidationError, TypeError) as error:
        raise ArgumentError(f"event: {str(error).replace('$.', '')}") from None


def _wrong(name: str, wanted: str, value: object) -> ArgumentError:
    return ArgumentError(f"{name} must be {wanted}, not {value!r:.60}")
