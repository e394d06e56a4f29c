"""Adds a history to a state folder's journal."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain, count
from operator import itemgetter
from pathlib import Path

from edgerec.importers.formats import read_file
from edgerec.importers.history import empty_history, load_history
from edgerec.journal.schema import FILE, is_journal
from edgerec.journal.store import Journal
from edgerec.zones import find_zone
from firmware_bridge.event import Event
from firmware_bridge.homeassistant.bots import mark_bots
from firmware_bridge.screen import screened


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
    events: Iterable[Event]
    if is_journal(source):
        history = load_history(source, timezone)
        zone, skipped, events = history.zone, history.skipped, history.events
    else:
        zone, skipped = find_zone(timezone), Counter[str]()
        events = screened(read_file(source, zone, skipped, bases, mapping), skipped, settings)
    marked, taken = mark_bots(events, bot_users), count()
    first = next(marked, None)
    if first is None:  # known before a state folder is made for it
        raise empty_history(str(source), skipped)
    with Journal(state_dir, create=True) as journal:
        journal.set_zone(journal.zone(str(zone)), replace=False)
        added = journal.merge(map(itemgetter(0), zip(chain([first], marked), taken, strict=False)), skipped)
    return next(taken), added, skipped
