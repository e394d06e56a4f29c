"""The journal's SQLite file: its formats, and how its failures are told apart."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from edgerec.errors import DamagedJournal, JournalError
from edgerec.home.action import stored_action
from firmware_bridge.event import Event

FILE = "journal.sqlite"
SNAPSHOT = "home.snapshot"  # derived from the journal, and kept beside it

# The statements that lead to each format from the one before.
_FORMATS = (
    (
        """CREATE TABLE events (
            seq INTEGER PRIMARY KEY, time REAL NOT NULL, device TEXT NOT NULL, state TEXT NOT NULL, kind TEXT,
            cause TEXT NOT NULL, id TEXT, label TEXT, user TEXT, seed INTEGER NOT NULL, arrival REAL,
            property TEXT, command INTEGER NOT NULL, context_id TEXT, parent_id TEXT
        )""",
        "CREATE UNIQUE INDEX events_by_id ON events (id) WHERE id IS NOT NULL",
        "CREATE TABLE skipped (reason TEXT PRIMARY KEY, count INTEGER NOT NULL)",
        "CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL)",
        "INSERT INTO settings VALUES ('id', lower(hex(randomblob(6)))), ('revision', '')",
    ),
    (
        "ALTER TABLE events ADD COLUMN route TEXT",
        "ALTER TABLE events ADD COLUMN about BLOB",
        "ALTER TABLE events ADD COLUMN feedback TEXT",
        "ALTER TABLE events ADD COLUMN receipt INTEGER",
    ),
    (
        # An answer to a level held its text, as in `brightness 40%`. Now it has the form of a report.
        """UPDATE events SET property = stored_level(device, state), state = stored_value(device, state)
            WHERE feedback IS NOT NULL AND stored_level(device, state) IS NOT NULL""",
        "ALTER TABLE events ADD COLUMN area TEXT",
        "ALTER TABLE events ADD COLUMN details BLOB",
        # Records, answers and choices are few, and are looked up without reading the rest.
        "CREATE INDEX settings_events ON events (seq) WHERE about IS NOT NULL OR feedback IS NOT NULL",
    ),
)
FORMAT = len(_FORMATS)


def is_journal(path: Path) -> bool:
    """A state folder, or a journal's file. Its start holds the statements that made it."""
    if not path.is_file():
        return path.is_dir()
    with path.open("rb") as stream:
        page = stream.read(1 << 14)
    return page.startswith(b"SQLite") and (path.name == FILE or b"CREATE TABLE skipped (reason" in page)


def connect(path: Path) -> sqlite3.Connection:
    with named_errors(path):
        db = sqlite3.connect(path, timeout=20, isolation_level=None)
        try:
            # A commit survives a crash at once, and a power cut after `Journal.sync`.
            db.execute("PRAGMA synchronous = NORMAL")
            db.execute("PRAGMA secure_delete = ON")
            db.execute("PRAGMA cache_size = -256")  # KiB; the system caches the file anyway
            db.execute("PRAGMA journal_size_limit = 8388608")
            if _format(db, path) < FORMAT:
                _migrate(db, path)
        except BaseException:
            db.close()
            raise
    return db


def _format(db: sqlite3.Connection, path: Path) -> int:
    version: int = db.execute("PRAGMA user_version").fetchone()[0]
    if version > FORMAT:
        raise JournalError(f"{path} was written by a newer edgerec; upgrade edgerec")
    return version


def _migrate(db: sqlite3.Connection, path: Path) -> None:
    db.execute("PRAGMA page_size = 2048")  # for a new file. A commit writes whole pages, and most are small
    db.execute("PRAGMA journal_mode = WAL")
    db.create_function("stored_level", 2, lambda *name: _stored_answer(*name).property)
    db.create_function("stored_value", 2, lambda *name: _stored_answer(*name).state)
    with transaction(db):
        for statements in _FORMATS[_format(db, path) :]:  # another process may have been quicker
            for statement in statements:
                db.execute(statement)
        db.execute(f"PRAGMA user_version = {FORMAT}")


def _stored_answer(device: object, state: object) -> Event:
    return stored_action(str(device), str(state)).answered("never", 0.0)


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    with db:
        db.execute("BEGIN IMMEDIATE")
        yield


def failure(path: Path, error: sqlite3.Error) -> JournalError:
    if str(error).startswith("Could not decode"):  # and it quotes the text
        return DamagedJournal(f"{path} is damaged: it holds unreadable text")
    corrupt = getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
    if corrupt or str(error).startswith(("no such table", "no such column")):
        return DamagedJournal(f"{path} is damaged: {error}")
    return JournalError(f"{path}: {error}")


@contextmanager
def named_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise failure(path, error) from None
    except UnicodeDecodeError:  # SQLite's message quotes the damage
        raise DamagedJournal(f"{path} is damaged: its tables cannot be read") from None
