"""Chooses the part of a journal that a rebuild reads, so that its time does not grow with the years.

A habit's counts halve in three weeks, so the distant past hardly shows in them. What must survive at any age
is read all the same: records, answers, owners' choices, and the last occasions of each rare action.
"""

from __future__ import annotations

import math
from array import array
from collections import Counter, defaultdict, deque
from collections.abc import Generator, Iterable
from dataclasses import dataclass, field

import msgspec
import numpy as np

from edgerec.home.clock import DAY
from edgerec.journal.store import SETTINGS, Journal
from firmware_bridge.numbers import as_number

# Every event is read for a year or `MOST_EVENTS`, whichever is less, but for no less than the two minimums.
MOST_EVENTS, MOST_DAYS = 100_000, 365
LEAST_EVENTS, LEAST_DAYS = 5_000, 14
CONTROL_DAYS = 56  # for so long, controls' events are read in any case: more than two half-lives
OCCASIONS = 8  # of each action, at any age: enough for a reason such as "7 of 8 times"
_OLD_OCCASIONS = 2000  # in all, the latest first
_BEFORE = 3  # rows before a report: its cue, and its call or automation
_NAMES = 50_000  # of actions that are counted
_SAMPLES = 4000  # rows from which the journal's times are estimated
_SLICE = 2000  # rows scanned at a time; Python keeps much of the memory that more would take

_NAMED_SENSOR = "(device GLOB 'sensor.*' OR device GLOB 'binary_sensor.*')"
_NOT_A_SENSOR = f"(kind IS NOT 'sensor' OR device GLOB 'person.*') AND NOT {_NAMED_SENSOR}"
_IN_SLICE = "FROM events WHERE seq > ?1 AND seq <= ?2"

Place = tuple[float, int]  # an event's time and `seq`


@dataclass
class Excerpt:
    """Rows of the journal, by their `seq`."""

    rows: array[int]  # to be read, in time order
    future: array[int]  # likewise, but dated after the present
    span: tuple[float, float]  # the times of the first and the last of all those
    settings: list[int]  # the records, answers and choices among them
    left_out: dict[str, array[int]] = field(default_factory=dict)  # each control's rows from before it


def choose_excerpt(journal: Journal, last_seq: int, latest: float) -> Generator[None, None, Excerpt]:
    """Scans the rows up to `last_seq`, and yields between slices. No event can be later than `latest`."""
    whole_from, controls_from = _horizons(journal, last_seq, latest)
    times, seqs, older = array("d"), array("q"), _OlderRows(controls_from)
    for start in range(0, last_seq, _SLICE):
        limits = start, min(start + _SLICE, last_seq)
        recent = journal.places(f"SELECT time, seq {_IN_SLICE} AND time >= ?3", *limits, whole_from)
        _append(recent, times, seqs)
        if whole_from > -math.inf:
            older.scan(journal, limits, whole_from)
        yield
    settings = journal.places(f"SELECT time, seq FROM events WHERE {SETTINGS} AND seq <= ?", last_seq)
    wanted = sorted(seq for seq in {*older.chosen(), *(seq for _, seq in settings)} if seq <= last_seq)
    for start in range(0, len(wanted), _SLICE):
        _append(
            [place for place in _places(journal, wanted[start : start + _SLICE]) if place[0] < whole_from],
            times,
            seqs,
        )
        yield
    order = np.lexsort((seqs, times))
    ordered = array("q", np.array(seqs)[order].tobytes())
    split = np.count_nonzero(np.array(times) <= latest)
    span = (times[order[0]], times[order[-1]]) if len(order) else (0.0, 0.0)
    return Excerpt(
        ordered[:split], ordered[split:], span, [seq for _, seq in settings], dict(older.by_device)
    )


def in_time_order(journal: Journal, seqs: Iterable[int]) -> Generator[None, None, list[int]]:
    """Yields between slices."""
    wanted, places = sorted(seqs), []
    for start in range(0, len(wanted), _SLICE):
        places += _places(journal, wanted[start : start + _SLICE])
        yield
    return [seq for _, seq in sorted(places)]


def with_rows_before(seqs: Iterable[int]) -> set[int]:
    """These rows, and those that may have set each off."""
    return {near for seq in seqs for near in range(seq - _BEFORE, seq + 1)}


class _OlderRows:
    """Of what lies before the whole part, picks the controls' last weeks and each action's last times."""

    def __init__(self, controls_from: float) -> None:
        self._controls_from = controls_from
        self.by_device: dict[str, array[int]] = defaultdict(lambda: array("q"))
        self._needed: dict[object, int] = {}  # the latest row for each purpose
        self._weeks: list[int] = []
        self._old_reports = array("q")
        self._counts: Counter[object] = Counter()  # each action's occasions that are read anyway
        # For each action: the time and row of its last occasions, and the device's row before each.
        self._occasions: dict[object, deque[tuple[float, int, int]]] = defaultdict(
            lambda: deque(maxlen=OCCASIONS)
        )
        self._last: dict[str, Place] = {}
        self._hottest: dict[str, float] = {}

    def scan(self, journal: Journal, limits: tuple[int, int], whole_from: float) -> None:
        reports = f"{_IN_SLICE} AND {_NOT_A_SENSOR} AND about IS NULL AND feedback IS NULL"
        for seq, time, device, state, level, no_change in journal.query(
            f"SELECT seq, time, device, state, property, command OR seed {reports}", *limits
        ):
            # Levels count by the ten, or every position of a slider would be a rare action.
            name = device, level, (as_number(state) or 0) // 10 if level and level != "temperature" else state
            if time >= self._controls_from:
                if name in self._counts or len(self._counts) < _NAMES:
                    self._counts[name] += not no_change
                if time < whole_from:
                    self._weeks.append(seq)
            else:
                self._note_old(
                    name, (time, seq), device, as_number(state) if level == "temperature" else None, no_change
                )
        # In edgerec's own events, a kind, label or area may have been stated only once.
        stated = f"route IS NULL AND coalesce(kind, label, area) IS NOT NULL AND NOT {_NAMED_SENSOR}"
        for *purpose, seq in journal.query(
            f"SELECT device, kind, label, area, max(seq) {_IN_SLICE} AND time < ?3 AND {stated} "
            "GROUP BY 1, 2, 3, 4",
            *limits,
            whole_from,
        ):
            if len(self._needed) < _NAMES:
                self._needed[tuple(purpose)] = seq

    def _note_old(
        self, name: object, place: Place, device: str, degrees: float | None, no_change: bool
    ) -> None:
        time, seq = place
        self.by_device[device].append(seq)
        if not no_change:
            self._old_reports.append(seq)
        before = self._last.get(device, place)
        self._last[device] = max(before, place)
        if not no_change and (name in self._occasions or len(self._occasions) < _NAMES):
            self._occasions[name].append((time, seq, before[1]))
        if degrees is not None and degrees > self._hottest.get(
            device, 0.0
        ):  # it decides a thermostat's level
            self._hottest[device], self._needed[device] = degrees, seq

    def chosen(self) -> set[int]:
        rare = [
            occasion
            for name, occasions in self._occasions.items()
            for occasion in list(occasions)[::-1][: max(OCCASIONS - self._counts[name], 0)]
        ]
        rare = (
            sorted(rare, reverse=True)[:_OLD_OCCASIONS]
            + [occasions[-1] for name, occasions in self._occasions.items() if not self._counts[name]][
                :_OLD_OCCASIONS
            ]
        )
        reports = {*self._weeks, *(seq for _, seq in self._last.values())}
        reports.update(seq for _, *both in rare for seq in both)
        # Another control's report that happens to lie near would come without its own cause.
        around = with_rows_before(reports)
        around.difference_update(self._old_reports)
        return {*reports, *around, *self._needed.values()}


def _horizons(journal: Journal, last_seq: int, latest: float) -> tuple[float, float]:
    """From when on every event is read, and from when every control's."""
    stride = max(last_seq // _SAMPLES, 1)
    sampled = _places(journal, range(last_seq, 0, -stride))
    times = sorted((time for time, _ in sampled if time <= latest), reverse=True)

    def back_by(events: int) -> float:
        return times[events // stride] if events // stride < len(times) else -math.inf

    if back_by(LEAST_EVENTS) == -math.inf:
        return -math.inf, -math.inf
    whole_from = max(back_by(MOST_EVENTS), times[0] - MOST_DAYS * DAY)
    whole_from = min(whole_from, back_by(LEAST_EVENTS), times[0] - LEAST_DAYS * DAY)
    return whole_from, min(whole_from, times[0] - CONTROL_DAYS * DAY)


def _append(places: list[Place], times: array[float], seqs: array[int]) -> None:
    times.extend(time for time, _ in places)
    seqs.extend(seq for _, seq in places)


def _places(journal: Journal, seqs: Iterable[int]) -> list[Place]:
    query = "SELECT time, seq FROM events WHERE seq IN (SELECT value FROM json_each(?))"
    return journal.places(query, msgspec.json.encode(list(seqs)).decode())
