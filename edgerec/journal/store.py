"""The journal: every event that a hub has taken in, in SQLite. All else is derived from it."""

import os
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self
from zoneinfo import ZoneInfo

import msgspec

from edgerec.errors import DamagedJournal, JournalError
from edgerec.journal.merge import merge
from edgerec.journal.rows import COLUMNS, insert, insert_one, to_events
from edgerec.journal.schema import FILE, connect, named_errors, transaction
from edgerec.journal.time_order import stretches_in_order
from edgerec.zones import find_zone
from firmware_bridge.codes import CodeFilter
from firmware_bridge.event import Event

_COUNT = "INSERT INTO skipped VALUES (?, ?) ON CONFLICT (reason) DO UPDATE SET count = count + excluded.count"
_INDEXED = "(about IS NOT NULL OR feedback IS NOT NULL)"  # these have an index
SETTINGS = f"{_INDEXED} AND coalesce(feedback, '') NOT IN ('accept', 'press', 'undo')"
_QUALIFIED = ", ".join(f"events.{name}" for name in Event.__struct_fields__)
_PART = 500  # events read at a time
_RECEIPTS = 5000  # how far back a redelivery is looked for


class Journal:
    """One open journal. A failure raises `JournalError`, and a corrupt file `DamagedJournal`."""

    def __init__(self, place: Path, *, create: bool = False) -> None:
        """`place` is a state folder, or the copy that `history export` made."""
        self.path = place if place.is_file() and not create else place / FILE
        if create:
            place.mkdir(mode=0o700, parents=True, exist_ok=True)
            # It tells when people are at home, so only its owner may read it.
            if not self.path.exists():
                self.path.touch(mode=0o600)
        elif not self.path.is_file():
            raise JournalError(f"{place} is not a state folder: it holds no {FILE}")
        self._db = connect(self.path)
        self._log = f"{self.path}-wal"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._db.close()

    @property
    def id(self) -> str:
        return self.setting("id") or ""

    @property
    def client_id(self) -> str:
        """The name under which the broker keeps this hub's messages."""
        return f"edgerec{self.id}"

    @property
    def revision(self) -> str:
        """Changes whenever the past is altered, so that what was derived from it must be rebuilt."""
        return self.setting("revision") or ""

    def zone(self, name: str | None) -> ZoneInfo:
        """The zone of that name, else the journal's, else the system's."""
        return find_zone(name or self.setting("timezone"))

    def set_zone(self, zone: ZoneInfo, *, replace: bool) -> None:
        stored = self.setting("timezone")
        if stored is None or (replace and stored != zone.key):
            with self.revising():
                self._set("timezone", zone.key)

    @property
    def broker(self) -> str | None:
        """The address of the last broker that was given lists, without its user and password."""
        return self.setting("broker")

    def remember_broker(self, address: str) -> None:
        if address != self.broker:
            self.store("broker", address)

    def holds(self, event_id: str) -> bool:
        return bool(self.query("SELECT 1 FROM events WHERE id = ?", event_id))

    def add_choices(self, events: Sequence[Event]) -> None:
        """Store owners' choices from outside the daemon, which then rebuilds with them."""
        with self.revising() as db:
            insert(db, events)

    def last_receipts(self) -> set[int]:
        query = "SELECT receipt FROM events WHERE seq > ? AND receipt IS NOT NULL"
        return {receipt for (receipt,) in self.query(query, self.last_seq() - _RECEIPTS)}

    def append(self, events: Sequence[Event], skipped: Mapping[str, int]) -> None:
        """Store events and counts of skipped messages."""
        if len(events) == 1 and not skipped:  # the usual case, which one statement does in half the time
            with named_errors(self.path):
                return insert_one(self._db, events[0])
        with named_errors(self.path), transaction(self._db):
            insert(self._db, events)
            if skipped:
                self._db.executemany(_COUNT, skipped.items())

    def sync(self) -> None:
        """Wait until what was stored is on the disk. This is the slow half of a commit, so it is separate."""
        try:
            descriptor = os.open(self._log, os.O_RDWR)  # SQLite keeps no lock on this file
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
        except FileNotFoundError:
            pass  # an exported copy has no log
        except OSError as error:
            raise JournalError(f"{self.path}: {error.strerror}") from None

    def merge(self, events: Iterable[Event], skipped: Mapping[str, int] | None = None) -> int:
        """Add a history; of an event that is here already, the better account stays. Counts the new ones.

        It is written in parts, so that a daemon never waits long. `skipped` is read after the last event.
        """
        with named_errors(self.path), self._checked_rows():
            added = merge(self._db, events, self._revise)
        if added and skipped:
            self.append((), skipped)
        self.sync()
        return added

    def time_span(self) -> tuple[float, float] | None:
        """The times of the first and the last event, if there are any."""
        ((first, last),) = self.query("SELECT min(time), max(time) FROM events")
        return None if first is None else (first, last)

    def last_arrival(self) -> float:
        """When the event that was stored last arrived, or 0."""
        rows = self.query("SELECT coalesce(arrival, time) FROM events ORDER BY seq DESC LIMIT 1")
        return float(rows[0][0]) if rows else 0.0

    def shift_arrivals(self, after_seq: int, seconds: float) -> None:
        """Move the later events' arrivals, and the times that were taken from those. Their own times stay."""
        with self.revising() as db:
            db.execute(
                "UPDATE events SET time = time + ?1 * (time = arrival), arrival = arrival + ?1 "
                "WHERE seq > ?2 AND arrival IS NOT NULL",
                (seconds, after_seq),
            )

    def is_sound(self) -> bool:
        """Whether the file passes SQLite's own check."""
        return self.query("PRAGMA quick_check(1)") == [("ok",)]

    def last_seq(self) -> int:
        return int(self.query("SELECT coalesce(max(seq), 0) FROM events")[0][0])

    def events(self) -> Iterator[Event]:
        """In time order, without those that are stored meanwhile. Neither memory nor disk grows with them."""
        codes = CodeFilter(self.settings_events())
        with self._checked_rows():
            for seqs in stretches_in_order(self.query, self.last_seq()):
                yield from codes.without_codes(self._events_at(seqs))

    def events_after(self, seq: int, until_seq: int) -> Iterator[Event]:
        """In the order in which they came."""
        # A query for each part: one that stayed open would keep the log from being emptied.
        query = f"SELECT {COLUMNS} FROM events WHERE seq > ? AND seq <= ? ORDER BY seq"
        codes = CodeFilter(self.settings_events())  # earlier releases stored some
        for start in range(seq, until_seq, _PART):
            rows = self.query(query, start, min(start + _PART, until_seq))
            yield from codes.without_codes(self._decode(rows))

    def events_at(self, seqs: Sequence[int]) -> Iterator[Event]:
        """In the order of `seqs`. One that has been erased meanwhile is left out."""
        return CodeFilter(self.settings_events()).without_codes(self._events_at(seqs))

    def _events_at(self, seqs: Sequence[int]) -> Iterator[Event]:
        query = f"SELECT {_QUALIFIED} FROM json_each(?) AS wanted CROSS JOIN events ON seq = wanted.value"
        for start in range(0, len(seqs), _PART):
            yield from self._decode(
                self.query(query, msgspec.json.encode(list(seqs[start : start + _PART])).decode())
            )

    def settings_events(self) -> list[Event]:
        """Device records, answers and owners' choices, in the order in which they came."""
        return self._decode(self.query(f"SELECT {COLUMNS} FROM events WHERE {SETTINGS} ORDER BY seq"))

    def skipped(self) -> Counter[str]:
        return Counter(dict(self.query("SELECT reason, count FROM skipped")))

    def setting(self, key: str) -> str | None:
        rows = self.query("SELECT value FROM settings WHERE key = ?", key)
        return str(rows[0][0]) if rows else None

    def store(self, key: str, value: str) -> None:
        with named_errors(self.path):
            self._set(key, value)

    def query(self, sql: str, *values: object) -> list[Any]:
        """For the modules of this package alone."""
        with named_errors(self.path):
            return self._db.execute(sql, values).fetchall()

    def places(self, sql: str, *values: object) -> list[tuple[float, int]]:
        """As `query`, for events' times and `seq`, which it checks for damage."""
        with self._checked_rows():
            return msgspec.convert(self.query(sql, *values), list[tuple[float, int]])

    @contextmanager
    def revising(self) -> Iterator[sqlite3.Connection]:
        """A transaction that alters the past."""
        with named_errors(self.path), transaction(self._db):
            changes = self._db.total_changes
            yield self._db
            if self._db.total_changes != changes:
                self._revise()
        self.sync()

    def _decode(self, rows: list[Any]) -> list[Event]:
        with self._checked_rows():
            return to_events(rows)

    @contextmanager
    def _checked_rows(self) -> Iterator[None]:
        try:
            yield
        except (msgspec.DecodeError, UnicodeDecodeError):
            raise DamagedJournal(f"{self.path} is damaged: it holds a row that is no event") from None

    def _set(self, key: str, value: str) -> None:
        self._db.execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", (key, value))

    def _revise(self) -> None:
        self._set("revision", os.urandom(6).hex())
