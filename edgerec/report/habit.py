"""A habit, with the counts that show it."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from edgerec.home.devices.device import State

Days = Literal["days", "weekdays", "weekend days"]

MIN_HITS = 3
STEADY_SHARE = 0.75
STEADY_DAYS = 5


@dataclass
class Habit:
    action: State
    taken: NDArray[np.bool_]  # for each chance, in time order
    days_taken: int
    cue: State | None = None  # what it follows; without one it is a time of day
    span: tuple[int, int] | None = None  # the minutes of the day between which it holds
    usual: float = 0.0  # seconds after the cue, or after midnight
    days: Days = "days"

    @property
    def hits(self) -> int:
        return int(self.taken.sum())

    @property
    def chances(self) -> int:
        return len(self.taken)

    @property
    def strength(self) -> float:
        return at_least(self.hits, self.chances)

    @property
    def steady(self) -> bool:
        """Usual, seen on several days, and not given up."""
        usual = self.hits >= STEADY_SHARE * self.chances and self.days_taken >= STEADY_DAYS
        return usual and bool(np.mean(self.taken[-6:]) >= 0.5)


def at_least(hits: float, chances: float) -> float:
    """Wilson's lower bound on a share, by which 40 of 45 outranks 3 of 3."""
    if not chances:
        return 0.0
    return (hits + 2 - 2 * math.sqrt(hits * (chances - hits) / chances + 1)) / (chances + 4)
