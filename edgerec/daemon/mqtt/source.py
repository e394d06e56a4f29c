"""The broker as a source: devices' messages become events, and residents' answers too."""

from collections import deque
from collections.abc import Iterable, Sequence
from zlib import crc32

from msgspec.structs import replace
from paho.mqtt.client import MQTTMessage

from edgerec.daemon.mqtt.answers import read_answer
from edgerec.daemon.mqtt.discovery import discovery_topic
from edgerec.daemon.mqtt.messages import PROBE
from edgerec.daemon.mqtt.publisher import Publisher
from edgerec.daemon.pipeline import Pipeline
from edgerec.daemon.ports import Wait
from edgerec.daemon.setup import Setup
from edgerec.journal.store import Journal
from edgerec.recommend.commands import Publication
from firmware_bridge.broker import Broker
from firmware_bridge.connection import Connection
from firmware_bridge.errors import MalformedEvent
from firmware_bridge.event import Event
from firmware_bridge.router import Router

_WAITING_ANSWERS = 1000  # while the home is rebuilt
_BUSY = 100  # messages between two rounds of chores that mean a backlog


class MqttSource:
    """Owns the broker connection, which its `publisher` shares."""

    def __init__(self, broker: Broker, setup: Setup, journal: Journal, pipeline: Pipeline) -> None:
        self._journal, self._pipeline, self._intake = journal, pipeline, pipeline.intake
        topics = setup.topics
        # The WebSocket API tells all that Home Assistant's MQTT streams do.
        bases = {"statestream": (), "eventstream": ()} if setup.home_assistant else {}
        self._router = Router(
            journal.zone(None),
            bases={**bases, **setup.bases},
            mapping=setup.mapping,
            events_topic=topics.events,
        )
        self._answer_kinds = {topic: kind for kind, topic in topics.answers.items()}
        self._own = {*self._answer_kinds, *topics.retained, discovery_topic(setup.discovery or "")}
        self._viewer_lists = f"{topics.recommendations}/"
        if setup.keep_session:  # the demo's is no hub's broker
            with pipeline.writer.guard():
                journal.remember_broker(str(broker))
        wanted = list(dict.fromkeys([topics.events, *self._answer_kinds, *self._router.topics]))
        session = (setup.client_id or journal.client_id) if setup.keep_session else None
        self._connection = Connection(broker, wanted, session=session, status=topics.status)
        self.publisher = Publisher(setup, self._connection, pipeline.engine)
        self._answers: deque[MQTTMessage] = deque(maxlen=_WAITING_ANSWERS)
        self._heard_then = 0

    def close(self) -> None:
        self._connection.close()

    @property
    def started(self) -> bool:
        return bool(self._connection.connections or self._connection.trouble)

    @property
    def troubles(self) -> Sequence[str]:
        connection = self._connection
        away = [f"{connection.broker} {connection.trouble}"] if connection.trouble else []
        return [*away, *self.publisher.rights.troubles]

    def wait(self) -> Wait:
        return (
            Wait(seconds=0.0)
            if self._answers and self._pipeline.ready
            else Wait(*self._connection.waits_for())
        )

    def read(self, now: float) -> None:
        while self._answers and self._pipeline.ready:
            self._take_answer(self._answers.popleft(), now)
        if messages := self._connection.poll(0):
            self._take(messages, now)
            self._connection.ack(messages)

    def send(self, command: Publication) -> bool:
        """Publish a command to a device, for a person's press. False if the broker is away."""
        if connected := self._connection.subscribed:
            # At QoS 1, a command that was cut off would be sent again on reconnecting, however late.
            self._connection.publish(command.topic, command.payload.encode(), qos=0)
        return connected

    def do_chores(self) -> None:
        heard, router = self._intake.heard, self._router
        self._intake.skipped.update(router.skipped)
        router.skipped.clear()
        if self._pipeline.ready:  # Home Assistant may have told the home's zone
            router.native.zone = self._pipeline.engine.home.clock.zone
        self.publisher.rights.check(heard, busy=heard - self._heard_then > _BUSY)
        self._heard_then = heard

    def _take(self, messages: Iterable[MQTTMessage], now: float) -> None:
        """Devices' events are passed on in runs, so that a backlog shares its commits."""
        events: list[Event] = []
        receipts, read, intake, kept = None, self._router.read, self._intake, False
        for message in messages:
            try:
                topic = message.topic
                if topic in self._own or topic.startswith(self._viewer_lists):
                    self._pipeline.take(events, now, acknowledged=kept)
                    events, kept = [], False
                    self._take_own(message, now)
                    continue
                intake.heard += 1
                if message.payload == PROBE:
                    continue
                found = read(topic, bytes(message.payload), message.retain, now)
            except MalformedEvent as error:
                intake.refuse(error)
                continue
            except UnicodeDecodeError:
                intake.refuse(MalformedEvent("the topic is not UTF-8"))
                continue
            if found and message.qos and found[0].id is None:
                # After a crash the broker repeats what was stored but not yet acknowledged.
                receipt = message.mid << 32 | crc32(message.payload, crc32(topic.encode()))
                if message.dup and receipt in (receipts := receipts or self._journal.last_receipts()):
                    intake.skipped["duplicate"] += 1
                    continue
                found = [replace(event, receipt=receipt) for event in found]
            events += found
            kept = kept or bool(found and message.qos)  # the broker keeps it until it is acknowledged
        if events:
            self._pipeline.take(events, now, acknowledged=kept)

    def _take_own(self, message: MQTTMessage, now: float) -> None:
        if message.topic not in self._answer_kinds:
            self.publisher.note_echo(message)
        elif message.retain:
            pass  # an answer from long ago, which the broker would repeat at every start
        elif self._pipeline.ready:
            self._take_answer(message, now)
        else:
            self._answers.append(message)

    def _take_answer(self, message: MQTTMessage, now: float) -> None:
        pipeline, kind = self._pipeline, self._answer_kinds[message.topic]
        try:
            events = read_answer(
                kind,
                bytes(message.payload),
                pipeline.engine,
                self.publisher.slots,
                pipeline.present(),
                self.publisher.viewers,
            )
        except MalformedEvent as error:
            self._intake.refuse(error)
        else:
            pipeline.take(events, now)
