"""Counting baselines. Each counts targets under one context, and breaks ties by popularity."""

from bisect import bisect
from collections import defaultdict, deque
from collections.abc import Callable, Hashable

import numpy as np
from numpy.typing import NDArray

from edgerec.home.actions import MAX_ACTIONS
from edgerec.home.clock import DAY
from edgerec.home.contexts import GAP_EDGES
from edgerec.home.devices import Action
from edgerec.home.home import Home

Contexts = Callable[[Home, float], tuple[Hashable, ...]]  # from the most general to the most specific


class Counting:
    def __init__(self, contexts: Contexts, memory: float = np.inf) -> None:
        self._contexts, self._memory = contexts, memory
        self._counts: dict[Hashable, NDArray[np.float32]] = defaultdict(
            lambda: np.zeros(MAX_ACTIONS, np.float32)
        )
        self._counted: deque[tuple[float, tuple[Hashable, ...], int]] = deque()
        self._open: tuple[float, tuple[Hashable, ...], Action] | None = None

    def expect(self, home: Home, now: float, action: Action) -> None:
        """Note the target that follows this list. It is counted once it is in the past."""
        self._catch_up(home, now)
        self._open = (now, self._contexts(home, now), action)

    def rank(self, home: Home, now: float, top_k: int) -> tuple[list[Action], list[float]]:
        self._catch_up(home, now)
        columns = home.actions.possible.nonzero()[0]
        shares = np.full(len(columns), 1 / max(len(columns), 1))
        for key in self._contexts(home, now):
            counts = self._counts[key].take(columns)
            shares = (counts + shares) / (counts.sum() + 1)
        best = (-shares).argsort(kind="stable")[:top_k]
        return [home.actions.states[column].action for column in columns[best]], shares[best].tolist()

    def _catch_up(self, home: Home, now: float) -> None:
        if self._open is not None:
            (time, keys, action), self._open = self._open, None
            if (column := home.column(action)) is not None:
                self._add(keys, column, 1)
                self._counted.append((time, keys, column))
        while self._counted and self._counted[0][0] < now - self._memory:
            self._add(*self._counted.popleft()[1:], -1)

    def _add(self, keys: tuple[Hashable, ...], column: int, amount: int) -> None:
        for key in keys:
            self._counts[key][column] += amount


def _pop(home: Home, now: float) -> tuple[Hashable, ...]:
    return (None,)


def _markov(home: Home, now: float) -> tuple[Hashable, ...]:
    return None, home.window.tokens[0]


def _markov_gap(home: Home, now: float) -> tuple[Hashable, ...]:
    return *_markov(home, now), (home.window.tokens[0], bisect(GAP_EDGES, now - home.window.time))


def _daypart(home: Home, now: float) -> tuple[Hashable, ...]:
    """Home Assistant's four parts of the day."""
    return None, bisect((6, 12, 18, 22), home.clock.weekday_and_minute(now)[1] // 60) % 4


BASELINES: dict[str, Callable[[], Counting]] = {
    "pop": lambda: Counting(_pop),
    "daypart": lambda: Counting(_daypart, memory=30 * DAY),
    "markov": lambda: Counting(_markov),
    "markov-gap": lambda: Counting(_markov_gap),
}
