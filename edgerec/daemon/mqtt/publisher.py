"""Everything that the daemon publishes. None of it is a command to a device."""

import time
from collections import Counter
from collections.abc import Sequence

import msgspec

from edgerec.daemon.model_watch import ModelWatch
from edgerec.daemon.mqtt.discovery import discovery_payload, discovery_topic
from edgerec.daemon.mqtt.messages import Statistics, TakenAction
from edgerec.daemon.mqtt.rights import Rights
from edgerec.daemon.mqtt.slots import Slots
from edgerec.daemon.scoreboard import Scoreboard
from edgerec.daemon.setup import Setup
from edgerec.home.change import ACTIONS, Change
from edgerec.home.home import Home
from edgerec.home.wording import command
from firmware_bridge.connection import Connection

_ACTIONS_SHOWN = 20  # of a backlog
_STATISTICS_EVERY = 5.0

_encode = msgspec.json.Encoder().encode


class Publisher:
    def __init__(self, setup: Setup, connection: Connection, models: ModelWatch, since: float) -> None:
        self._setup, self._topics, self._connection, self._models = setup, setup.topics, connection, models
        self.slots, self.scoreboard, self.rights = Slots(), Scoreboard(), Rights(connection, setup.topics)
        self.events = 0
        self._since = since
        self._actions: Counter[str] = Counter()
        self._paused: bool | None = None
        self._statistics, self._statistics_at = b"", 0.0

    def greet(self, home: Home, now: float) -> None:
        """On each connection, since the broker may have lost what was retained."""
        connection = self._connection
        if self._setup.discovery:
            topic = discovery_topic(self._setup.discovery)
            connection.publish(topic, discovery_payload(self._topics), retain=True)
        self._paused, self._statistics, self._statistics_at = None, b"", 0.0
        if now:
            self.rights.expect(self._topics.recommendations)
            self.publish_list(home, now)
        self._publish_slots()
        self.rights.expect(self._topics.status)
        connection.announce()

    def publish_list(self, home: Home, now: float) -> None:
        listed = self._models.recommender.recommend(home, now)
        self._connection.publish(self._topics.recommendations, _encode(listed), retain=True)
        self.scoreboard.note_list(now, listed.recommendations)
        paused = home.causes.answers.paused
        if self.slots.update(() if paused else listed.recommendations, now):
            self._publish_slots()
        if paused is not self._paused:
            self._paused = paused
            self._connection.publish(self._topics.pause, b"ON" if paused else b"OFF", retain=True)

    def publish_actions(self, home: Home, changes: Sequence[Change]) -> None:
        actions = [change for change in changes if change.role in ACTIONS]
        for change in actions:
            self._actions[change.role] += not change.amends
        for change in actions[-_ACTIONS_SHOWN:]:
            device, state = change.state.device, change.state.name
            label = command(device.key, device.label, state, device.momentary)
            action = TakenAction(home.clock.iso(change.time), device.key, state, label, change.role)
            self._connection.publish(self._topics.actions, _encode(action), qos=0)

    def publish_statistics(
        self, home: Home, dropped: Counter[str], troubles: Sequence[str | None], *, recording: bool
    ) -> None:
        if time.monotonic() < self._statistics_at:
            return
        self.scoreboard.settle(home)
        answers = home.causes.answers
        statistics = Statistics(
            since=home.clock.iso(self._since),
            model=self._models.recommender.model,
            recording=recording,
            paused=answers.paused,
            events=self.events,
            actions={role: self._actions[role] for role in ACTIONS},
            hit_rate=self.scoreboard.rates(),
            dropped=dict(dropped),
            never=sorted("=".join(state.action) for state in answers.never),
            trouble=[*filter(None, (*troubles, self._models.trouble)), *self.rights.troubles],
        )
        if (payload := _encode(statistics)) != self._statistics and self._connection.subscribed:
            self._statistics, self._statistics_at = payload, time.monotonic() + _STATISTICS_EVERY
            self._connection.publish(self._topics.statistics, payload, retain=True)

    def _publish_slots(self) -> None:
        payload = _encode({"suggestions": self.slots.shown})
        self._connection.publish(self._topics.suggestions, payload, retain=True)
