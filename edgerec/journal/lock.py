"""Keeps a second daemon out of a state folder."""

import sqlite3
from pathlib import Path

from edgerec.errors import JournalError


def lock_folder(state_dir: Path) -> sqlite3.Connection:
    """An open transaction is a lock that works on every system and ends with its process."""
    path = state_dir / "serve.lock"
    if not path.exists():
        path.touch(mode=0o600)
    path.chmod(0o600)
    try:
        held = sqlite3.connect(path, timeout=1)
        held.execute("PRAGMA journal_mode = OFF")
        held.execute("BEGIN EXCLUSIVE")
    except sqlite3.Error as error:
        busy = error.sqlite_errorcode == sqlite3.SQLITE_BUSY
        raise JournalError(
            f"{state_dir}: {'another edgerec is serving from it' if busy else error}"
        ) from None
    return held
