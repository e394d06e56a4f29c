"""Tells which events of an imported history the journal lacks."""

import math
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from operator import attrgetter
from typing import Self

from firmware_bridge.event import Event

_PART = 25_000


class Merger:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        query = "SELECT min(time), max(time), max(seq) FROM events"
        first, last, self._last_seq = db.execute(query).fetchone()
        self._span = (math.inf, -math.inf) if first is None else (first - 1, last + 1)
        self._listed = False

    def __enter__(self) -> Self:
        self._db.execute("PRAGMA cache_size = -32768")  # the index of ids is written all over
        return self

    def __exit__(self, *_: object) -> None:
        self._db.execute("PRAGMA cache_size = -256")
        if self._listed:
            self._db.execute("DROP TABLE temp.unmatched")

    def new_parts(self, events: Iterable[Event]) -> Iterator[list[Event]]:
        events = iter(events)
        while part := list(islice(events, _PART)):
            times = list(map(attrgetter("time"), part))
            first, last = min(times), max(times)
            yield part if last < self._span[0] or first > self._span[1] else self._new(part, first, last)

    def _new(self, part: list[Event], first: float, last: float) -> list[Event]:
        """Each stored event stands for one imported one, so that two presses in one second stay two."""
        db = self._db
        if not self._listed:
            db.execute(
                "CREATE TEMP TABLE unmatched AS SELECT time, device, state FROM events WHERE seq <= ?",
                (self._last_seq,),
            )
            db.execute("CREATE INDEX temp.unmatched_by_time ON unmatched (time)")
            self._listed = True
        held: dict[tuple[float, str, str], list[int]] = defaultdict(list)
        query = "SELECT rowid, time, device, state FROM unmatched WHERE time BETWEEN ? AND ?"
        for row, time, device, state in db.execute(query, (first - 0.001, last + 0.001)):
            held[round(time, 3), device, state].append(row)
        new, matched = [], []
        for event in part:
            if rows := held.get((round(event.time, 3), event.device, event.state)):
                matched.append((rows.pop(),))
            else:
                new.append(event)
        with db:
            db.execute("BEGIN")
            db.executemany("DELETE FROM unmatched WHERE rowid = ?", matched)
        return new
