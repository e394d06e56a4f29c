"""The interface of every MQTT dialect."""

from collections.abc import Sequence
from typing import Protocol

from firmware_bridge.event import Event


class Dialect(Protocol):
    """Reads one ecosystem's MQTT messages as events."""

    @property
    def topics(self) -> Sequence[str]:
        """The filters to subscribe to."""

    def read(self, topic: str, payload: bytes, retained: bool, now: float) -> Sequence[Event]:
        """What is new in one message. Raises `MalformedEvent`, whose text quotes nothing of the payload."""
