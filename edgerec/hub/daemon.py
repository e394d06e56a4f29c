"""The daemon: journal each event, update Home, publish the list."""

import logging
import sqlite3
import threading
import time
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Literal

import msgspec
from paho.mqtt.client import MQTTMessage

from edgerec.errors import JournalError
from edgerec.history.journal import Journal
from edgerec.home.clock import DAY, whole_minute
from edgerec.hub import snapshot
from edgerec.hub.feed import due_times
from edgerec.hub.intake import Intake
from edgerec.hub.messages import Topics
from edgerec.hub.recommender import Recommender
from firmware_bridge.broker import Broker
from firmware_bridge.connection import Connection

log = logging.getLogger(__name__)

Clock = Literal["wall", "events"]
_PATIENCE = 0.5  # seconds between looks at the stop flag and at the journal's revision


def serve(
    broker: Broker,
    state_dir: Path,
    recommender: Recommender,
    stop: threading.Event,
    *,
    timezone: str | None = None,
    clock: Clock = "wall",
    topics: Topics | None = None,
    keep_session: bool = True,
) -> None:
    """Run until `stop` is set."""
    topics = topics or Topics()
    with Journal(state_dir, create=True) as journal, closing(_lock(state_dir)):
        journal.set_zone(journal.zone(timezone), replace=True)
        session = f"edgerec{journal.id}" if keep_session else None
        with Connection(broker, [topics.events], session=session, status=topics.status) as connection:
            Daemon(journal, connection, recommender, topics, clock, stop).run()


def _lock(state_dir: Path) -> sqlite3.Connection:
    """An open transaction is a lock that works on every system and ends with its process."""
    try:
        lock = sqlite3.connect(state_dir / "serve.lock", timeout=1)
        lock.execute("PRAGMA journal_mode = OFF")
        lock.execute("BEGIN EXCLUSIVE")
    except sqlite3.Error as error:
        busy = error.sqlite_errorcode == sqlite3.SQLITE_BUSY
        raise JournalError(
            f"{state_dir}: {'another edgerec is serving from it' if busy else error}"
        ) from None
    return lock


class Daemon:
    def __init__(
        self,
        journal: Journal,
        connection: Connection,
        recommender: Recommender,
        topics: Topics,
        clock: Clock,
        stop: threading.Event,
    ) -> None:
        self._journal, self._connection, self._recommender = journal, connection, recommender
        self._topics, self._stop = topics, stop
        self._wall = clock == "wall"
        self._intake = Intake(allow_future=not self._wall)
        self._announced = 0
        self._minute = self._checked = self._saved = 0.0
        self._restore()

    def run(self) -> None:
        connection = self._connection
        while not self._stop.is_set():
            messages = connection.poll(min(_PATIENCE, 60 - time.time() % 60))
            if messages:
                self._take(messages)
            if connection.connections != self._announced:
                self._announced = connection.connections
                self._publish_present()
                connection.announce()
                log.info("online at %s, listening on %s", connection.broker, self._topics.events)
            self._keep_time()
        self._save()
        log.info("stopped; %d malformed messages were skipped", self._intake.malformed)

    def _take(self, messages: list[MQTTMessage]) -> None:
        events, skipped = self._intake.decode(messages, self._home.clock.zone, time.time())
        failed = False
        while True:
            try:
                fresh = [e for e in events if e.id is None or not self._journal.holds(e.id)]
                self._journal.append(fresh, skipped + type(skipped)(duplicate=len(events) - len(fresh)))
                events = fresh
                break
            except JournalError as error:
                # Nothing is acknowledged, so the broker keeps these messages and the ones after them.
                if not failed:
                    log.error("%s; waiting until it can be written", error)
                failed = True
                if self._stop.wait(1):
                    return
        if self._wall or len(events) > 1:
            if [change for change in map(self._home.step, events) if change]:
                self._publish_present()
        else:
            self._publish(due_times(self._home, events))
        self._connection.ack(messages)

    def _keep_time(self) -> None:
        now = time.time()
        if self._wall and whole_minute(now) != self._minute:
            self._minute = whole_minute(now)
            self._publish([max(self._minute, self._home.causes.time)])
        if abs(now - self._checked) >= _PATIENCE:
            self._checked = now
            if self._wall:
                self._home.advance(now)  # learns while idle, so that the next event need not wait for it
            if self._journal.revision != self._revision:
                log.info("the journal's past has changed; rebuilding")
                del self._home  # two at once would double the memory
                self._restore()
                self._publish_present()
            if abs(now - self._saved) >= DAY:
                self._save()

    def _restore(self) -> None:
        self._revision = self._journal.revision
        self._home = snapshot.restore(self._journal)
        self._saved = 0.0

    def _save(self) -> None:
        snapshot.save(self._journal, self._revision, self._home)
        self._saved = time.time()

    def _publish_present(self) -> None:
        if now := max(time.time() if self._wall else 0.0, self._home.causes.time):
            self._minute = whole_minute(time.time())
            self._publish([now])

    def _publish(self, times: Iterable[float]) -> None:
        for now in times:
            payload = msgspec.json.encode(self._recommender.recommend(self._home, now))
            self._connection.publish(self._topics.recommendations, payload, retain=True)
