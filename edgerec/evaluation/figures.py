"""The whole evaluation of one history, as a JSON document."""

import math
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgerec.errors import TooLittleHistory
from edgerec.evaluation.assistance import assistance
from edgerec.evaluation.metrics import calibration, hit_rates, intervals, mean
from edgerec.evaluation.scoring import Scores, curve_targets, score
from edgerec.evaluation.timeline import Target, Timeline
from edgerec.home.clock import DAY, LocalClock
from edgerec.recommend.model_file import Scorer

MIN_TARGETS = 10
MAX_MINUTES = 30_000  # minutes whose lists are checked for confident entries; more are sampled

Document = dict[str, Any]


def evaluate(timeline: Timeline, models: Mapping[str, Scorer]) -> Document:
    """All are scored on the same targets: the last 20%, less any that one of the models was trained on."""
    timeline.require(MIN_TARGETS, "an evaluation")
    targets = timeline.targets
    times = [target.time for target in targets]
    unseen = {
        name: bisect_right(times, model.info.trained_until or -math.inf) for name, model in models.items()
    }
    for name, first in unseen.items():
        if first == len(targets):
            raise TooLittleHistory(
                f"{timeline.history.name} has no action later than the data that {name} was trained on"
            )
    first = max([timeline.test_start, *unseen.values()])
    clock = LocalClock(timeline.history.zone)
    days = np.array([clock.local(time) // DAY for time in times], int)
    days -= days[0] - 1

    minutes, earlier = timeline.minutes(first, len(targets)), curve_targets(0, first)
    if len(minutes) > MAX_MINUTES:
        minutes = np.random.default_rng(0).choice(minutes, MAX_MINUTES, replace=False)
    scored, tested = np.array([*earlier, *range(first, len(targets))]), slice(len(earlier), None)

    results = []
    for name, scores in score(timeline, models, first, minutes.tolist(), earlier, by_viewer=True).items():
        ranks, fair = np.array(scores.ranks), scored >= unseen.get(name, 0)
        error, bins = calibration(scores.top_probabilities[tested], ranks[tested] == 1)
        threshold = models[name].info.confident_at if name in models else None
        results.append(
            {
                "model": name,
                **hit_rates(ranks[tested]),
                "intervals": intervals(ranks[tested]),
                "ece": error,
                "calibration": bins,
                "slices": _slices(ranks[tested], targets[first:]),
                "by_person": _by_viewer({v.person: r for v, r in scores.viewer_ranks.items() if v.person}),
                "by_room": _by_viewer({v.area: r for v, r in scores.viewer_ranks.items() if v.area}),
                "confident": threshold and _confident(scores, tested, threshold),
                "learning_curve": _by_day(ranks[fair], days[scored[fair]]),
            }
        )
    return {"targets": len(targets) - first, "results": results, **assistance(timeline)}


def _slices(ranks: NDArray[np.int_], targets: Sequence[Target]) -> Document:
    masks = {"after_quiet": [t.after_quiet for t in targets], "not_undo": [not t.undoes for t in targets]}
    return {name: {"targets": sum(mask), **hit_rates(ranks[mask])} for name, mask in masks.items()}


def _by_viewer(ranks_of: Mapping[str, list[tuple[int, int]]]) -> Document | None:
    """The hit rates of the viewers' own lists, together and for each. None if there is no such viewer."""

    def figures(pairs: list[tuple[int, int]]) -> Document:
        own, household = np.array(pairs).T
        return {"targets": len(pairs), **hit_rates(own), "household_hr@1": mean(household == 1)}

    if not ranks_of:
        return None
    each = {name: figures(ranks_of[name]) for name in sorted(ranks_of)}
    return {**figures([pair for pairs in ranks_of.values() for pair in pairs]), "each": each}


def _confident(scores: Scores, tested: slice, threshold: float) -> Document:
    strength, followed = scores.appearances
    shown = followed[strength >= threshold]
    coverage = mean(np.array(scores.strengths[tested]) >= threshold)
    return {"appearances": len(shown), "precision": mean(shown), "coverage": coverage}


def _by_day(ranks: NDArray[np.int_], days: NDArray[np.int_]) -> list[Document]:
    counts, hits = np.bincount(days), np.bincount(days, ranks == 1)
    return [
        {"day": day, "targets": int(counts[day]), "hr@1": round(float(hits[day] / counts[day]), 4)}
        for day in counts.nonzero()[0].tolist()
    ]
