"""Adds a history to a state folder's journal."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import count
from operator import itemgetter
from pathlib import Path

from edgerec.importers.history import stream_history
from edgerec.journal.schema import FILE
from edgerec.journal.store import Journal
from firmware_bridge.homeassistant.bots import mark_bots


def import_history(
    source: Path,
    state_dir: Path,
    timezone: str | None,
    *,
    bases: Mapping[str, Sequence[str]] = {},
    mapping: Path | None = None,
    bot_users: Collection[str] = (),
) -> tuple[int, int, Counter[str]]:
    """Returns how many events the history holds, how many of them were new, and what was skipped."""
    settings = []
    if (state_dir / FILE).exists():
        with Journal(state_dir) as journal:
            timezone, settings = timezone or journal.zone(None).key, journal.settings_events()
    history = stream_history(source, timezone, bases, mapping, settings=settings)
    history.require_events()  # before a state folder is made for it
    taken = count()
    events = map(itemgetter(0), zip(mark_bots(history.events, bot_users), taken, strict=False))
    with Journal(state_dir, create=True) as journal:
        journal.set_zone(journal.zone(str(history.zone)), replace=False)
        added = journal.merge(events, history.skipped)
    return next(taken), added, history.skipped
