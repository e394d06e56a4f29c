"""How often the lists would have been right, and how that grew."""

import math
from bisect import bisect_right
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from edgerec.evaluation.figures import MIN_TARGETS
from edgerec.evaluation.scoring import curve_targets, score
from edgerec.evaluation.timeline import Timeline
from edgerec.home.clock import DAY, LocalClock
from edgerec.recommend.model_file import Scorer

OURS = "edgerec"
_POINTS = 16
_PER_POINT = 15  # actions, at least


@dataclass
class Result:
    name: str
    first: float  # the share of actions that were the list's first entry
    top_three: float
    curve: list[float]  # `first`, for each stretch of the history


@dataclass
class Backtest:
    targets: int
    ours: Result
    baselines: list[Result]  # the best first
    days: list[int]  # on which each stretch ends


def backtest(timeline: Timeline, model: Scorer) -> Backtest | str:
    """The figures are those of `evaluate`. A text says why there are none."""
    times = [target.time for target in timeline.targets]
    if len(times) < MIN_TARGETS:
        return f"A test needs {MIN_TARGETS} actions by people, and this history has {len(times)} so far."
    unseen = bisect_right(times, model.info.trained_until or -math.inf)
    if unseen == len(times):
        return "This model was trained on the whole of this history, so no action is left to test it on."
    start = max(timeline.test_start, unseen)
    earlier, tested = curve_targets(unseen, start), len(times) - start
    scored = [*earlier, *range(start, len(times))]
    edges = _stretches(len(scored))
    results = []
    for name, scores in score(timeline, {OURS: model}, start, earlier=earlier).items():
        ranks = np.array(scores.ranks)
        curve = [float(np.mean(ranks[since:stop] == 1)) for since, stop in pairwise(edges)]
        first, top_three = (float(np.mean(ranks[-tested:] <= k)) for k in (1, 3))
        results.append(Result(name, first, top_three, curve))
    clock = LocalClock(timeline.history.zone)
    first_day = clock.local(times[0]) // DAY
    days = [int(clock.local(times[scored[stop - 1]]) // DAY - first_day) + 1 for stop in edges[1:]]
    return Backtest(tested, results[0], sorted(results[1:], key=lambda result: -result.first), days)


def _stretches(count: int) -> list[int]:
    """Short ones at the start, where most is learnt."""
    edges = [0]
    for point in range(1, _POINTS):
        edge = round(count * (point / _POINTS) ** 2)
        if edges[-1] + _PER_POINT <= edge <= count - _PER_POINT:
            edges.append(edge)
    return [*edges, count]
