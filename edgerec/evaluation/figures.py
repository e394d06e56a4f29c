"""The whole evaluation of one history, as a JSON document."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgerec.errors import TooLittleHistory
from edgerec.evaluation.assistance import Assistance
from edgerec.evaluation.effort import Effort
from edgerec.evaluation.metrics import calibration, hit_rates, intervals, mean
from edgerec.evaluation.scoring import Scores, Watch, score
from edgerec.evaluation.timeline import Timeline
from edgerec.home.change import LEAD
from edgerec.home.clock import DAY, LocalClock
from edgerec.recommend.model_file import Scorer

MIN_TARGETS = 10

Document = dict[str, Any]


def evaluate(timeline: Timeline, models: Mapping[str, Scorer]) -> Document:
    """All are scored on the same targets: the last 20%, less any that one of the models was trained on."""
    timeline.require(MIN_TARGETS, "an evaluation")
    targets, effort = timeline.targets, Effort(timeline)
    times = effort.times
    unseen = {
        name: int(times.searchsorted(model.info.trained_until or -math.inf, "right"))
        for name, model in models.items()
    }
    for name, first in unseen.items():
        if first == len(targets):
            raise TooLittleHistory(
                f"{timeline.history.name} has no action later than the data that {name} was trained on"
            )
    first = max([timeline.test_start, *unseen.values()])
    minutes, (earlier, skimmed) = timeline.minutes(first, len(targets)), effort.lead_up(0, first)
    if len(minutes) > effort.most_minutes:
        minutes = np.random.default_rng(0).choice(minutes, effort.most_minutes, replace=False)
    # What is skimmed must not lie in the period of any figure.
    assistance = Assistance(
        timeline, times.item(effort.recent(first if skimmed[1] else timeline.test_start)) - LEAD
    )
    watch = Watch(assistance.moments(), assistance.look)
    by_name = score(
        timeline, models, first, minutes.tolist(), earlier, by_viewer=True, skimmed=skimmed, watch=watch
    )

    scored = np.concatenate((np.array(earlier, int), np.arange(first, len(targets))))
    tested, clock = slice(len(earlier), None), LocalClock(timeline.history.zone)
    days = np.fromiter((clock.local(times.item(index)) // DAY for index in scored), int)
    days -= int(clock.local(times.item(0)) // DAY) - 1
    masks = np.fromiter(((t.after_quiet, not t.undoes) for t in targets.starting_at(first)), (bool, 2))
    results = []
    for name, scores in by_name.items():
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
                "slices": _slices(ranks[tested], masks),
                "by_person": _by_viewer({v.person: r for v, r in scores.viewer_ranks.items() if v.person}),
                "by_room": _by_viewer({v.area: r for v, r in scores.viewer_ranks.items() if v.area}),
                "confident": threshold and _confident(scores, tested, threshold),
                "learning_curve": _by_day(ranks[fair], days[fair]),
            }
        )
    return {"targets": len(targets) - first, "results": results, **assistance.figures()}


def _slices(ranks: NDArray[np.int_], masks: NDArray[np.bool_]) -> Document:
    named = zip(("after_quiet", "not_undo"), masks.T, strict=True)
    return {name: {"targets": int(mask.sum()), **hit_rates(ranks[mask])} for name, mask in named}


def _by_viewer(ranks_of: Mapping[str, bytearray]) -> Document | None:
    """The hit rates of the viewers' own lists, together and for each. None if there is no such viewer."""

    def figures(pairs: bytearray) -> Document:
        own, household = np.array(pairs).reshape(-1, 2).T
        return {"targets": len(own), **hit_rates(own), "household_hr@1": mean(household == 1)}

    if not ranks_of:
        return None
    each = {name: figures(ranks_of[name]) for name in sorted(ranks_of)}
    return {**figures(bytearray().join(ranks_of.values())), "each": each}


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
