"""Opens the recorder's SQLite file, with its write-ahead log, and leaves all of it as it is."""

import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from edgerec.errors import HistoryError

OLDEST_SCHEMA = 38  # Home Assistant 2023.4


@contextmanager
def open_recorder(path: Path) -> Iterator[sqlite3.Connection]:
    """A read-only connection. Raises `HistoryError`, also for damage that is found while it is in use."""
    real = path.resolve()
    log, index = Path(f"{real}-wal"), Path(f"{real}-shm")
    try:
        with ExitStack() as stack:
            if not log.exists():
                # Nobody has it open. Even a read-only connection would create the two other files.
                db = _connect(stack, real, "immutable=1")
            elif index.exists() and (shared := _connect_shared(stack, real)):
                db = shared
            else:
                # The log holds the newest rows, and can only be read with an index that SQLite must write.
                copy = Path(stack.enter_context(tempfile.TemporaryDirectory()), "copy")
                shutil.copyfile(real, copy)
                shutil.copyfile(log, f"{copy}-wal")
                db = _connect(stack, copy, "mode=ro")
            _check_schema(db, path)
            yield db
    except sqlite3.Error as error:
        raise HistoryError(f"{path}: {error}; read a copy from a backup instead") from None
    except UnicodeDecodeError:  # SQLite's message quotes the damage
        raise HistoryError(f"{path} is damaged; read a copy from a backup instead") from None
    except OSError as error:
        raise HistoryError(f"{path}: {error.strerror}") from None


def columns_of(db: sqlite3.Connection, table: str) -> set[str]:
    return {name for (name,) in db.execute("SELECT name FROM pragma_table_info(?)", (table,))}


def _connect_shared(stack: ExitStack, path: Path) -> sqlite3.Connection | None:
    try:
        return _connect(stack, path, "mode=ro&readonly_shm=1")
    except sqlite3.OperationalError:
        return None


def _connect(stack: ExitStack, path: Path, mode: str) -> sqlite3.Connection:
    db = stack.enter_context(closing(sqlite3.connect(f"{path.as_uri()}?{mode}", uri=True)))
    db.text_factory = lambda text: text.decode(errors="replace")
    db.execute("BEGIN")  # one view of all tables, whatever Home Assistant writes meanwhile
    db.execute("SELECT count(*) FROM sqlite_master").fetchall()
    return db


def _check_schema(db: sqlite3.Connection, path: Path) -> None:
    states = columns_of(db, "states")
    if "state" not in states:
        raise HistoryError(f"{path} is not a Home Assistant database: it has no table of states")
    version = None
    if "schema_version" in columns_of(db, "schema_changes"):
        (version,) = db.execute("SELECT max(CAST(schema_version AS INTEGER)) FROM schema_changes").fetchone()
    if (version or OLDEST_SCHEMA) < OLDEST_SCHEMA or not {"metadata_id", "last_updated_ts"} <= states:
        raise HistoryError(
            f"{path}: the recorder's schema{f' {version}' if version else ''} is too old;"
            f" edgerec reads schema {OLDEST_SCHEMA} (Home Assistant 2023.4) and later."
            " A newer Home Assistant converts it when it starts"
        )
