"""Writes events to the journal. Sensors' reports wait a little and share a commit, to spare an SD card.

While the journal cannot be written, all events wait in memory, and the daemon goes on.
"""

import logging
import math
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from edgerec.daemon.stated_records import StatedRecords
from edgerec.errors import DamagedJournal, JournalError
from edgerec.journal.forget import last_forgotten, without_forgotten
from edgerec.journal.store import Journal
from firmware_bridge.codes import CODE_REASON, CodeFilter
from firmware_bridge.event import Event
from firmware_bridge.reading_budget import ReadingBudget

log = logging.getLogger(__name__)

MAX_WAITING = 50_000
LONGEST_WAIT = 29.0  # seconds for a sensor's report; with the half second between chores, less than 30
_FULL_BATCH = 2000  # reports that are worth a commit of their own
_RETRY = 2.0  # seconds
_COUNTS_EVERY = 600.0  # seconds between commits that hold nothing but counts of skipped messages


class JournalWriter:
    """The daemon's way into the journal. `trouble` says why it cannot be written just now."""

    def __init__(self, journal: Journal, skipped: Counter[str]) -> None:
        """`skipped` is counted up by others, and never reset."""
        self._journal, self._skipped = journal, skipped
        self.waiting: list[Event] = []
        self.trouble: str | None = None
        self._waiting_ids: set[str] = set()
        self._stored: Counter[str] = Counter()
        self._write_at, self._count_at = math.inf, 0.0
        self._forgotten = last_forgotten(journal)
        self._budget, self._records = ReadingBudget(), StatedRecords()
        self.follow_choices()

    def follow_choices(self) -> None:
        """Call this when another process may have stored an owner's choice, or erased something."""
        self._drop_forgotten()
        settings = [*self._journal.settings_events(), *self.waiting]
        self._codes = CodeFilter(settings)
        self._records.compare_with(settings)

    def screen(self, events: list[Event]) -> list[Event]:
        """Those that are to be stored and learnt from: no code, no surplus reading, no id seen before."""
        dropped = self._codes.dropped
        without_codes = self._codes.without_codes(self._records.restated(events))
        kept = self._unseen(self._budget.within_budget(without_codes))
        if self._codes.dropped > dropped:
            self._skipped[CODE_REASON] += self._codes.dropped - dropped
        return kept

    def store(self, events: list[Event], *, may_wait: bool) -> None:
        """Unless they may wait, they are on the disk when this returns, with all that came before."""
        if self.trouble and len(self.waiting) + len(events) > MAX_WAITING:
            room = max(MAX_WAITING - len(self.waiting), 0)
            self._skipped["not recorded"] += len(events) - room
            events = events[:room]
        if (
            not self.trouble
            and (not may_wait or len(self.waiting) >= _FULL_BATCH)
            and self._write(events, counts=True)
        ):
            return
        self.waiting += events
        self._waiting_ids.update(event.id for event in events if event.id is not None)
        self._write_at = min(self._write_at, time.monotonic() + LONGEST_WAIT)

    def record_past(self, events: list[Event]) -> None:
        """Events that Home's time has passed. Storing them causes a rebuild."""
        events = self.screen(events)
        self.flush(now=bool(self.waiting) and not self.trouble)  # the merge must see them
        with self.guard():
            if self.trouble is None:
                self._journal.merge(events)
                return
        self.store(events, may_wait=True)

    @contextmanager
    def guard(self) -> Iterator[None]:
        """A write in this block may fail for lack of room."""
        try:
            yield
        except JournalError as error:
            self._fail(error)

    def flush(self, *, now: bool = False) -> None:
        """Write what waits, if that is due."""
        moment, troubled, waited = time.monotonic(), self.trouble, len(self.waiting)
        counts = now or bool(troubled) or (moment >= self._count_at and self._skipped != self._stored)
        if (
            (now or moment >= self._write_at or (counts and not troubled))
            and self._write([], counts=counts)
            and troubled
        ):
            log.info("recording again; the %d events that waited are stored", waited)

    def _write(self, events: list[Event], *, counts: bool) -> bool:
        """Stores what waits, then `events`. Returns whether they are in the journal."""
        try:
            if self.waiting:
                self._drop_forgotten()
            news = (
                self._skipped - self._stored
                if counts and self._skipped.total() != self._stored.total()
                else {}
            )
            self._journal.append(self.waiting + events, news)
        except JournalError as error:
            self._fail(error)
            return False
        if news:
            self._stored, self._count_at = self._skipped.copy(), time.monotonic() + _COUNTS_EVERY
        self.trouble, self.waiting, self._write_at = None, [], math.inf
        self._waiting_ids.clear()
        with self.guard():
            self._journal.sync()
        return True

    def _drop_forgotten(self) -> None:
        known, self._forgotten = self._forgotten, last_forgotten(self._journal)
        if self._forgotten and self._forgotten != known:
            self.waiting = without_forgotten(self.waiting, self._forgotten)

    def _fail(self, error: JournalError) -> None:
        if isinstance(error, DamagedJournal):
            raise error
        if self.trouble is None:
            self.trouble = f"not recording: {error}"
            log.error("%s. Still recommending; events wait in memory until there is room", self.trouble)
        self._write_at = time.monotonic() + _RETRY

    def _unseen(self, events: Iterable[Event]) -> list[Event]:
        kept, ids = [], set()
        for event in events:
            if (key := event.id) is not None:
                if key in ids or key in self._waiting_ids or self._journal.holds(key):
                    self._skipped["duplicate"] += 1
                    continue
                ids.add(key)
            kept.append(event)
        return kept
