"""The broker as an outlet. Nothing that is published here is a command to a device."""

import logging
import time
from collections.abc import Sequence
from weakref import ref

import msgspec
from paho.mqtt.client import MQTTMessage

from edgerec.daemon.mqtt.discovery import discovery_payload, discovery_topic
from edgerec.daemon.mqtt.rights import Rights
from edgerec.daemon.mqtt.slots import Slots
from edgerec.daemon.setup import Setup
from edgerec.daemon.statistics import Statistics
from edgerec.engine import Engine
from edgerec.home.viewer import Viewer
from edgerec.recommend.lists import Recommendations, TakenAction
from firmware_bridge.connection import Connection

log = logging.getLogger(__name__)

_STATISTICS_EVERY = 5.0  # seconds
_encode = msgspec.json.Encoder().encode


class Publisher:
    """Publishes lists, slots, actions and statistics, and Home Assistant's discovery message."""

    def __init__(self, setup: Setup, connection: Connection, engine: Engine) -> None:
        self._discovery, self._topics = setup.discovery, setup.topics
        self._connection, self._engine = connection, engine
        self.slots, self.rights = (
            Slots(engine.find_action, lambda key: engine.home.devices.by_key.get(key)),
            Rights(connection, setup.topics),
        )
        self.viewers = [
            *(Viewer(person=name) for name in setup.persons),
            *(Viewer(area=name) for name in setup.areas),
        ]
        self._viewer_topics = {self._topics.of_viewer(viewer): viewer for viewer in self.viewers}
        self._shown_home = ref(engine.home)
        self._greeted = 0  # the number of the last connection that was greeted
        self._paused: bool | None = None
        self._statistics, self._statistics_at = b"", 0.0

    @property
    def needs_greeting(self) -> bool:
        return self._connection.connections != self._greeted

    def greet(self, listed: Recommendations | None, now: float) -> None:
        """On each connection, since the broker may have lost what was retained."""
        connection = self._connection
        self._greeted = connection.connections
        if self._discovery:
            connection.publish(discovery_topic(self._discovery), discovery_payload(self._topics), retain=True)
        self._paused, self._statistics, self._statistics_at = None, b"", 0.0
        if listed is not None:
            self.rights.expect(self._topics.recommendations)
            self.show_list(listed, now)
        self._publish_slots()
        connection.listen(self._topics.viewers)  # to find the lists of viewers that are no longer named
        connection.listen(self._topics.viewers, on=False)
        self.rights.expect(self._topics.status)
        connection.announce()
        log.info("online at %s", connection.broker)

    def show_list(self, listed: Recommendations, now: float) -> None:
        self._connection.publish(self._topics.recommendations, _encode(listed), retain=True)
        home = self._engine.home
        paused = home.answers.paused
        if self._shown_home() is not home:  # rebuilt: a slot's reason may name what has been forgotten
            self._shown_home, self._statistics_at = ref(home), 0.0
            was_filled = bool(self.slots.shown)
            self.slots.reword(() if paused else listed.recommendations, now)
            if was_filled or self.slots.shown:
                self._publish_slots()
        if self.slots.update(() if paused else listed.recommendations, now):
            self._publish_slots()
        if paused is not self._paused:
            self._paused = paused
            self._connection.publish(self._topics.pause, b"ON" if paused else b"OFF", retain=True)
        for topic, viewer in self._viewer_topics.items():
            self._connection.publish(topic, _encode(self._engine.list_at(now, viewer)), retain=True)

    def show_actions(self, actions: Sequence[TakenAction]) -> None:
        for action in actions:
            self._connection.publish(self._topics.actions, _encode(action), qos=0)

    def show_statistics(self, statistics: Statistics) -> None:
        if time.monotonic() < self._statistics_at or not self._connection.subscribed:
            return
        if (payload := _encode(statistics)) != self._statistics:
            self._statistics, self._statistics_at = payload, time.monotonic() + _STATISTICS_EVERY
            self._connection.publish(self._topics.statistics, payload, retain=True)

    def note_echo(self, message: MQTTMessage) -> None:
        """One of its own messages has come back, which shows that the broker allows that topic."""
        if message.topic.startswith(f"{self._topics.recommendations}/"):
            if message.payload and message.topic not in self._viewer_topics:
                self._connection.publish(message.topic, b"", retain=True)
        elif self._greeted:
            self.rights.note(message)

    def _publish_slots(self) -> None:
        payload = _encode({"suggestions": self.slots.shown})
        self._connection.publish(self._topics.suggestions, payload, retain=True)
