"""A consistent copy of the journal, made while a daemon writes to it."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

from edgerec.journal.schema import named_errors
from edgerec.journal.store import Journal


def export_journal(journal: Journal, out: Path) -> int:
    """Returns how many events the copy holds."""
    partial = out.with_name(f".{out.name}.partial")
    try:
        partial.unlink(missing_ok=True)
        partial.touch(mode=0o600)
        journal.query("VACUUM INTO ?", str(partial))
        with named_errors(out), closing(sqlite3.connect(partial)) as copy, copy:
            # Two hubs with one id would evict each other from the broker.
            copy.execute("UPDATE settings SET value = ? WHERE key = 'id'", (os.urandom(6).hex(),))
            copy.execute("PRAGMA secure_delete = ON")
            copy.execute("DELETE FROM settings WHERE key = 'broker'")  # the copy has published nothing
            events: int = copy.execute("SELECT count(*) FROM events").fetchone()[0]
        partial.replace(out)
    finally:
        partial.unlink(missing_ok=True)
    return events
