"""The journal: every event that a hub has taken in, in SQLite. All else is derived from it."""

import os
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Self
from zoneinfo import ZoneInfo

import msgspec
from msgspec.structs import astuple

from edgerec.errors import JournalError
from edgerec.history.zones import find_zone
from firmware_bridge.device import Device
from firmware_bridge.event import Event

FILE = "journal.sqlite"
FORMAT = 2

_COLUMNS = ", ".join(Event.__struct_fields__)
_INSERT = (
    f"INSERT OR IGNORE INTO events ({_COLUMNS}) VALUES ({', '.join('?' * len(Event.__struct_fields__))})"
)
_COUNT = "INSERT INTO skipped VALUES (?, ?) ON CONFLICT (reason) DO UPDATE SET count = count + excluded.count"
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS events (
    seq INTEGER PRIMARY KEY, time REAL NOT NULL, device TEXT NOT NULL, state TEXT NOT NULL, kind TEXT,
    cause TEXT NOT NULL, id TEXT, label TEXT, user TEXT, seed INTEGER NOT NULL, arrival REAL,
    property TEXT, command INTEGER NOT NULL, context_id TEXT, parent_id TEXT
);
CREATE UNIQUE INDEX IF NOT EXISTS events_by_id ON events (id) WHERE id IS NOT NULL;
CREATE TABLE IF NOT EXISTS skipped (reason TEXT PRIMARY KEY, count INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS settings (key TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT OR IGNORE INTO settings VALUES ('id', lower(hex(randomblob(6)))), ('revision', '');
ALTER TABLE events ADD COLUMN route TEXT;
ALTER TABLE events ADD COLUMN about BLOB;
ALTER TABLE events ADD COLUMN feedback TEXT;
PRAGMA user_version = {FORMAT};
COMMIT;
"""
sqlite3.register_adapter(Device, msgspec.json.encode)


class Journal:
    def __init__(self, folder: Path, *, create: bool = False) -> None:
        self.path = folder / FILE
        if create:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            # It tells when people are at home, so only its owner may read it.
            if not self.path.exists():
                self.path.touch(mode=0o600)
        elif not self.path.is_file():
            raise JournalError(f"{folder} is not a state folder: it holds no {FILE}")
        with self._errors():
            self._db = sqlite3.connect(self.path, timeout=30)
            version = self._db.execute("PRAGMA user_version").fetchone()[0]
            if version > FORMAT:
                raise JournalError(f"{self.path} was written by a newer edgerec; upgrade edgerec")
            # With less than FULL, a power cut loses events that the broker was told are safe.
            self._db.execute("PRAGMA synchronous = FULL")
            self._db.execute("PRAGMA cache_size = -256")  # KiB; the system caches the file anyway
            if version < FORMAT:
                self._db.execute("PRAGMA journal_mode = WAL")
                self._db.executescript(_SCHEMA)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._db.close()

    @property
    def id(self) -> str:
        return self._setting("id") or ""

    @property
    def revision(self) -> str:
        """Changes whenever the past is altered, so that what was derived from it must be rebuilt."""
        return self._setting("revision") or ""

    def zone(self, name: str | None) -> ZoneInfo:
        """The zone of that name, else the journal's, else the system's."""
        return find_zone(name or self._setting("timezone"))

    def set_zone(self, zone: ZoneInfo, *, replace: bool) -> None:
        stored = self._setting("timezone")
        if stored is None or (replace and stored != zone.key):
            with self._errors(), self._db:
                self._set("timezone", zone.key)
                self._revise()

    def append(self, events: Iterable[Event], skipped: Mapping[str, int]) -> list[Event]:
        """Store events and counts of skipped messages durably. Returns the events whose id is new."""
        with self._errors(), self._db:
            fresh, duplicates = [], 0
            for event in events:
                if self._db.execute(_INSERT, astuple(event)).rowcount:
                    fresh.append(event)
                else:
                    duplicates += 1
            for reason, count in (*skipped.items(), ("duplicate", duplicates)):
                if count:
                    self._db.execute(_COUNT, (reason, count))
        return fresh

    def merge(self, events: Sequence[Event]) -> int:
        """Add a history in time order, less what is here already. Returns how many events were new."""
        if not events:
            return 0
        with self._errors(), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            span = (events[0].time - 1, events[-1].time + 1)
            rows = self._db.execute("SELECT time, device, state FROM events WHERE time BETWEEN ? AND ?", span)
            held = Counter((round(time, 3), device, state) for time, device, state in rows)
            new = []
            for event in events:
                key = (round(event.time, 3), event.device, event.state)
                if held[key]:
                    held[key] -= 1
                else:
                    new.append(event)
            added = max(self._db.executemany(_INSERT, map(astuple, new)).rowcount, 0)
            if added:
                self._revise()
        return added

    def last_seq(self) -> int:
        with self._errors():
            return int(self._db.execute("SELECT coalesce(max(seq), 0) FROM events").fetchone()[0])

    def events(self, after_seq: int = 0) -> Iterator[Event]:
        """In time order."""
        with self._errors():
            query = f"SELECT {_COLUMNS} FROM events WHERE seq > ? ORDER BY time, seq"
            for row in self._db.execute(query, (after_seq,)):
                yield Event(*row[:-2], row[-2] and msgspec.json.decode(row[-2], type=Device), row[-1])

    def skipped(self) -> Counter[str]:
        with self._errors():
            return Counter(dict(self._db.execute("SELECT reason, count FROM skipped")))

    def _setting(self, key: str) -> str | None:
        with self._errors():
            row = self._db.execute("SELECT value FROM settings WHERE key = ?", (key,)).fetchone()
        return None if row is None else str(row[0])

    def _set(self, key: str, value: str) -> None:
        self._db.execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", (key, value))

    def _revise(self) -> None:
        self._set("revision", os.urandom(6).hex())

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise JournalError(f"{self.path}: {error}") from None
