"""Sets a damaged journal aside, and starts a new one with what can still be read."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from itertools import count
from pathlib import Path
from typing import Any

import msgspec

from edgerec.errors import EdgerecError
from edgerec.journal.schema import FILE, SNAPSHOT
from edgerec.journal.store import Journal
from edgerec.zones import find_zone
from firmware_bridge.event import Event
from firmware_bridge.times import LATEST

_PART = 1000
_STEP = 10  # rows skipped at a time, past a page that cannot be read
_GIVE_UP = 100_000  # unreadable rows in a row


def salvage(folder: Path, pulse: Callable[[], None]) -> tuple[Path, int]:
    """Returns where the damaged file is now, and how many events were saved."""
    stamp = time.strftime("%Y%m%d-%H%M%S")
    names = (folder / f"journal.damaged-{stamp}{f'-{n}' * bool(n)}.sqlite" for n in count())
    aside = next(name for name in names if not name.exists())
    for suffix in ("-wal", "-shm", ""):
        with suppress(FileNotFoundError):
            (folder / f"{FILE}{suffix}").rename(f"{aside}{suffix}")
    (folder / SNAPSHOT).unlink(missing_ok=True)
    saved = 0
    uri = f"{aside.resolve().as_uri()}?mode=ro"
    with Journal(folder, create=True) as journal, closing(sqlite3.connect(uri, uri=True)) as db:
        db.row_factory, db.text_factory = sqlite3.Row, lambda text: text.decode(errors="replace")
        try:
            db.execute("PRAGMA writable_schema = ON")  # also lets a file that was cut short be read
            db.execute("SELECT 1 FROM events LIMIT 0")
        except (sqlite3.Error, UnicodeDecodeError):
            return aside, 0
        with suppress(sqlite3.Error, EdgerecError, KeyError):
            settings = {row["key"]: str(row["value"]) for row in db.execute("SELECT * FROM settings")}
            journal.store("id", settings["id"])  # the broker keeps this hub's messages under that name
            journal.set_zone(find_zone(settings["timezone"]), replace=True)
        for rows in _readable(db):
            events = list(filter(None, map(_event, rows)))
            journal.append(events, {"damaged": len(rows) - len(events)} if len(events) < len(rows) else {})
            saved += len(events)
            pulse()
    return aside, saved


def _readable(db: sqlite3.Connection) -> Iterator[list[sqlite3.Row]]:
    seq, size, skipped = 0, _PART, 0
    while skipped < _GIVE_UP:
        try:
            rows = db.execute(
                "SELECT * FROM events WHERE seq > ? ORDER BY seq LIMIT ?", (seq, size)
            ).fetchall()
        except sqlite3.Error:
            if size == 1:
                seq, skipped = seq + _STEP, skipped + _STEP
            size = max(size // 4, 1)
            continue
        if not rows:
            return
        yield rows
        seq, size, skipped = max(rows[-1]["seq"], seq + 1), min(size * 2, _PART), 0


def _event(row: sqlite3.Row) -> Event | None:
    fields: dict[str, Any] = dict(row)
    try:
        for name in ("about", "details"):
            if fields.get(name):
                fields[name] = msgspec.json.decode(fields[name])
        event = msgspec.convert(fields, Event, strict=False)
    except (msgspec.DecodeError, UnicodeDecodeError, TypeError):
        return None
    return event if 0 <= event.time <= LATEST else None
