"""Checks of the broker. It denies topics in silence, so each right is shown by real traffic."""

import os
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from statistics import median

import msgspec
from paho.mqtt.client import MQTTMessage

from edgerec.daemon.mqtt.messages import PROBE, Topics
from edgerec.daemon.statistics import Statistics
from edgerec.home.tracker import HomeTracker
from edgerec.operating.findings import Finding, count_devices, name_devices
from edgerec.operating.watch import hit_rate_text
from edgerec.recommend.lists import Recommendations
from firmware_bridge.broker import Broker
from firmware_bridge.connection import Connection
from firmware_bridge.errors import BrokerError, MalformedEvent
from firmware_bridge.router import Router

_STALL = 0.02  # seconds; Nagle's algorithm costs about 0.044
_SIGN_IN = "Check that the broker runs, and its address, user and password."
_ACL = "Give this user the rights in deploy/mosquitto.acl."


class _Listener:
    def __init__(self, router: Router, topics: Topics) -> None:
        self._router, self._topics = router, topics
        self.own: dict[str, bytes] = {}
        self.home, self.refused = HomeTracker(UTC), Counter[str]()

    def take(self, message: MQTTMessage | None) -> bool:
        if message is None:
            return False
        if message.topic in self._topics.retained or message.topic == self._topics.events:
            self.own[message.topic] = bytes(message.payload)
        if message.topic not in self._topics.retained and message.payload != PROBE:
            try:
                for event in self._router.read(
                    message.topic, bytes(message.payload), message.retain, time.time()
                ):
                    self.home.step(event)
            except MalformedEvent as error:
                self.refused[str(error)] += 1
        return False


def check_broker(
    broker: Broker, router: Router, listen: float, *, follows_home_assistant: bool
) -> Iterator[Finding]:
    topics = Topics()
    listener = _Listener(router, topics)
    try:
        with Connection(broker, [*router.topics, *topics.retained], hurry=False) as connection:
            connection.join(10)
            yield Finding("ok", "broker", f"connected to {broker}")
            connection.wait(max(listen, 0.5), listener.take)
            online = listener.own.get(topics.status) == b"online"
            yield from _daemon(listener.own, topics, online=online)
            yield _rights(connection, listener, topics, online=online)
            yield from _stall(connection, topics)
    except BrokerError as error:
        yield Finding("fault", "broker", str(error), _SIGN_IN)
        return
    if found := count_devices(listener.home.devices.distinct()):
        yield Finding("ok", "devices heard", found)
        yield from name_devices(listener.home.devices.distinct())
    elif not follows_home_assistant:
        advice = (
            "Switch a light while `edgerec doctor --listen 30` runs. If it is not heard, check the ACL. "
            "Give --base-topic for a topic of your own, or --home-assistant for devices that are not on MQTT."
        )
        yield Finding("note", "devices heard", f"none in {listen:g} s", advice)
    for cause, count in listener.refused.most_common(5):
        yield Finding("note", "refused", f"{count} messages: {cause}")


def _daemon(own: dict[str, bytes], topics: Topics, *, online: bool) -> Iterator[Finding]:
    if not online:
        yield Finding("note", "daemon", "none is online", "Start `edgerec serve`.")
        return
    yield Finding("ok", "daemon", "online")
    with suppress(msgspec.DecodeError, UnicodeDecodeError):
        statistics = msgspec.json.decode(own.get(topics.statistics, b""), type=Statistics)
        for trouble in statistics.trouble:
            yield Finding("note" if trouble.startswith("nothing") else "fault", "daemon", trouble)
        if statistics.paused:
            yield Finding(
                "note", "daemon", "paused", f"Turn Pause off, or send OFF to {topics.answers['pause']}."
            )
        if rates := hit_rate_text(statistics):
            yield Finding("ok", "hit rate", rates)


def _rights(connection: Connection, listener: _Listener, topics: Topics, *, online: bool) -> Finding:
    """Nothing is retained, and what is sent is true: there is no daemon, and no list."""
    probes = {topics.events: PROBE}
    if not online:
        now = datetime.now(UTC).isoformat(timespec="milliseconds")
        probes[topics.recommendations] = msgspec.json.encode(Recommendations(now, now, None, []))
        probes[topics.status] = b"offline"
        listener.own.pop(topics.recommendations, None)
        listener.own.pop(topics.status, None)
    for topic, payload in probes.items():
        connection.publish(topic, payload, qos=0)
    needed = (topics.events, topics.recommendations, topics.status)
    connection.wait(
        2, lambda message: listener.take(message) or all(topic in listener.own for topic in needed)
    )
    if denied := [topic for topic in needed if topic not in listener.own]:
        return Finding("fault", "rights", f"reading or writing is denied on {', '.join(denied)}", _ACL)
    return Finding("ok", "rights", "edgerec's topics can be read and written")


def _stall(connection: Connection, topics: Topics) -> Iterator[Finding]:
    topic, trips = f"{topics.probe}/{os.urandom(4).hex()}", []
    connection.listen(topic)
    for _ in range(15):
        start = time.perf_counter()
        connection.publish(topic, PROBE)
        connection.publish(topic, b"")  # it is the second of two small packets that Nagle holds back
        if not connection.wait(1, lambda m: m is not None and m.topic == topic and not m.payload):
            yield Finding("note", "speed", f"not measured, since {topics.probe}/# is denied", _ACL)
            return
        trips.append(time.perf_counter() - start)
    text = f"a round trip takes {median(trips) * 1e3:.1f} ms"
    if median(trips) > _STALL:
        advice = "Add `set_tcp_nodelay true` to mosquitto.conf, and restart the broker."
        yield Finding(
            "note", "speed", f"{text}: the 44 ms stall of Nagle's algorithm, or a slow network", advice
        )
    else:
        yield Finding("ok", "speed", text)
