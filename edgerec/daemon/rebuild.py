"""Derives Home from the journal in slices, so that the daemon goes on taking events meanwhile."""

import logging
import math
from collections.abc import Generator, Iterable, Iterator
from itertools import islice

from msgspec.structs import replace

from edgerec.errors import DamagedJournal, JournalError
from edgerec.home.clock import DAY
from edgerec.home.home import Home
from edgerec.journal import snapshot
from edgerec.journal.store import Journal
from firmware_bridge.event import Event

log = logging.getLogger(__name__)

_SLICE = 200
_WEEK = 7 * DAY

Rebuild = Generator[None, None, tuple[Home, int]]


def rebuild(journal: Journal, latest: float = math.inf) -> Rebuild:
    """Yields between slices. Returns Home, and how many events it took in beyond the snapshot.

    No event can be later than `latest`.
    """
    with Journal(journal.path) as reader:  # its temporary table goes with it
        loaded = snapshot.load(reader)
        if loaded is not None:
            seq, home = loaded
            taken = yield from _catch_up(home, reader, seq)
            if max(home.time, home.reached) <= latest:
                return home, taken
        seq, home = reader.last_seq(), Home(reader.zone(None))
        loaded = None  # two at once would double the memory
        try:
            yield from _take(home, _in_time_order(reader, seq, latest))
        except DamagedJournal:
            raise
        except JournalError as error:
            log.error("%s; without room to sort the events, they are taken in as they came", error)
            seq, home = 0, Home(reader.zone(None))
        yield from _catch_up(home, reader, seq)
        return home, reader.last_seq()


def _catch_up(home: Home, reader: Journal, seq: int) -> Generator[None, None, int]:
    start = seq
    while (last := reader.last_seq()) > seq:
        yield from _take(home, reader.events_after(seq, last))
        seq = last
    return seq - start


def _take(home: Home, events: Iterable[Event]) -> Iterator[None]:
    events = iter(events)
    while part := list(islice(events, _SLICE)):
        for event in part:
            home.step(event)
        if len(part) == _SLICE:
            yield


def _in_time_order(reader: Journal, seq: int, latest: float) -> Iterator[Event]:
    """Events from the future would stop Home's time. They go first, moved back by whole weeks."""
    if latest < math.inf and (span := reader.time_span()) and span[1] > latest:
        log.warning("the journal holds events dated after the present; they are taken as the oldest")
        shift = math.ceil((span[1] - min(span[0], latest - DAY)) / _WEEK) * _WEEK
        for event in reader.events(until_seq=seq, after=latest):
            yield replace(event, time=max(event.time - shift, 0.0), arrival=None)
    yield from reader.events(until_seq=seq, until=latest)
