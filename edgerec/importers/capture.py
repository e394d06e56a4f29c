"""A capture of MQTT traffic by `mosquitto_sub -F %j` or `%J`, read as the daemon would have read it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import tzinfo
from typing import TYPE_CHECKING, Any

import msgspec

from firmware_bridge.errors import MalformedEvent
from firmware_bridge.event import Event
from firmware_bridge.times import read_time

if TYPE_CHECKING:
    from firmware_bridge.router import Router

_BEFORE_OFFSET = re.compile(r"Z(?=[+-]\d)")  # some releases write local time, a Z, and then the offset
_REPLAY = 1.0  # seconds in which a broker delivers what it has retained


class _Line(msgspec.Struct, gc=False):
    topic: str
    payload: msgspec.Raw
    tst: str | float | None = None
    time: str | float | None = None  # as other recorders name it
    retain: Any = False
    payloadlen: Any = None
    device: msgspec.Raw = msgspec.Raw()  # only in edgerec's own events


_line, _text = msgspec.json.Decoder(_Line), msgspec.json.Decoder(str)
_UNREADABLE = (msgspec.DecodeError, UnicodeError, RecursionError, MalformedEvent)


def is_capture(lines: Iterable[bytes]) -> bool:
    for line in lines:
        try:
            return not _line.decode(line).device
        except _UNREADABLE:
            continue
    return False


def read_capture(
    lines: Iterable[bytes], zone: tzinfo, router: "Router", skipped: Counter[str]
) -> Iterator[Event]:
    """A capture may begin or end in mid-line and hold binary payloads, so a bad line is only counted."""
    time, start = 0.0, None
    for text in lines:
        if not text.strip():
            continue
        try:
            line = _line.decode(text)
            stamp = line.time if line.tst is None else line.tst
            if stamp is None:
                skipped["no time"] += 1
                continue
            time = read_time(_BEFORE_OFFSET.sub("", stamp) if isinstance(stamp, str) else stamp, zone, time)
            start = time if start is None else start
            # mosquitto_sub flags what the broker replays; other recorders keep the publisher's flag.
            retained = line.retain in (1, "1", "true") and (line.tst is not None or time - start < _REPLAY)
            yield from router.read(line.topic, _payload(line), retained, time)
        except _UNREADABLE as error:
            skipped[error.reason if isinstance(error, MalformedEvent) else "malformed"] += 1
    skipped.update(router.skipped)


def _payload(line: _Line) -> bytes:
    """`%j` gives the payload as a JSON string, and `%J` as the JSON that it is."""
    raw = bytes(line.payload)
    if len(raw) == line.payloadlen:
        return raw
    return _text.decode(raw).encode() if raw.startswith(b'"') else b"" if raw == b"null" else raw
