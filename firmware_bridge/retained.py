"""Fetches the retained messages that a broker dropped when a client subscribed.

A broker queues a limited number of QoS 1 messages for a client, 1,000 in Mosquitto, and silently drops the
rest. Messages at QoS 0 bypass that queue. So after a large first burst, each filter's retained messages are
asked for again at QoS 0. That is done under another filter, which is given up at once: the client's own
subscriptions never leave QoS 1.
"""

import time
from collections.abc import Sequence

from paho.mqtt.client import Client, MQTTMessage

from firmware_bridge.filters import covers

_SUSPECT = 100  # QoS 1 messages that may have filled a queue; the smallest default, Mosquitto 1's
_WATCH = 10.0  # seconds after connecting in which that many must have come
_QUIET = 0.1  # seconds without a retained or queued message after which the next filter is asked for
_LINGER = 5.0  # seconds for which the answer to the last request may take
_MAX_TOPICS = 100_000  # remembered; further ones may be passed on twice, which only repeats a state


class RetainedFetch:
    """Watches the start of one connection, and asks again for retained messages if some may be missing."""

    def __init__(self, client: Client, filters: Sequence[str]) -> None:
        self._client = client
        self._waiting = [one for one in reversed(filters) if _alias(one) not in filters]
        self._asked: list[str] = []
        self._heard: set[int] = set()  # hashes of topics
        self._expected: set[str] = set()
        self._queued = 0
        self._started = self._last = time.monotonic()

    def is_news(self, message: MQTTMessage) -> bool:
        """False for an answer to this fetch on a topic that has been heard, and so may be out of date."""
        try:
            topic = message.topic
        except UnicodeDecodeError:
            return True
        known = hash(topic) in self._heard
        if len(self._heard) < _MAX_TOPICS:
            self._heard.add(hash(topic))
        self._queued += message.qos > 0
        if not message.retain:
            # While the other filter stands, a live message may come at QoS 0, and would overtake a backlog.
            if message.qos and (now := time.monotonic()) < self._started + _WATCH:
                self._last = now
            return True
        self._last = time.monotonic()
        if message.qos or any(covers(one, topic) for one in self._expected):
            return True
        if not any(covers(_alias(one), topic) for one in reversed(self._asked)):
            return True
        return not known and any(covers(one, topic) for one in reversed(self._asked))

    def expect(self, wanted: str) -> None:
        """The client subscribes to this by itself, so its retained messages are no answer to this fetch."""
        self._expected.add(wanted)

    def due_in(self) -> float:
        """Seconds until `step` has something to do."""
        if self._queued < _SUSPECT:
            due = self._started + _WATCH
        else:
            due = self._last + (_QUIET if self._waiting else _LINGER)
        return max(due - time.monotonic(), 0.0)

    def step(self) -> bool:
        """Asks for the next filter if that is due. False when there is nothing more to do."""
        if self.due_in():
            return True
        if self._queued < _SUSPECT or not self._waiting:
            return False
        # One filter at a time, since a broker also drops what does not fit into the socket.
        self._asked.append(self._waiting.pop())
        self._client.subscribe(_alias(self._asked[-1]), qos=0)
        self._client.unsubscribe(_alias(self._asked[-1]))
        self._last = time.monotonic()
        return True


def _alias(wanted: str) -> str:
    """Another filter that matches the same topics. In MQTT, `a/#` also matches `a` itself."""
    return wanted.removesuffix("#") + "+/#" if wanted.endswith("#") else wanted + "/#"
