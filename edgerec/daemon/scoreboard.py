"""The live hit rate, beside that of the `markov` baseline on the same targets."""

from collections import deque

import numpy as np

from edgerec.daemon.statistics import LiveHitRates
from edgerec.home.change import LEAD, Change
from edgerec.home.habits.contexts import OVERALL
from edgerec.home.habits.count_table import WEIGHTS
from edgerec.home.habits.counters import Lesson
from edgerec.home.home import Home
from edgerec.recommend.counting import backed_off_rates
from edgerec.recommend.lists import Recommendation


class Scoreboard:
    """Counts how often a person's action was on the list that they could have seen."""

    def __init__(self) -> None:
        self._lists: deque[tuple[float, list[Recommendation]]] = deque(maxlen=64)
        self._open: tuple[Lesson, list[Recommendation], int] | None = None
        self._targets = self._first = self._listed = self._baseline = 0

    def note_list(self, now: float, entries: list[Recommendation]) -> None:
        self._lists.append((now, entries))

    def note_target(self, change: Change, home: Home) -> None:
        """Note what the list and `markov` had offered. Call this before Home has learned from the target."""
        self.settle(home)
        seen = next((entries for then, entries in reversed(self._lists) if then <= change.time - LEAD), None)
        if (lesson := home.household.lesson) is None or seen is None:
            return
        table, width = home.habits.table, len(lesson.possible)
        rows = table.find([lesson.context.shared[OVERALL], lesson.context.shared[0]])
        hits, chances = table.cells[:WEIGHTS, rows, :width]
        rates = backed_off_rates(zip(hits, chances, strict=True))
        guess = int(np.where(lesson.possible, rates, -1).argmax())
        self._open = (lesson, seen, guess if lesson.possible[guess] else -1)

    def settle(self, home: Home) -> None:
        """Count the last target, once a drag can no longer amend it."""
        if self._open is None or self._open[0] is home.household.lesson:
            return
        (lesson, seen, guess), self._open = self._open, None
        if lesson.taken_back:
            return
        action = home.actions.states[lesson.column].action.id
        shown = [entry.id for entry in seen]
        self._targets += 1
        self._first += action in shown[:1]
        self._listed += action in shown
        self._baseline += guess == lesson.column

    def drop_open(self) -> None:
        """Forget the target that is not counted yet, because Home is being replaced."""
        self._open = None

    def rates(self) -> LiveHitRates:
        counts = (self._first, self._listed, self._baseline)
        return LiveHitRates(
            self._targets, *(round(n / self._targets, 4) if self._targets else None for n in counts)
        )
