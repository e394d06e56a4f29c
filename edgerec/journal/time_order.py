"""Lists a journal's rows in time order, one stretch of time after another.

The journal has no index of times, and sorting it whole would take a temporary file as long as the journal.
But its rows are mostly in order, so each stretch of time lies in few slices of the table.
"""

import math
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

import msgspec

SLICE = 1000  # rows
STRETCH = 50  # slices' worth of rows that are sorted at once

_SLICE = """SELECT min(seq), max(seq), min(time), max(time)
    FROM (SELECT seq, time FROM events WHERE seq > ? AND seq <= ? ORDER BY seq LIMIT ?)"""
_STRETCH = """SELECT seq FROM json_each(?) AS slice
    CROSS JOIN events ON seq BETWEEN json_extract(slice.value, '$[0]') AND json_extract(slice.value, '$[1]')
    WHERE (time, seq) >= (?, ?) AND (time, seq) < (?, ?) ORDER BY time, seq"""


def stretches_in_order(query: Callable[..., list[Any]], last_seq: int) -> Iterator[list[int]]:
    """Each stretch's `seq`. Raises `msgspec.ValidationError` for a time that is no number."""
    slices, sample, after = [], [], 0
    while (row := query(_SLICE, after, last_seq, SLICE)[0])[0] is not None:
        slices.append(msgspec.convert(row, tuple[int, int, float, float]))
        sample += query("SELECT time, seq FROM events WHERE seq = ?", row[0])
        after = row[1]
    edges = [(-math.inf, 0), *sorted(sample)[STRETCH::STRETCH], (math.inf, last_seq + 1)]
    for start, stop in pairwise(edges):
        inside = [(first, last) for first, last, low, high in slices if low <= stop[0] and high >= start[0]]
        yield [seq for (seq,) in query(_STRETCH, msgspec.json.encode(inside).decode(), *start, *stop)]
