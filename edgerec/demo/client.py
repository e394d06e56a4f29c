"""The demo's MQTT client: it plays the home's devices, and keeps the lists that come back."""

import time
from collections import deque
from collections.abc import Callable
from datetime import datetime

import msgspec
from paho.mqtt.client import MQTTMessage

from edgerec.daemon.mqtt.messages import Topics
from edgerec.errors import EdgerecError
from edgerec.recommend.lists import Recommendation, Recommendations
from firmware_bridge.connection import Connection
from firmware_bridge.event import Event

_PATIENCE = 15.0


class DemoClient:
    """Sends events to a daemon, and waits for its lists."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.topics = Topics()
        self._status: dict[str, bytes] = {}
        self._lists: deque[Recommendations] = deque(maxlen=200)

    def join(self) -> None:
        """Choose topics. Simulated events must never reach a real daemon's journal."""
        self._connection.join(_PATIENCE)
        settled = time.monotonic() + 0.5
        self._wait(lambda: time.monotonic() > settled, "send its retained messages")
        if self._status.get(self.topics.status):
            self.topics = Topics("edgerec/demo")
        self._status.clear()

    def wait_online(self) -> None:
        self._wait(lambda: self._status.get(self.topics.status) == b"online", "show the daemon online")

    def send(self, event: Event, *, wait: bool) -> None:
        self._connection.publish(self.topics.events, msgspec.json.encode(event))
        if wait:
            self._wait(lambda: bool(self._lists) and self._lists[-1].after == event.id, "deliver a list")

    def shown_at(self, moment: float) -> list[Recommendation]:
        published = (
            one for one in reversed(self._lists) if datetime.fromisoformat(one.time).timestamp() <= moment
        )
        return next((one.recommendations for one in published), [])

    def clear_retained(self) -> None:
        for topic in self.topics.retained:
            self._connection.publish(topic, b"", retain=True)
        self._wait(lambda: not self._status.get(self.topics.status), "clear the demo's messages")

    def _wait(self, done: Callable[[], bool], what: str) -> None:
        def take(message: MQTTMessage | None) -> bool:
            if message is None:
                return done()
            if message.topic.endswith("/status"):
                self._status[message.topic] = bytes(message.payload)
            elif message.topic == self.topics.recommendations and message.payload and not message.retain:
                self._lists.append(msgspec.json.decode(message.payload, type=Recommendations))
            return False

        if not self._connection.wait(_PATIENCE, take):
            raise EdgerecError(f"{self._connection.broker} did not {what} within {_PATIENCE:.0f} seconds")
