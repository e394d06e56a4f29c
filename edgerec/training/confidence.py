"""Chooses the threshold for `confident`."""

from collections.abc import Sequence

import numpy as np

from edgerec.evaluation.scoring import Appearances

# Half of all confident entries are promised to come true. The margin allows for
# homes and weeks unlike those seen here.
PRECISION = 0.6
_FEWEST = 30  # appearances, below which a home's precision says nothing


def choose_threshold(homes: Sequence[Appearances], lowest: float, share: float = 1.0) -> float:
    """The least threshold from `lowest` up that is precise enough in this share of the homes."""
    for threshold in np.arange(lowest, 1, 0.025).round(3).tolist():
        shown = [home.followed[home.strength >= threshold] for home in homes]
        precise = [followed.mean() >= PRECISION for followed in shown if len(followed) >= _FEWEST]
        if sum(precise) >= share * len(precise):
            return float(threshold)
    return 1.0
