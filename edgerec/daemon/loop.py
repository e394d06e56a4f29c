"""The daemon's loop: it listens, keeps time, and does the chores."""

import logging
import math
import threading
import time
from collections import deque
from typing import TYPE_CHECKING

from paho.mqtt.client import MQTTMessage

from edgerec.daemon.home_loader import HomeLoader
from edgerec.daemon.intake import Intake
from edgerec.daemon.journal_writer import JournalWriter
from edgerec.daemon.model_watch import ModelWatch
from edgerec.daemon.mqtt.answers import read_answer
from edgerec.daemon.mqtt.publisher import Publisher
from edgerec.daemon.pipeline import BACKLOG_GAP, Pipeline
from edgerec.daemon.retention import Retention
from edgerec.daemon.setup import Setup
from edgerec.daemon.systemd import SystemdWatchdog
from edgerec.daemon.wall_clock import AHEAD, WallClock
from edgerec.journal.store import Journal
from firmware_bridge.connection import Connection
from firmware_bridge.errors import MalformedEvent
from firmware_bridge.homeassistant.bots import mark_bots

if TYPE_CHECKING:
    from edgerec.daemon.home_assistant.source import HomeAssistantFeed

log = logging.getLogger(__name__)

_CHORES_EVERY = 0.5


class Daemon:
    def __init__(
        self,
        setup: Setup,
        journal: Journal,
        intake: Intake,
        connection: Connection,
        models: ModelWatch,
        watchdog: SystemdWatchdog,
    ) -> None:
        self._setup, self._journal, self._intake, self._connection = setup, journal, intake, connection
        self._models, self._watchdog = models, watchdog
        self._wall = setup.clock == "wall"
        self._clock = clock = WallClock(journal)
        self._retention = Retention(journal, setup.keep_days if self._wall else None)
        self._memory = HomeLoader(journal, lambda: clock.now() + AHEAD if self._wall else math.inf)
        self._recorder = JournalWriter(journal, intake.skipped)
        self._outlet = Publisher(setup, connection, models, clock.now())
        self._pipeline = Pipeline(
            self._recorder, self._memory, self._outlet, clock.now if self._wall else None
        )
        self._feed: HomeAssistantFeed | None = None
        self._answers: deque[MQTTMessage] = deque(maxlen=1000)  # they wait while Home is rebuilt
        self._greeted = self._heard_then = 0
        self._chores_at = 0.0

    def close(self) -> None:
        self._memory.close()
        if self._feed:
            self._feed.close()

    def run(self, stop: threading.Event) -> None:
        while not stop.is_set():
            if self._memory.home is None:
                self._rebuild()
            self._listen()
            self._keep_time()
        self._intake.tidy()
        self._recorder.flush(last=True)
        if not self._recorder.waiting:
            self._memory.save()
        log.info("stopped; %d messages were skipped", self._intake.skipped.total())

    def _rebuild(self) -> None:
        home = self._memory.work(0.2 if self._connection.connections else 1.0)
        if home is None:
            return
        for event in self._recorder.waiting:
            home.step(event)
        self._outlet.scoreboard.drop_open()
        if self._greeted:
            self._pipeline.publish(home)
        while self._answers:
            self._take_answer(self._answers.popleft(), self._clock.now())
        if (login := self._setup.home_assistant) and self._feed is None:
            from edgerec.daemon.home_assistant.source import HomeAssistantFeed

            self._feed = HomeAssistantFeed(
                login, self._journal, home, self._setup.keep_days, self._intake.skipped
            )

    def _listen(self) -> None:
        feed, messages = self._feed, []
        if feed and feed.goes_first and not self._connection.connections:
            time.sleep(0.01)
        else:
            wait = 0 if self._memory.home is None else min(_CHORES_EVERY, 60 - self._clock.now() % 60)
            wait = wait if self._pipeline.owed_since is None else min(wait, BACKLOG_GAP)
            messages = self._connection.poll(wait, feed.descriptors if feed else ())
        now = self._clock.now()
        self._follow_clock(now)
        if feed:
            self._take_home_assistant(feed, now)
        for part in self._intake.decode(messages, now):
            if isinstance(part, list):
                self._pipeline.take(part)
            elif part.topic in self._setup.topics.answers.values():
                self._take_answer(part, now)
            elif self._greeted:
                self._outlet.rights.note(part)
        self._connection.ack(messages)

    def _take_home_assistant(self, feed: "HomeAssistantFeed", now: float) -> None:
        home = self._memory.home
        past, present = feed.take(max(home.causes.time, home.reached) if home else now)
        self._intake.heard += len(past) + len(present)
        if past:
            self._recorder.record_past(list(mark_bots(past, self._setup.bot_users)))
        if present:
            self._pipeline.take(self._intake.admit(present, now))

    def _take_answer(self, message: MQTTMessage, now: float) -> None:
        if message.retain:
            return
        if (home := self._memory.home) is None:
            return self._answers.append(message)
        kind = next(kind for kind, topic in self._setup.topics.answers.items() if topic == message.topic)
        try:
            events = read_answer(
                kind, bytes(message.payload), home, self._outlet.slots, self._pipeline.present(home)
            )
        except MalformedEvent as error:
            self._intake.refuse(error)
        else:
            self._pipeline.take(self._intake.admit(events, now))

    def _follow_clock(self, now: float) -> None:
        if self._wall and (jump := self._clock.jump(now)):
            with self._recorder.guard():
                self._clock.mend(jump)
            self._memory.restart()

    def _keep_time(self) -> None:
        now = self._clock.now()
        self._follow_clock(now)
        if (home := self._memory.home) is not None:
            if self._connection.connections != self._greeted:
                self._greeted = self._connection.connections
                self._pipeline.greet(home)
                log.info("online at %s", self._connection.broker)
            if self._greeted:
                self._pipeline.publish_if_due(home)
        if time.monotonic() >= self._chores_at:
            self._chores_at = time.monotonic() + _CHORES_EVERY
            self._do_chores(now)

    def _do_chores(self, now: float) -> None:
        intake, recorder, memory = self._intake, self._recorder, self._memory
        self._watchdog.pulse()
        if released := intake.tidy():
            self._pipeline.take(released)
        recorder.flush()
        with recorder.guard():
            if self._feed and not self._setup.timezone and (zone := self._feed.new_zone()):
                self._journal.set_zone(zone, replace=True)
                intake.use_zone(zone)
            self._retention.apply(now, memory.home)
            memory.follow_revisions()
        self._outlet.rights.check(intake.heard, busy=intake.heard - self._heard_then > 100)
        self._heard_then = intake.heard
        if (home := memory.home) is None:
            return
        if self._wall and self._greeted:
            home.advance(now)  # learns while idle, so that the next event need not wait for it
        if self._models.refresh() and self._greeted:
            self._pipeline.publish(home)
        if not recorder.trouble:
            memory.save_if_due()
        troubles = (recorder.trouble, self._feed.trouble if self._feed else None)
        self._outlet.publish_statistics(home, intake.skipped, troubles, recording=not recorder.trouble)
