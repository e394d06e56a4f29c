"""Counting baselines. Each counts targets under one context."""

from bisect import bisect
from collections import defaultdict, deque
from collections.abc import Callable, Hashable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgerec.home.action import Action
from edgerec.home.clock import DAY
from edgerec.home.habits.action_columns import MAX_ACTIONS
from edgerec.home.habits.contexts import GAP_EDGES
from edgerec.home.home import Home
from edgerec.recommend.counting import backed_off_rates
from edgerec.recommend.shortlist import shortlist
from edgerec.recommend.trust import Trust

DAY_PARTS = (6, 12, 18, 22)  # the hours at which Home Assistant's parts of the day begin

Contexts = Callable[[Home, float], tuple[Hashable, ...]]  # from the most general to the most specific


class _Target(NamedTuple):
    time: float
    contexts: tuple[Hashable, ...]
    possible: NDArray[np.bool_]
    action: Action


class Counting:
    """A baseline that ranks by how often each action was the target in the present contexts."""

    def __init__(self, contexts: Contexts, *, per_chance: bool, memory: float | None = None) -> None:
        """`per_chance` ranks by hits over the times that the action was possible, not by hits alone."""
        self._contexts, self._per_chance, self._memory = contexts, per_chance, memory
        # Hits and chances, by the columns of `Home.actions`.
        self._counts: dict[Hashable, NDArray[np.float32]] = defaultdict(
            lambda: np.zeros((2, MAX_ACTIONS), np.float32)
        )
        self._counted: deque[tuple[_Target, int]] = deque()
        self._open: _Target | None = None
        self._trust = Trust()

    def expect(self, home: Home, now: float, action: Action) -> None:
        """Note the target that follows this list. It is counted once it is in the past."""
        self._catch_up(home, now)
        self._open = _Target(now, self._contexts(home, now), home.actions.possible.copy(), action)

    def rank(self, home: Home, now: float, top_k: int) -> tuple[list[Action], list[float]]:
        self._catch_up(home, now)
        columns = home.actions.possible.nonzero()[0]
        counts = (self._counts[key].take(columns, 1) for key in self._contexts(home, now))
        rates = backed_off_rates(
            ((hits, chances if self._per_chance else hits.sum()) for hits, chances in counts),
            np.full(len(columns), 1 / max(len(columns), 1)),
        )
        total, states = rates.sum(), home.actions.states
        ranked = (
            (states[columns[i]].action, float(rates[i] / total)) for i in (-rates).argsort(kind="stable")
        )
        return shortlist(home, now, ranked, top_k, self._trust)

    def _catch_up(self, home: Home, now: float) -> None:
        target, self._open = self._open, None
        if target is not None and (column := home.column(target.action)) is not None:
            self._add(target, column, 1)
            if self._memory:
                self._counted.append((target, column))
        while self._memory and self._counted and self._counted[0][0].time < now - self._memory:
            self._add(*self._counted.popleft(), -1)

    def _add(self, target: _Target, column: int, amount: int) -> None:
        chance = np.zeros(max(len(target.possible), column + 1), np.float32)
        chance[: len(target.possible)] = target.possible * amount
        chance[column] = amount
        for key in target.contexts:
            hits, chances = self._counts[key]
            hits[column] += amount
            chances[: len(chance)] += chance


def _pop(home: Home, now: float) -> tuple[Hashable, ...]:
    return (None,)


def _markov(home: Home, now: float) -> tuple[Hashable, ...]:
    return None, home.window.tokens[0]


def _markov_gap(home: Home, now: float) -> tuple[Hashable, ...]:
    return *_markov(home, now), (home.window.tokens[0], bisect(GAP_EDGES, now - home.window.time))


def _daypart(home: Home, now: float) -> tuple[Hashable, ...]:
    """Home Assistant's four parts of the day."""
    return None, bisect(DAY_PARTS, home.clock.weekday_and_minute(now)[1] // 60) % 4


BASELINES: dict[str, Callable[[], Counting]] = {
    "pop": lambda: Counting(_pop, per_chance=False),
    "daypart": lambda: Counting(_daypart, per_chance=False, memory=30 * DAY),
    "markov": lambda: Counting(_markov, per_chance=True),
    "markov-gap": lambda: Counting(_markov_gap, per_chance=True),
}
