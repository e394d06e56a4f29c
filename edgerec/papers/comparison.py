"""Whether a model is behind the best by more than the choice of targets would explain."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from edgerec.papers.protocol import Scored

LEVEL = 0.95


def paired_difference(
    runs: Sequence[Scored], best: Sequence[Scored], metric: str
) -> tuple[float, tuple[float, float] | None]:
    """The mean over seeds of `runs` minus `best`, and its interval. Both have one run for each seed.

    The two are compared target by target. Targets of one group are not independent, and a target comes back
    with every seed, so the standard error is taken over groups (the cluster-robust estimate).
    With one group there is no interval.
    """
    differences = [a.metrics[metric] - b.metrics[metric] for a, b in zip(runs, best, strict=True)]
    mean = float(np.mean([one.mean() for one in differences]))
    deviations = np.concatenate([(one - mean) / (len(one) * len(runs)) for one in differences])
    _, group = np.unique(np.concatenate([run.groups for run in runs]), return_inverse=True)
    totals = np.bincount(group, deviations)
    if len(totals) < 2:
        return mean, None
    error = float(np.sqrt(np.square(totals).sum() * len(totals) / (len(totals) - 1)))
    margin = NormalDist().inv_cdf((1 + LEVEL) / 2) * error
    return mean, (mean - margin, mean + margin)
