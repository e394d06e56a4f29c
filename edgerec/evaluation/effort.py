"""How much of a long history is replayed in full, so that the time stays bounded.

Learning a target and making a list both take time in proportion to the home's number of actions, so the
limits are in cells: lists or targets, times actions. Most histories are far below them, and lose nothing.
"""

import math
from bisect import bisect_left

from edgerec.evaluation.timeline import Timeline
from edgerec.home.clock import DAY
from edgerec.home.habits.action_columns import MAX_ACTIONS

# Chosen on `sized_home(250, 1750, 365)`, where they cost .004 of hr@1; two thirds of this warm-up cost .007.
WARM_UP_CELLS = 6_000_000  # learnt before the first scored target. A history with more counts as long
WARM_UP_DAYS = 56  # at least; more than two half-lives of the counts
_START_CELLS = 500_000  # at the start of a long history, for the learning curve
_MINUTE_CELLS = 1_000_000
_RECENT_CELLS = 1_000_000
_LEAST_RECENT_DAYS = 7

_MOST_MINUTES = 30_000  # whose lists are checked for confident entries; more are sampled
_CURVE = 4000  # targets: enough for each day's point to be steady


class Effort:
    """The parts of one timeline that are learnt from and scored. Targets are given by their index."""

    def __init__(self, timeline: Timeline) -> None:
        self.times = timeline.targets.times()
        self._actions = min(max(len({target.action for target in timeline.targets}), 1), MAX_ACTIONS)
        self._is_long = len(self.times) * self._actions > WARM_UP_CELLS

    @property
    def most_minutes(self) -> int:
        return min(_MINUTE_CELLS // self._actions, _MOST_MINUTES) if self._is_long else _MOST_MINUTES

    def recent(self, first: int) -> int:
        """`first`, or a later target in a long history: for figures that need not be as exact."""
        if not self._is_long:
            return first
        return max(first, self._back_from(len(self.times) - 1, _RECENT_CELLS, _LEAST_RECENT_DAYS))

    def lead_up(self, start: int, first: int) -> tuple[list[int], tuple[float, float]]:
        """The targets from `start` to `first` that the learning curve takes, and the period to skim."""
        skim_from = start + min(_START_CELLS // self._actions, _CURVE)
        warm_from = self._back_from(first, WARM_UP_CELLS, WARM_UP_DAYS)
        if skim_from < warm_from:
            return list(range(start, skim_from)), (self.times.item(skim_from), self.times.item(warm_from))
        dense = min(start + _CURVE, first)
        step = max(math.ceil((first - dense) / _CURVE), 1)
        return [*range(start, dense), *range(dense, first, step)], (0.0, 0.0)

    def _back_from(self, target: int, cells: int, least_days: float) -> int:
        by_days = bisect_left(self.times, self.times[target] - least_days * DAY)
        return min(target - cells // self._actions, by_days)
