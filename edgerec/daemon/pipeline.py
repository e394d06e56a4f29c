"""An event's way through the daemon: into the journal, into Home, and out as a list."""

import time
from collections.abc import Callable

from edgerec.daemon.feed import minutes_before
from edgerec.daemon.home_loader import HomeLoader
from edgerec.daemon.journal_writer import JournalWriter
from edgerec.daemon.mqtt.publisher import Publisher
from edgerec.home.clock import whole_minute
from edgerec.home.home import Home
from firmware_bridge.event import Event

BACKLOG_GAP = 0.01  # seconds without an event that end a backlog
_BACKLOG = 10  # events at once, from which the list waits for their end
_BACKLOG_PATIENCE = 1.0


class Pipeline:
    def __init__(
        self, recorder: JournalWriter, memory: HomeLoader, outlet: Publisher, wall: Callable[[], float] | None
    ) -> None:
        """Without a `wall` clock, time is the events' own."""
        self._recorder, self._memory, self._outlet, self._wall = recorder, memory, outlet, wall
        self.owed_since: float | None = None  # a list that waits for the end of a backlog
        self._minute = self._taken_at = 0.0

    def present(self, home: Home) -> float:
        return max(self._wall() if self._wall else 0.0, home.causes.time)

    def take(self, events: list[Event]) -> None:
        """The list does not wait for the card, but the caller's acknowledgement does."""
        home = self._memory.home
        if home is not None:  # each start describes every device again
            events = [e for e in events if e.about is None or not home.causes.devices.is_described(e)]
        if not (events := self._recorder.record(events)):
            return
        self._outlet.events += len(events)
        if home is not None:
            self._step(home, events)
        self._recorder.sync()
        self._taken_at = time.monotonic()

    def greet(self, home: Home) -> None:
        self._note_minute()
        self._outlet.greet(home, self.present(home))

    def publish(self, home: Home) -> None:
        self.owed_since = None
        if present := self.present(home):
            self._note_minute()
            self._outlet.publish_list(home, present)

    def publish_if_due(self, home: Home) -> None:
        """At the end of a backlog, and on each whole minute."""
        owed = self.owed_since
        if owed is not None and time.monotonic() > min(
            self._taken_at + BACKLOG_GAP, owed + _BACKLOG_PATIENCE
        ):
            self.publish(home)
        if self._wall and (minute := whole_minute(self._wall())) != self._minute:
            self._minute = minute
            self._outlet.publish_list(home, max(minute, home.causes.time))

    def _note_minute(self) -> None:
        self._minute = whole_minute(self._wall()) if self._wall else 0.0

    def _step(self, home: Home, events: list[Event]) -> None:
        outlet, alone = self._outlet, len(events) == 1
        if alone and not self._wall and self.owed_since is None:
            for minute in minutes_before(home, events[0]):
                outlet.publish_list(home, minute)
        changes, due = [], False
        for event in events:
            if change := home.step(event):
                changes.append(change)
                if change.target and not alone:
                    outlet.scoreboard.note_target(change, home)
            due = due or change is not None or event.feedback is not None
        if due and self.owed_since is None:
            if len(events) < _BACKLOG:
                self.publish(home)
            else:
                self.owed_since = time.monotonic()
        if alone and changes and changes[0].target:  # the list did not have to wait for this
            outlet.scoreboard.note_target(changes[0], home)
        self._memory.unsaved += len(events)
        outlet.publish_actions(home, changes)
