"""Derives Home from the journal in slices, so that the daemon goes on taking events meanwhile."""

import logging
import math
from array import array
from collections.abc import Generator, Iterable, Iterator
from itertools import islice

from msgspec.structs import replace

from edgerec.daemon.stepping import step_or_skip
from edgerec.home.clock import DAY
from edgerec.home.devices.inventory import new_device
from edgerec.home.home import Home
from edgerec.home.tracker import HomeTracker
from edgerec.home.trust.classes import own_verdict
from edgerec.journal import snapshot
from edgerec.journal.excerpt import Excerpt, choose_excerpt, in_time_order, with_rows_before
from edgerec.journal.store import Journal
from edgerec.recommend.lasting import lasting_events
from firmware_bridge.event import Event

log = logging.getLogger(__name__)

_SLICE = 100  # events
_WEEK = 7 * DAY

Rebuild = Generator[None, None, tuple[Home, int]]


def rebuild(journal: Journal, latest: float = math.inf) -> Rebuild:
    """Yields between slices. Returns Home, and how many events it took in beyond the snapshot.

    No event can be later than `latest`.
    """
    with Journal(journal.path) as reader:
        loaded = snapshot.load(reader)
        if loaded is not None:
            seq, home = loaded
            taken = yield from _catch_up(home, reader, seq)
            if max(home.time, home.reached) <= latest:
                return home, taken
        seq, home = reader.last_seq(), Home(reader.zone(None))
        loaded = None  # two at once would double the memory
        excerpt = yield from choose_excerpt(reader, seq, latest)
        lasting = yield from _levels_of_the_past(reader, excerpt)
        yield from _take(home, _in_time_order(reader, excerpt, latest))
        last_id = home.last_id
        yield from _take(home, lasting)
        home.last_id = last_id
        yield from _catch_up(home, reader, seq)
        return home, reader.last_seq()


def _levels_of_the_past(reader: Journal, excerpt: Excerpt) -> Generator[None, None, list[Event]]:
    """The trust levels that rest on events which the excerpt leaves out, such as a script's one unlocking."""
    if not excerpt.left_out:
        return []
    past = HomeTracker(reader.zone(None))
    yield from _take(past, reader.events_at((yield from in_time_order(reader, excerpt.settings))))
    guarded, unsure = array("q"), array("q")
    for key, rows in excerpt.left_out.items():
        device = past.devices.by_key.get(key) or new_device(key)
        level = own_verdict(device, None).level if device.kind == "control" else "free"
        if level == "guarded":
            guarded += rows
        elif level == "confirm" or device.momentary:
            unsure += rows
    if not guarded:  # only what is guarded makes anything stricter than its record shows
        return []
    past = HomeTracker(reader.zone(None))
    rows_to_read = yield from in_time_order(reader, {*excerpt.settings, *with_rows_before(guarded), *unsure})
    yield from _take(past, reader.events_at(rows_to_read))
    return lasting_events(past)


def _catch_up(home: Home, reader: Journal, seq: int) -> Generator[None, None, int]:
    start = seq
    while (last := reader.last_seq()) > seq:
        yield from _take(home, reader.events_after(seq, last))
        seq = last
    return seq - start


def _take(home: HomeTracker, events: Iterable[Event]) -> Iterator[None]:
    events = iter(events)
    while part := list(islice(events, _SLICE)):
        for event in part:
            step_or_skip(home, event)
        if len(part) == _SLICE:
            yield


def _in_time_order(reader: Journal, excerpt: Excerpt, latest: float) -> Iterator[Event]:
    """Events from the future would stop Home's time. They go first, moved back by whole weeks."""
    if excerpt.future:
        log.warning("the journal holds events dated after the present; they are taken as the oldest")
        first, last = excerpt.span
        shift = math.ceil((last - min(first, latest - DAY)) / _WEEK) * _WEEK
        for event in reader.events_at(excerpt.future):
            yield replace(event, time=max(event.time - shift, 0.0), arrival=None)
    yield from reader.events_at(excerpt.rows)
