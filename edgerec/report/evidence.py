"""The measures by which a pattern is told from chance. All are logarithms of likelihood ratios."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray


def split_gain(hits: ArrayLike, runs: ArrayLike, all_hits: int, all_runs: int) -> NDArray[np.float64]:
    """How much better runs are explained when they are split into these and the rest.

    It is 0 where these have the lower share of hits.
    """
    inside, total = np.asarray(hits, float), np.asarray(runs, float)
    gain = _fit(inside, total) + _fit(all_hits - inside, all_runs - total) - _fit(all_hits, all_runs)
    return np.where(inside * all_runs > total * all_hits, gain, 0.0)


def above_chance(hits: int, runs: int, chance: float) -> float:
    """The evidence that hits are more common than `chance`, the share that luck would give."""
    if hits <= chance * runs:
        return 0.0
    return float(_fit(hits, runs)) - hits * math.log(chance) - (runs - hits) * math.log(1 - chance)


def _fit(hits: ArrayLike, runs: ArrayLike) -> NDArray[np.float64]:
    """The log-likelihood of hits and misses at their own share."""
    return _x_log_x(hits) + _x_log_x(np.subtract(runs, hits)) - _x_log_x(runs)


def _x_log_x(count: ArrayLike) -> NDArray[np.float64]:
    return np.asarray(np.multiply(count, np.log(np.maximum(count, 1))))
