"""Counting baselines. Each counts targets under a few contexts."""

from bisect import bisect
from collections import deque
from collections.abc import Hashable, Iterator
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

BASELINES = ("pop", "daypart", "markov", "markov-gap")
DAY_PARTS = (6, 12, 18, 22)  # the hours at which Home Assistant's parts of the day begin
_DAYPART_MEMORY = 30 * DAY
_WHOLE_DAY = len(DAY_PARTS)  # the row of `daypart`'s counts that sums the parts


class _Target(NamedTuple):
    time: float
    contexts: tuple[Hashable, ...]
    part: int
    possible: NDArray[np.float32]
    action: Action


class Baselines:
    """Ranks by how often each action was the target in the present contexts, in each of `BASELINES`' ways.

    `pop` and `daypart` go by hits alone, and the others by hits over the times that the action was possible.
    """

    def __init__(self) -> None:
        # For each context: hits and chances, by the columns of `Home.actions`.
        self._counts: dict[Hashable, NDArray[np.float32]] = {}
        self._by_part = np.zeros((_WHOLE_DAY + 1, MAX_ACTIONS), np.float32)
        self._remembered: deque[tuple[float, int, int]] = deque()  # the time, part and column of those
        self._open: _Target | None = None
        self._trust = Trust()

    def expect(self, home: Home, now: float, action: Action) -> None:
        """Note the target that follows this list. It is counted once it is in the past."""
        self._catch_up(home, now)
        self._open = _Target(
            now, _contexts(home, now), _part(home, now), home.actions.possible.astype(np.float32), action
        )

    def rank(self, home: Home, now: float, top_k: int) -> Iterator[tuple[list[Action], list[float]]]:
        """Each baseline's actions and their probabilities."""
        self._catch_up(home, now)
        columns, states = home.actions.possible.nonzero()[0], home.actions.states
        even = np.full(len(columns), 1 / max(len(columns), 1))
        overall, after, after_gap = (
            tuple(self._counts_of(key, home.actions.width).take(columns, 1)) for key in _contexts(home, now)
        )
        parts = (self._by_part[row].take(columns) for row in (_WHOLE_DAY, _part(home, now)))
        markov = backed_off_rates((overall, after), even)
        for rates in (
            backed_off_rates([(overall[0], overall[0].sum())], even),
            backed_off_rates(((hits, hits.sum()) for hits in parts), even),
            markov,
            backed_off_rates([after_gap], markov),
        ):
            total = rates.sum().item()
            order = (-rates).argsort(kind="stable").flat
            ranked = ((states[columns.item(i)].action, rates.item(i) / total) for i in order)
            yield shortlist(home, now, ranked, top_k, self._trust)

    def _catch_up(self, home: Home, now: float) -> None:
        target, self._open = self._open, None
        if target is not None and (column := home.column(target.action)) is not None:
            chance = target.possible
            if more := home.actions.width - len(chance):
                chance = np.pad(chance, (0, more))
            chance[column] = 1
            for key in target.contexts:
                counts = self._counts_of(key, len(chance))
                counts[0, column] += 1
                counts[1] += chance
            self._count_part(target.part, column, 1)
            self._remembered.append((target.time, target.part, column))
        while self._remembered and self._remembered[0][0] < now - _DAYPART_MEMORY:
            self._count_part(*self._remembered.popleft()[1:], -1)

    def _count_part(self, part: int, column: int, amount: int) -> None:
        self._by_part[part, column] += amount
        self._by_part[_WHOLE_DAY, column] += amount

    def _counts_of(self, key: Hashable, width: int) -> NDArray[np.float32]:
        counts = self._counts.get(key)
        if counts is None or counts.shape[1] < width:
            narrow, counts = counts, np.zeros((2, width), np.float32)
            self._counts[key] = counts
            if narrow is not None:
                counts[:, : narrow.shape[1]] = narrow
        return counts


def _contexts(home: Home, now: float) -> tuple[Hashable, ...]:
    """None, the last action, and that with the time since it."""
    last = home.window.tokens[0]
    return None, last, (last, bisect(GAP_EDGES, now - home.window.time))


def _part(home: Home, now: float) -> int:
    return bisect(DAY_PARTS, home.clock.weekday_and_minute(now)[1] // 60) % len(DAY_PARTS)
