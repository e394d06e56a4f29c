"""Finds the sets of actions that people usually take within a few minutes of each other."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from operator import attrgetter
from typing import NamedTuple

from edgerec.home.clock import DAY
from edgerec.home.devices.device import State
from edgerec.home.patterns.change_log import Entry
from edgerec.home.patterns.days import MINUTE, quantile
from edgerec.home.patterns.past import Past

TOGETHER = 4 * MINUTE  # the furthest that a step is from the one that a routine is found by
MAX_ROUTINES, MAX_STEPS = 64, 12
# The others were chosen on simulated homes, by the presses saved and the share of offers followed.
_LEAST_RUNS, _LEAST_DAYS = 4, 3
_LATEST_RUNS = 24  # that are looked at
_OFTEN = 0.4  # the share of all runs that a step is part of
_USUALLY = 0.7  # the share of the runs in which it was possible
_BRIEF = 90.0  # seconds. A light that is on for less was only passed by, and is no step
_DROPPED = 14 * DAY  # without a run


class StepSet(NamedTuple):
    """Actions that go together, in their usual order, and the occasions on which they did."""

    steps: list[State]
    runs: list[list[Entry]]  # the steps that were taken each time, in time order


def find_step_sets(past: Past) -> list[StepSet]:
    """Those that save most presses come first."""
    actions = sorted(_lasting_actions(past), key=attrgetter("time"))
    times = [action.time for action in actions]
    times_of: dict[State, list[float]] = defaultdict(list)
    for action in actions:
        if not (seen := times_of[action.state]) or action.time - seen[-1] > 2 * TOGETHER:
            seen.append(action.time)

    found = []
    for taken in times_of.values():
        for occasions in _groups_of_occasions(past, taken):
            around = [
                actions[bisect_left(times, t - TOGETHER) : bisect_right(times, t + TOGETHER)]
                for t in occasions
            ]
            if step_set := _step_set(past, occasions, around):
                found.append(step_set)
    found.sort(key=lambda step_set: -sum(len(run) - 1 for run in step_set.runs))
    chosen: list[StepSet] = []
    for step_set in found:
        if len(chosen) < MAX_ROUTINES and not any(_repeats(step_set, other) for other in chosen):
            chosen.append(step_set)
    return chosen


def _lasting_actions(past: Past) -> Iterator[Entry]:
    """People's actions, but for those that were undone at once, and the undoing."""
    for (device, _), track in past.log.tracks.items():
        times, actors, indices = track.times, track.actors, past.days.past(track.times)
        for i in indices if device.kind == "control" else ():
            undone = i + 1 < indices.stop and times[i + 1] - times[i] < _BRIEF
            undoes = i > indices.start and actors[i - 1] is not None and times[i] - times[i - 1] < _BRIEF
            if actors[i] is not None and (device.momentary or not (undone or undoes)):
                yield Entry(times[i], track.states[i], actors[i])


def _groups_of_occasions(past: Past, times: list[float]) -> Iterator[list[float]]:
    """All the times of one action, and then those at each time of day, where it may have other company."""
    days = past.days
    if len(times) >= _LEAST_RUNS:
        yield times[-_LATEST_RUNS:]
        for offsets in days.usual_times(times, days.all, _LEAST_RUNS):
            if len(offsets) < 0.8 * len(times):
                yield [days.starts[day] + offsets[day] for day in sorted(offsets)][-_LATEST_RUNS:]


def _step_set(past: Past, occasions: list[float], around: list[list[Entry]]) -> StepSet | None:
    """`around` holds the actions near each occasion."""
    firsts = [{entry.state: entry for entry in reversed(entries)} for entries in around]
    counts = Counter(state for first in firsts for state in first)
    pairs, delays = list(zip(occasions, firsts, strict=True)), {}
    for state, count in counts.most_common(MAX_STEPS):
        if count < max(_LEAST_RUNS, _OFTEN * len(occasions)):
            break
        track = past.log.track(state)
        skipped = sum(state not in first and track.allowed(state, time) for time, first in pairs)
        lately = any(state in first or not track.allowed(state, time) for time, first in pairs[-_LEAST_RUNS:])
        if lately and count >= _USUALLY * (count + skipped):
            delays[state] = quantile(
                (first[state].time - time for time, first in pairs if state in first), 0.5
            )
    in_order = sorted(delays, key=delays.__getitem__)
    # One press cannot switch a device both on and off, so only its first step stays.
    first_of_track = {past.log.track(state): state for state in reversed(in_order)}
    steps = [state for state in in_order if state in first_of_track.values()]
    if len(steps) < 2:
        return None
    runs = [sorted((first[s] for s in steps if s in first), key=attrgetter("time")) for first in firsts]
    runs = [run for run in runs if len(run) >= max(2, len(steps) / 2)]
    days = {past.days.number_of(run[0].time) for run in runs}
    if len(runs) < _LEAST_RUNS or len(days) < _LEAST_DAYS or runs[-1][0].time < past.days.today - _DROPPED:
        return None
    return StepSet(steps, runs)


def _repeats(candidate: StepSet, chosen: StepSet) -> bool:
    """Whether it is a part of the chosen one, or much the same steps on much the same occasions."""
    shared = sum(step in chosen.steps for step in candidate.steps)
    if shared * 2 < len(candidate.steps):
        return False
    theirs = {entry for run in chosen.runs for entry in run}
    same_runs = sum(not theirs.isdisjoint(run) for run in candidate.runs)
    compared = (
        len(candidate.runs)
        if shared * 2 > len(candidate.steps)
        else max(len(candidate.runs), len(chosen.runs))
    )
    return shared == len(candidate.steps) or same_runs * 2 > compared
