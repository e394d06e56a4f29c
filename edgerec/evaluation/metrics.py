"""Figures from ranks and probabilities."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

RESAMPLES = 1000  # of the bootstrap
_AT_ONCE = 100  # of them, which bounds memory
BINS = 10  # of the calibration


def _per_target(ranks: ArrayLike) -> dict[str, NDArray[Any]]:
    ranks = np.asarray(ranks)
    return {**{f"hr@{k}": ranks <= k for k in (1, 3, 5)}, "map@5": (ranks <= 5) / ranks}


def mean(values: NDArray[Any]) -> float | None:
    return round(float(values.mean()), 4) if len(values) else None


def hit_rates(ranks: ArrayLike) -> dict[str, float | None]:
    return {name: mean(values) for name, values in _per_target(ranks).items()}


def intervals(ranks: ArrayLike) -> dict[str, list[float]]:
    """95% bootstrap intervals. Neighbouring actions are alike, so runs of them are drawn together."""
    found = {}
    for name, values in _per_target(ranks).items():
        starts = np.arange(0, len(values), round(len(values) ** (1 / 3)))
        sums, sizes = np.add.reduceat(values.astype(float), starts), np.diff(starts, append=len(values))
        rng, means = np.random.default_rng(0), []
        for _ in range(RESAMPLES // _AT_ONCE):
            drawn = rng.integers(len(starts), size=(_AT_ONCE, len(starts)))
            means.append(sums[drawn].sum(1) / sizes[drawn].sum(1))
        found[name] = np.quantile(means, (0.025, 0.975)).round(4).tolist()
    return found


def calibration(
    probabilities: Sequence[float], hits: NDArray[np.bool_]
) -> tuple[float, list[dict[str, Any]]]:
    """The expected calibration error of the first entry over ten equal bins, and those bins."""
    stated = np.asarray(probabilities)
    places = np.minimum(stated * BINS, BINS - 1).astype(int)
    error = np.abs(np.bincount(places, stated - hits)).sum() / len(stated)
    bins = [
        {"probability": mean(stated[inside]), "hr@1": mean(hits[inside]), "targets": int(inside.sum())}
        for inside in (places == place for place in np.unique(places))
    ]
    return round(float(error), 4), bins
