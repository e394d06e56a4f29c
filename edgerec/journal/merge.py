"""Adds a history to the journal, so that a period which both hold counts once, with the better causes."""

import math
import sqlite3
from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from operator import attrgetter, itemgetter

import msgspec
from msgspec.structs import asdict, replace

from edgerec.journal import matching
from edgerec.journal.matching import CONTEXTS, INSTANT, LONGEST_LAG, evidence, is_implied_call, quality
from edgerec.journal.rows import COLUMNS, insert, to_events
from edgerec.journal.schema import transaction
from firmware_bridge.event import Event

_PART = 25_000  # events in one transaction, so that a daemon never waits long
_TIME = attrgetter("time")


def merge(db: sqlite3.Connection, events: Iterable[Event], revise: Callable[[], None]) -> int:
    """Returns how many events were new. `revise` is called in each transaction that alters the journal."""
    added, events = 0, iter(events)
    db.execute("PRAGMA cache_size = -32768")  # the index of ids is written all over
    try:
        stored, records = _StoredEvents(db), _StoredRecords(db)
        while part := list(islice(events, _PART)):
            part, outdated, replacements = stored.reconcile(records.news_in(part))
            with transaction(db):
                changes = db.total_changes
                db.executemany("DELETE FROM events WHERE seq = ? AND time = ? AND device = ?", outdated)
                added += max(insert(db, part) - replacements, 0)
                if db.total_changes != changes:
                    revise()
    finally:
        db.execute("PRAGMA cache_size = -256")
        db.execute("DROP TABLE IF EXISTS temp.unmatched")
    return added


class _StoredEvents:
    """The reports, commands and answers that the journal held before the merge."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        query = "SELECT min(time), max(time), max(seq) FROM events"
        first, last, self._last_seq = db.execute(query).fetchone()
        self._span = (math.inf, -math.inf) if first is None else (first, last)
        self._listed = False

    def reconcile(self, part: list[Event]) -> tuple[list[Event], list[tuple[int, float, str]], int]:
        """The events to insert, the rows to delete, and how many of the former replace one of the latter.

        An event that is improved is inserted anew, so that it keeps its place among those of its instant.
        """
        seqs, held = self._around(part)
        if not held:
            return part, [], 0
        pairs = matching.pair(part, held)
        self._set_aside(seqs[index] for index in pairs.values())
        held_at, new_at = _Instants(held), _Instants(part)
        fresh, outdated = [], []
        for index, event in enumerate(part):
            if index not in pairs:
                if not _is_needless(event, held_at):
                    fresh.append(event)
            elif event != (old := held[pairs[index]]) and (best := _combine(old, event)) != old:
                fresh.append(best)
                outdated.append(pairs[index])
        replacements = len(outdated)
        outdated += [i for i, old in enumerate(held) if is_implied_call(old) and new_at.has_contexts(old)]
        return fresh, [(seqs[i], held[i].time, held[i].device) for i in outdated], replacements

    def _around(self, part: list[Event]) -> tuple[list[int], list[Event]]:
        """The rows that could be among these events and are not yet paired, and their `seq`."""
        times = list(map(_TIME, part))
        first, last = min(times, default=math.inf) - LONGEST_LAG, max(times, default=0) + LONGEST_LAG
        if last < self._span[0] or first > self._span[1]:
            return [], []
        if not self._listed:
            rows = "SELECT seq, time FROM events WHERE seq <= ? AND about IS NULL"
            self._db.execute("CREATE TEMP TABLE unmatched (row INTEGER PRIMARY KEY, moment REAL)")
            self._db.execute(f"INSERT INTO unmatched {rows}", (self._last_seq,))
            self._db.execute("CREATE INDEX temp.unmatched_by_time ON unmatched (moment)")
            self._listed = True
        devices = msgspec.json.encode({event.device for event in part}).decode()
        found = self._db.execute(
            f"SELECT seq, {COLUMNS} FROM unmatched JOIN events ON seq = row AND time = moment "
            "WHERE moment BETWEEN ? AND ? AND device IN (SELECT value FROM json_each(?)) "
            "ORDER BY moment, row",
            (first, last, devices),
        ).fetchall()
        return [row[0] for row in found], to_events([row[1:] for row in found])

    def _set_aside(self, seqs: Iterable[int]) -> None:
        with self._db:
            self._db.execute("BEGIN")
            self._db.executemany("DELETE FROM unmatched WHERE row = ?", zip(seqs))


class _Instants:
    """Finds what a source reports of a device at the time of another source's event."""

    def __init__(self, events: Sequence[Event]) -> None:
        self._reports: dict[str, list[Event]] = defaultdict(list)
        for event in sorted(events, key=_TIME):
            if not (event.command or event.feedback or event.about):
                self._reports[event.device].append(event)

    def reports(self, event: Event) -> list[Event]:
        reports = self._reports[event.device]
        start = bisect_left(reports, event.time - INSTANT, key=_TIME)
        return reports[start : bisect_right(reports, event.time + INSTANT, start, key=_TIME)]

    def has_contexts(self, event: Event) -> bool:
        return any(evidence(report) == CONTEXTS for report in self.reports(event))


def _is_needless(event: Event, held: _Instants) -> bool:
    """Whether an event that the journal lacks was only inferred from a report that it holds."""
    if event.seed:  # the state before a change, which would now be stored after that change
        return any(report.property == event.property for report in held.reports(event))
    return is_implied_call(event) and held.has_contexts(event)


def _combine(old: Event, new: Event) -> Event:
    """The better account of an event, with what only the other one tells."""
    best, other = (new, old) if quality(new) > quality(old) else (old, new)
    return replace(
        best,
        kind=best.kind or other.kind,
        cause=other.cause if best.cause == "unknown" else best.cause,
        id=old.id,
        label=best.label or other.label,
        # With a real context, the lack of a user is evidence too.
        user=best.user or (None if evidence(best) == CONTEXTS and other.route else other.user),
        receipt=old.receipt,
        area=best.area or other.area,
        details=best.details or other.details,
    )


class _StoredRecords:
    """The journal's device records. Each replaces the one before, so a poorer one would erase knowledge."""

    def __init__(self, db: sqlite3.Connection) -> None:
        rows = db.execute(f"SELECT {COLUMNS} FROM events WHERE about IS NOT NULL").fetchall()
        self._by_device: dict[str, list[Event]] = defaultdict(list)
        for event in sorted(to_events(rows), key=_TIME):
            self._by_device[event.device].append(event)

    def news_in(self, part: list[Event]) -> list[Event]:
        """The same events, less the records that tell nothing new."""
        if not self._by_device:
            return part
        return list(filter(None, (event if event.about is None else self._news(event) for event in part)))

    def _news(self, event: Event) -> Event | None:
        known = self._by_device.get(event.device)
        if not known:
            return event
        # The record in force at the time, and those that another source gave at about that time.
        start = max(bisect_left(known, event.time - INSTANT, key=_TIME) - 1, 0)
        end = bisect_right(known, event.time + INSTANT, key=_TIME)
        if end:
            event = _completed(event, known[end - 1])
        if any(old.about == event.about for old in known[start:end]):
            return None
        insort(known, event, key=_TIME)
        return event


def _completed(event: Event, earlier: Event) -> Event:
    """A source without the registry, which gives identities, does not take back what the registry said."""
    new, old = event.about, earlier.about
    if new is None or old is None or new.identity or not old.identity:
        return event
    stated = dict(filter(itemgetter(1), asdict(new).items()))
    return replace(event, about=replace(old, **stated))
