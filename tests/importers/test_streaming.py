"""Long histories are read in parts. With tiny parts, short ones take the same paths."""

import os
import random
import threading
import tracemalloc
from collections import Counter
from datetime import UTC, datetime, timedelta
from operator import attrgetter

import msgspec
import pytest

from edgerec.errors import HistoryError
from edgerec.importers import csv_table, event_jsonl, ordering, repeated_ids, spool, text_file
from edgerec.importers.history import load_history, stream_history
from edgerec.journal import time_order
from edgerec.journal.store import Journal
from edgerec.simulation.simulate import simulate_home
from firmware_bridge.event import Event
from tests.support.helpers import write_csv

TINY = {
    spool: {"MOST_UNPACKED": 20, "MOST_IN_MEMORY": 500},
    ordering: {"SORTED_AT_ONCE": 70, "_BATCH": 9},
    repeated_ids: {"IDS_AT_ONCE": 100, "FEW_IDS": 10},
    csv_table: {"_CHUNK": 4, "_REMEMBERED": 3},
    event_jsonl: {"_PART": 4},
    text_file: {"BLOCK": 37},
    time_order: {"SLICE": 7, "STRETCH": 3},
}
ORDERS = {
    "oldest first": lambda events, rng: sorted(events, key=attrgetter("time")),
    "shuffled": lambda events, rng: rng.sample(events, len(events)),
    "two periods": lambda events, rng: sorted(events, key=lambda e: (e.time < 1.8e9 + 100, e.time)),
}


@pytest.fixture(autouse=True)
def tiny_parts(monkeypatch):
    for module, sizes in TINY.items():
        for name, size in sizes.items():
            monkeypatch.setattr(module, name, size)


def write_jsonl(path, events):
    path.write_bytes(msgspec.json.Encoder().encode_lines(events))
    return path


def jumble(order):
    """Many events share a time, and many an id."""
    rng = random.Random(0)
    ids = [None, *(f"e{n}" for n in range(400))]
    events = [Event(1.8e9 + rng.randrange(200), f"d{n}", "on", id=rng.choice(ids)) for n in range(600)]
    return ORDERS[order](events, rng)


@pytest.mark.parametrize("write", [write_csv, write_jsonl])
@pytest.mark.parametrize("order", ORDERS)
def test_a_file_in_any_order_is_sorted_and_each_id_is_kept_once(tmp_path, write, order):
    events, first = jumble(order), {}
    for event in sorted(events, key=attrgetter("time")):
        first.setdefault(event.id or event.device, event)
    history = stream_history(write(tmp_path / "home", events), UTC).spooled()
    assert list(history.events) == list(history.events) == list(first.values())
    assert history.events[-1] == list(first.values())[-1]
    assert history.skipped == Counter(duplicate=len(events) - len(first))


@pytest.mark.parametrize("order", ORDERS)
def test_a_journal_in_any_order_is_read_by_time_and_then_by_arrival(tmp_path, order):
    events = [msgspec.structs.replace(event, id=None) for event in jumble(order)]
    with Journal(tmp_path, create=True) as journal:
        journal.append(events, {})
    assert list(stream_history(tmp_path).spooled().events) == sorted(events, key=attrgetter("time"))


def test_a_spool_keeps_every_field():
    home = simulate_home(0, 2)
    events = [*home.events, *home.records, Event(1.0, "light.a", "on", details={"rgb_color": [1, 2, 3]})]
    assert any(event.about for event in events)
    assert list(spool.EventSpool(events)) == events


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_rows_in_other_parts_settle_the_repeated_hour_and_the_order_of_dates(tmp_path, order, end):
    start = datetime(2026, 10, 1, tzinfo=UTC)
    moments = [start + timedelta(minutes=25 * n) for n in range(2000)]
    zone = load_history(write_csv(tmp_path / "empty", []), "Europe/Berlin").zone
    rows = [f"{moment.astimezone(zone):%m/%d/%Y %H:%M},a,on" for moment in moments][::order]
    (path := tmp_path / "home.csv").write_bytes(end.join(["time,device,state", *rows]).encode())
    assert [event.time for event in stream_history(path, zone).events] == [m.timestamp() for m in moments]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (b"1,a,,", "state is empty"),
        (b"soon,a,on,", "time 'soon'"),
        (b"1,\xfc,on,", "not UTF-8"),
        (b"1,a,on," + b"x" * 999, "id"),
    ],
)
def test_a_bad_row_in_a_later_part_is_found_before_any_event_is_taken(tmp_path, row, cause):
    (path := tmp_path / "home.csv").write_bytes(b"time,device,state,id\n" + b"1,a,on,\n" * 50 + row)
    with pytest.raises(HistoryError, match=f"line 52: .*{cause}"):
        stream_history(path)


def test_a_pipe_is_read_like_a_file(tmp_path):
    path = write_csv(tmp_path / "home.csv", jumble("shuffled"))
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[path.read_bytes()], daemon=True).start()
    assert list(stream_history(pipe, UTC).events) == load_history(path, UTC).events


def test_an_endless_line_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(text_file, "BLOCK", 1 << 20)
    (path := tmp_path / "home.csv").write_text("time,device,state\n1,a,on\n")
    os.truncate(path, 2 << 30)
    with pytest.raises(HistoryError, match="line 3: over the limit of 64 MiB"):
        stream_history(path)


def test_memory_does_not_grow_with_the_file(tmp_path, monkeypatch):
    monkeypatch.undo()
    monkeypatch.setattr(spool, "MOST_UNPACKED", 500)
    monkeypatch.setattr(spool, "MOST_IN_MEMORY", 500)
    monkeypatch.setattr(text_file, "BLOCK", 1 << 14)
    peaks = []
    for count in (10_000, 30_000):
        path = write_csv(tmp_path / "home.csv", [Event(1.8e9 + n, "a", "on") for n in range(count)])
        tracemalloc.start()
        assert sum(1 for _ in stream_history(path, UTC).spooled().events) == count
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] - peaks[0] < 20_000 * 40  # an event takes 200 bytes
