"""An event's way through the daemon: into the engine, out to the outlets, and into the journal."""

import logging
import math
import time
from collections import Counter
from collections.abc import Sequence

from edgerec.daemon.home_loader import HomeLoader
from edgerec.daemon.intake import Intake
from edgerec.daemon.journal_writer import JournalWriter
from edgerec.daemon.ports import Outlet
from edgerec.daemon.scoreboard import Scoreboard
from edgerec.daemon.statistics import Statistics
from edgerec.daemon.stepping import step_or_skip
from edgerec.daemon.wall_clock import AHEAD, WallClock
from edgerec.engine import Engine
from edgerec.home.change import ACTIONS, Change
from edgerec.home.clock import whole_minute
from edgerec.home.devices.inventory import Devices
from edgerec.journal.store import Journal
from edgerec.recommend.lists import Recommendations, taken_action
from firmware_bridge.event import Event

log = logging.getLogger(__name__)

BACKLOG_GAP = 0.01  # seconds without an event that end a backlog
_BACKLOG = 10  # events at once, from which the list waits for their end
_BACKLOG_PATIENCE = 1.0  # seconds between lists while a backlog lasts
_ACTIONS_SHOWN = 20  # of a backlog


class Pipeline:
    """Joins the journal, the engine and the outlets. Sources hand their events to `take`."""

    def __init__(self, engine: Engine, journal: Journal, intake: Intake, *, wall: bool) -> None:
        """Without the `wall` clock, time is the events' own."""
        self.engine, self.intake, self._wall = engine, intake, wall
        self.clock = WallClock(journal)
        self.writer = JournalWriter(journal, intake.skipped)
        self.outlets: list[Outlet] = []
        self._loader = HomeLoader(engine, journal, lambda: self.clock.now() + AHEAD if wall else math.inf)
        self._scoreboard = Scoreboard()
        self._since, self._events, self._actions = self.clock.now(), 0, Counter[str]()
        self._owed_since: float | None = None  # a list that waits for the end of a backlog
        self._minute = self._taken_at = 0.0

    @property
    def ready(self) -> bool:
        """False while the engine's home is rebuilt. Events are then only journalled, and there is no list."""
        return self._loader.ready

    @property
    def owes_list(self) -> bool:
        return self._owed_since is not None

    def present(self) -> float:
        return max(self.clock.now() if self._wall else 0.0, self.engine.home.time)

    def take(self, events: Sequence[Event], now: float, *, acknowledged: bool = False) -> None:
        """Publishes the list, and then commits.

        Sensors' reports may wait for a later commit, unless their source is about to be `acknowledged`.
        """
        self._take_admitted(self.intake.admit(events, now), acknowledged=acknowledged)

    def publish(self) -> None:
        self._owed_since = None
        if present := self.present():
            self._note_minute()
            self._publish_at(present)

    def publish_if_due(self) -> None:
        """To a new audience, at the end of a backlog, and on each whole minute."""
        for outlet in self.outlets:
            if outlet.needs_greeting:
                self._note_minute()
                present = self.present()
                outlet.greet(self._list_at(present) if present else None, present)
        owed = self._owed_since
        if owed is not None and time.monotonic() > min(
            self._taken_at + BACKLOG_GAP, owed + _BACKLOG_PATIENCE
        ):
            self.publish()
        if self._wall and (minute := whole_minute(self.clock.now())) != self._minute:
            self._minute = minute
            self._publish_at(max(minute, self.engine.home.time))

    def publish_statistics(self, troubles: Sequence[str]) -> None:
        home = self.engine.home
        self._scoreboard.settle(home)
        statistics = Statistics(
            since=home.clock.iso(self._since),
            model=self.engine.ranker.scorer.info.model,
            recording=not self.writer.trouble,
            paused=home.answers.paused,
            events=self._events,
            actions={role: self._actions[role] for role in ACTIONS},
            hit_rate=self._scoreboard.rates(),
            dropped=dict(self.intake.skipped),
            never=sorted(
                {
                    "=".join(said.state.action.name)
                    for kind, said in home.answers.standing()
                    if kind == "never" and said.user is None
                }
            ),
            trouble=[*filter(None, [self.writer.trouble]), *troubles],
        )
        for outlet in self.outlets:
            outlet.show_statistics(statistics)

    def rebuild_for(self, seconds: float) -> None:
        """Go on with the rebuild. Once it is done, the outlets get a new list."""
        if self._loader.work(seconds):
            self.writer.follow_choices()
            for event in self.writer.waiting:
                step_or_skip(self.engine.home, event)
            self._scoreboard.drop_open()
            if self._minute or not self._wall:  # at the start, the first list waits for the sources
                self.publish()

    def follow_clock(self) -> float:
        """The time. If the system's clock has been set, the journal is mended and the home rebuilt."""
        now = self.clock.now()
        if self._wall and (jump := self.clock.jump(now)):
            with self.writer.guard():
                self.clock.mend(jump)
            self._loader.restart()
        return now

    def learn_while_idle(self, now: float) -> None:
        """So that the next event's list need not wait for the last action to be learnt."""
        if self._wall:
            self.engine.home.advance(now)

    def do_chores(self) -> None:
        self._take_admitted(self.intake.release())
        self.writer.flush()
        with self.writer.guard():
            self._loader.follow_revisions()
        if self._loader.save_is_due and not self.writer.trouble:
            self._save()

    def finish(self) -> None:
        """Store what still waits, and a snapshot for the next start."""
        self._save()
        if self.writer.waiting:
            log.error("%d events could not be recorded before the stop", len(self.writer.waiting))

    def _save(self) -> None:
        """A snapshot must hold no event that the journal lacks."""
        self.writer.flush(now=True)
        if not self.writer.waiting:
            with self.writer.guard():
                self._loader.save()

    def close(self) -> None:
        self._loader.close()

    def _take_admitted(self, events: list[Event], *, acknowledged: bool = False) -> None:
        ready, devices = self._loader.ready, self.engine.home.devices
        events = self.writer.screen(events)
        if ready:  # each start describes every device again
            events = [event for event in events if event.about is None or not devices.is_described(event)]
        if not events:
            if acknowledged and self.writer.waiting:  # it may be the repeat of one that waits
                self.writer.flush(now=not self.writer.trouble)
            return
        self._events += len(events)
        if ready:
            self._step(events)
        self.writer.store(
            events, may_wait=ready and not acknowledged and all(_is_a_sensors(e, devices) for e in events)
        )
        self._taken_at = time.monotonic()

    def _step(self, events: list[Event]) -> None:
        engine, alone = self.engine, len(events) == 1
        if alone and not self._wall and self._owed_since is None:
            for minute in engine.minutes_before(events[0]):
                self._publish_at(minute)
        changes, due = [], False
        for event in events:
            if change := step_or_skip(engine.home, event):
                changes.append(change)
                if change.target and not alone:
                    self._scoreboard.note_target(change, engine.home)
            due = due or change is not None or event.feedback is not None
        if due and self._owed_since is None:
            if len(events) < _BACKLOG:
                self.publish()
            else:
                self._owed_since = time.monotonic()
        if alone and changes and changes[0].target:  # scored after the list, which need not wait for it
            self._scoreboard.note_target(changes[0], engine.home)
        self._loader.unsaved += len(events)
        self._publish_actions([change for change in changes if change.role in ACTIONS])

    def _publish_actions(self, changes: list[Change]) -> None:
        for change in changes:
            self._actions[change.role] += not change.amends
        if actions := [taken_action(change, self.engine.home.clock) for change in changes[-_ACTIONS_SHOWN:]]:
            for outlet in self.outlets:
                outlet.show_actions(actions)

    def _list_at(self, now: float) -> Recommendations:
        listed = self.engine.list_at(now)
        self._scoreboard.note_list(now, listed.recommendations)
        return listed

    def _publish_at(self, now: float) -> None:
        listed = self._list_at(now)
        for outlet in self.outlets:
            outlet.show_list(listed, now)

    def _note_minute(self) -> None:
        self._minute = whole_minute(self.clock.now()) if self._wall else 0.0


def _is_a_sensors(event: Event, devices: Devices) -> bool:
    device = devices.by_key.get(event.device)
    return device is not None and device.kind == "sensor" and not (event.about or event.feedback)
