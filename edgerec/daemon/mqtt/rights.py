"""Notices a broker that denies topics in silence, as MQTT 3.1.1 lets it."""

import logging
import time

from paho.mqtt.client import MQTTMessage

from edgerec.daemon.mqtt.messages import Topics
from firmware_bridge.connection import Connection

log = logging.getLogger(__name__)

_ECHO = 5.0  # seconds within which the daemon's own messages come back
_FIRST_SILENCE, _SILENCE = 10.0, 6 * 3600.0


class Rights:
    """Checks that the daemon's own messages come back, and that it hears any device at all."""

    def __init__(self, connection: Connection, topics: Topics) -> None:
        self._connection, self._topics = connection, topics
        self._awaited: dict[str, float] = {}
        self._denied: dict[str, str] = {}
        self._deaf: str | None = None
        self._heard, self._silent_at = 0, time.monotonic() + _FIRST_SILENCE

    @property
    def troubles(self) -> list[str]:
        return [*self._denied.values(), *filter(None, [self._deaf])]

    def expect(self, topic: str) -> None:
        """Call this before the first publication on a connection."""
        self._connection.listen(topic)
        self._awaited[topic] = time.monotonic() + _ECHO
        if not self._heard:
            self._silent_at = time.monotonic() + _FIRST_SILENCE

    def note(self, message: MQTTMessage) -> None:
        topic = message.topic
        if message.retain:
            return
        if topic == self._topics.status and message.payload == b"offline":
            self._connection.announce()  # the last will of an earlier connection, or of another daemon
        awaited, denied = self._awaited.pop(topic, None), self._denied.pop(topic, None)
        if (awaited or denied) and topic != self._topics.status:
            self._connection.listen(topic, on=False)

    def check(self, heard: int, *, busy: bool) -> None:
        """`heard` counts the events and messages from devices. In a backlog, an echo waits its turn."""
        now, broker = time.monotonic(), self._connection.broker
        for topic, deadline in list(self._awaited.items()):
            if busy or not self._connection.subscribed:
                self._awaited[topic] = now + _ECHO
            elif now > deadline:
                del self._awaited[topic]
                self._denied[topic] = f"{broker} has denied writing or reading {topic}; see its ACL"
                log.error("%s", self._denied[topic])
        if heard != self._heard:
            self._heard, self._silent_at, self._deaf = heard, now + _SILENCE, None
        elif now > self._silent_at and self._connection.subscribed and not self._deaf:
            self._deaf = (
                f"nothing is heard on {self._topics.events} or any device's topic: none is sending, or "
                f"{broker} has denied reading them. `edgerec doctor` can tell"
            )
            log.warning("%s", self._deaf)
