"""One MQTT message, and the ways to read its payload."""

from collections.abc import Callable
from typing import Any, TypeVar

import msgspec

from firmware_bridge.errors import MalformedEvent, check_size
from firmware_bridge.event import Event

MAX_BYTES = 65_536

Events = tuple[Event, ...]
Fields = dict[str, Any]
Record = TypeVar("Record")

_decoder = msgspec.json.Decoder()


class Message(msgspec.Struct, gc=False):
    """A payload, whether the broker replayed it, and when it arrived."""

    payload: bytes
    retained: bool
    now: float

    def as_seed(self) -> "Message":
        """For a report that tells a state, not that anything happened."""
        return Message(self.payload, True, self.now)

    def is_object(self) -> bool:
        return self.payload.lstrip()[:1] == b"{"

    def text(self) -> str:
        check_size(self.payload, MAX_BYTES, "too large")
        try:
            return self.payload.decode().strip(" \t\r\n\0")
        except UnicodeDecodeError:
            raise MalformedEvent("the payload is not UTF-8 text") from None

    def value(self) -> Any:
        """A JSON object, or else the text."""
        return self.fields() if self.is_object() else self.text()

    def fields(self) -> Fields:
        """A JSON object. An empty payload, which only clears a retained message, has no fields."""
        fields = decode(self.payload, _decoder, MAX_BYTES) if self.payload else {}
        if not isinstance(fields, dict):
            raise MalformedEvent("the payload is not a JSON object")
        return fields


Reader = Callable[[Message], Events]


def decode(payload: bytes, decoder: "msgspec.json.Decoder[Record]", limit: int) -> Record:
    # msgspec's own messages can quote the payload, which may hold a PIN.
    check_size(payload, limit, "too large")
    try:
        return decoder.decode(payload)
    except msgspec.ValidationError:
        raise MalformedEvent("the JSON has a value of an unexpected type or size") from None
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise MalformedEvent("the payload is not valid JSON") from None
    except RecursionError:
        raise MalformedEvent("the JSON is over the limit of nesting", "nested too deeply") from None
