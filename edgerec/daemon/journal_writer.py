"""Writes events to the journal. While that fails they wait in memory, and the daemon goes on."""

import logging
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from edgerec.errors import DamagedJournal, JournalError
from edgerec.journal.store import Journal
from firmware_bridge.codes import CODE_REASON, CodeFilter
from firmware_bridge.event import Event

log = logging.getLogger(__name__)

MAX_WAITING = 50_000
_RETRY = 2.0
_COUNTS_EVERY = 60.0  # a stream of bad messages must not wear out an SD card


class JournalWriter:
    """The daemon's way into the journal. `trouble` says why it cannot be written just now."""

    def __init__(self, journal: Journal, skipped: Counter[str]) -> None:
        """`skipped` is counted up by others, and never reset."""
        self._journal, self._skipped = journal, skipped
        self.waiting: list[Event] = []
        self.trouble: str | None = None
        self._waiting_ids: set[str] = set()
        self._stored: Counter[str] = Counter()
        self._retry_at = self._count_at = 0.0
        self.follow_choices()

    def without_codes(self, events: list[Event]) -> list[Event]:
        """What may be a code is counted, and goes no further."""
        kept = list(self._codes.without_codes(events))
        if len(kept) < len(events):
            self._skipped[CODE_REASON] += len(events) - len(kept)
        return kept

    def follow_choices(self) -> None:
        """Call this when another process may have stored an owner's choice."""
        self._codes = CodeFilter([*self._journal.settings_events(), *self.waiting])

    def record(self, events: list[Event]) -> list[Event]:
        """Returns those whose id is new."""
        if len(events) == 1 and self.trouble is None:
            try:
                if self._journal.add(events[0]):
                    return events
            except JournalError as error:
                self._fail(error)
        events = self._fresh(events)
        if events and (self.trouble or not self._write(events, {})):
            kept = events[: MAX_WAITING - len(self.waiting)]
            self.waiting += kept
            self._waiting_ids.update(event.id for event in kept if event.id is not None)
            if len(kept) < len(events):
                self._skipped["not recorded"] += len(events) - len(kept)
        return events

    def sync(self) -> None:
        """Call this before the broker is told that the events are safe."""
        if self._skipped.total() != self._stored.total():
            self._count_at = 0.0  # the journal is being written anyway
            self.flush()
        with self.guard():
            self._journal.sync()

    def record_past(self, events: list[Event]) -> None:
        """Events that Home's time has passed. Storing them causes a rebuild."""
        with self.guard():
            if self.trouble is None:
                self._journal.merge(events)
                return
        self.record(events)

    @contextmanager
    def guard(self) -> Iterator[None]:
        """A write in this block may fail for lack of room."""
        try:
            yield
        except JournalError as error:
            self._fail(error)

    def flush(self, *, last: bool = False) -> None:
        now = time.monotonic()
        due = (
            now >= self._retry_at if self.trouble else now >= self._count_at and self._skipped != self._stored
        )
        if (due or last) and self._write(self.waiting, self._skipped - self._stored):
            if self.trouble:
                log.info("recording again; the %d events that waited are stored", len(self.waiting))
            self.trouble, self.waiting, self._waiting_ids = None, [], set()
            self._stored, self._count_at = self._skipped.copy(), now + _COUNTS_EVERY
            with self.guard():
                self._journal.sync()
        if last and self.waiting:
            log.error("%d events could not be recorded before the stop", len(self.waiting))

    def _write(self, events: list[Event], skipped: Mapping[str, int]) -> bool:
        with self.guard():
            self._journal.append(events, skipped)
            return True
        return False

    def _fail(self, error: JournalError) -> None:
        if isinstance(error, DamagedJournal):
            raise error
        if self.trouble is None:
            self.trouble = f"not recording: {error}"
            log.error("%s. Still recommending; events wait in memory until there is room", self.trouble)
        self._retry_at = time.monotonic() + _RETRY

    def _fresh(self, events: Iterable[Event]) -> list[Event]:
        kept, ids = [], set()
        for event in events:
            if (key := event.id) is not None:
                if key in ids or key in self._waiting_ids or self._journal.holds(key):
                    self._skipped["duplicate"] += 1
                    continue
                ids.add(key)
            kept.append(event)
        return kept
