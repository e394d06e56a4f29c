"""How often the lists would have been right, how that grew, and what to make of it."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from edgerec.evaluation.effort import Effort
from edgerec.evaluation.scoring import score
from edgerec.evaluation.timeline import Timeline
from edgerec.home.clock import DAY, LocalClock
from edgerec.recommend.model_file import Scorer
from edgerec.report import words

_OURS = "edgerec"
_POINTS = 16  # of the learning curve
_PER_POINT = 15  # actions, at least
_MIN_TESTED = 30  # actions; a share of fewer is uncertain by 20 points and more
_TESTED_PART = 5  # one action in this many is tested
_CLEAR = 1.28  # standard errors by which edgerec must lead: chance does that once in ten times


@dataclass
class HitRates:
    """How edgerec, or one simple rule, did."""

    name: str
    first: float  # the share of actions that were the list's first entry
    top_three: float
    curve: list[float]  # `first`, for each stretch of the history


@dataclass
class Accuracy:
    """The figures of `edgerec evaluate`, and a sentence that says what they mean."""

    verdict: str
    targets: int
    ours: HitRates
    simple_rules: list[HitRates]  # the best first
    days: list[int]  # on which each stretch ends


def accuracy(timeline: Timeline, model: Scorer) -> Accuracy | str:
    """If it is too early for figures, a sentence that says so and what to do next."""
    effort = Effort(timeline)
    times = effort.times
    if len(times) - timeline.test_start < _MIN_TESTED:
        return _too_early(times.tolist())
    unseen = int(times.searchsorted(model.info.trained_until or -math.inf, "right"))
    if len(times) - unseen < _MIN_TESTED:
        return (
            "It is too early to tell, since edgerec was trained on nearly all of this history: "
            f"look again after {words.counted(_MIN_TESTED + unseen - len(times), 'more action')}."
        )
    start = effort.recent(max(timeline.test_start, unseen))
    (earlier, skimmed), tested = effort.lead_up(unseen, start), len(times) - start
    scored = [*earlier, *range(start, len(times))]
    edges = _stretches(len(scored))
    results, was_first = [], {}
    for name, scores in score(timeline, {_OURS: model}, start, earlier=earlier, skimmed=skimmed).items():
        ranks = np.array(scores.ranks)
        curve = [float(np.mean(ranks[since:stop] == 1)) for since, stop in pairwise(edges)]
        first, top_three = (float(np.mean(ranks[-tested:] <= k)) for k in (1, 3))
        results.append(HitRates(name, first, top_three, curve))
        was_first[name] = (ranks[-tested:] == 1).astype(int)
    clock = LocalClock(timeline.history.zone)
    first_day = clock.local(times.item(0)) // DAY
    days = [int(clock.local(times.item(scored[stop - 1])) // DAY - first_day) + 1 for stop in edges[1:]]
    ours, rules = results[0], sorted(results[1:], key=lambda result: -result.first)
    lead = was_first[_OURS] - was_first[rules[0].name]
    better = lead.sum() > _CLEAR * math.sqrt(np.abs(lead).sum())  # a sign test
    caveat = "" if better else " so far, allowing for chance" if lead.sum() > 0 else " so far"
    verdict = (
        f"edgerec does {'better' if better else 'no better'} than the simple rules{caveat}: "
        f"its first suggestion was right {ours.first:.0%} of the time, "
        f"and the best rule's {rules[0].first:.0%}."
    )
    return Accuracy(verdict, tested, ours, rules, days)


def _too_early(times: list[float]) -> str:
    if not times:
        return (
            "It is too early to tell, since nobody worked a device in this history: "
            "the Devices page, or the command edgerec inspect, shows what was understood."
        )
    per_day = len(times) / max((times[-1] - times[0]) / DAY, 1)
    days = max(1, math.ceil((_MIN_TESTED * _TESTED_PART - len(times)) / per_day))
    wait = words.counted(days, "day") if days < 14 else words.counted(round(days / 7), "week")
    return (
        f"It is too early to tell from {words.counted(len(times), 'action')}: "
        f"keep edgerec running and look again in about {wait}, or import a longer history."
    )


def _stretches(count: int) -> list[int]:
    """Short ones at the start, where most is learnt."""
    edges = [0]
    for point in range(1, _POINTS):
        edge = round(count * (point / _POINTS) ** 2)
        if edges[-1] + _PER_POINT <= edge <= count - _PER_POINT:
            edges.append(edge)
    return [*edges, count]
