"""Adds a history to a state folder's journal."""

from pathlib import Path

from edgerec.history.history import load_history
from edgerec.history.journal import FILE, Journal


def import_history(source: Path, state_dir: Path, timezone: str | None) -> tuple[int, int]:
    """Returns how many events the history holds, and how many of them were new."""
    if timezone is None and (state_dir / FILE).exists():
        with Journal(state_dir) as journal:
            timezone = journal.zone(None).key
    history = load_history(source, timezone)
    history.require_events()
    with Journal(state_dir, create=True) as journal:
        journal.set_zone(journal.zone(str(history.zone)), replace=False)
        return len(history.events), journal.merge(history.events)
