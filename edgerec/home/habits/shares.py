"""Whose each action usually is, from the actions that name their user."""

import numpy as np
from numpy.typing import NDArray

from edgerec.home.clock import DAY

MAX_PEOPLE = 32  # the one with the fewest recent actions makes room
_HALF_LIFE = 30 * DAY
_PART_MINUTES = 180
# A person's counts have a column for each action, and these rows: the actions on its device, the action
# itself, and the action in each part of the day.
_DEVICE, _ACTION, _FIRST_PART = range(3)
_ROWS = _FIRST_PART + 24 * 60 // _PART_MINUTES
# Each row's share starts from so many actions at the share of the row before. Most devices are either one
# person's or everybody's, so the first signed action on a device says much.
_SMOOTHING = (0.5, 2.0, 3.0)

Floats = NDArray[np.float32]


class PersonShares:
    """Counts each person's signed actions, by the columns of the household's actions."""

    def __init__(self, width: int) -> None:
        self._numbers: dict[str, int] = {}
        self._counts: Floats = np.zeros((0, _ROWS, width), np.float32)
        self._totals: Floats = np.zeros(0, np.float32)  # for each person
        self._faded = 0.0

    def clear_column(self, column: int, siblings: list[int], width: int) -> None:
        """Make room for a new action. `siblings` are the columns of its device's actions."""
        if more := width - self._counts.shape[2]:
            self._counts = np.pad(self._counts, ((0, 0), (0, 0), (0, more)))
        self._counts[:, :, column] = 0
        self._counts[:, _DEVICE, column] = self._counts[:, _DEVICE, siblings].max(1)

    def count(self, person: str, column: int, siblings: list[int], time: float, minute: int) -> None:
        if time - self._faded >= DAY:  # a day at a time, so that nothing is forgotten over a holiday
            self._faded = time
            self._counts *= 0.5 ** (DAY / _HALF_LIFE)
            self._totals *= 0.5 ** (DAY / _HALF_LIFE)
        number = self._numbers[person] if person in self._numbers else self._admit(person)
        self._add(number, column, siblings, minute, 1)
        self._totals[number] += 1

    def take_back(self, person: str, column: int, siblings: list[int], minute: int) -> None:
        if (number := self._numbers.get(person)) is not None:
            self._add(number, column, siblings, minute, -1)
            np.maximum(self._counts[number], 0, out=self._counts[number])

    def of(self, person: str, minute: int) -> Floats | None:
        """For each action, the chance that it is this person's if it is taken now. None for a stranger."""
        number = self._numbers.get(person)
        return None if number is None else self._shares(self._counts, minute)[number]

    def likely_people(self, column: int, minute: int) -> list[str]:
        """Who may have taken an unsigned action: all who use its device at least half as much as anybody."""
        counts = self._counts[:, :, column : column + 1]
        if not counts.size:
            return []
        shares = self._shares(counts, minute)[:, 0]
        likely = ((shares >= shares.max() / 2) & (counts[:, _DEVICE, 0] > 0)).tolist()
        return [person for person, number in self._numbers.items() if likely[number]]

    def _add(self, number: int, column: int, siblings: list[int], minute: int, amount: int) -> None:
        counts = self._counts[number]
        counts[_DEVICE, siblings] += amount
        counts[_ACTION, column] += amount
        counts[_FIRST_PART + minute // _PART_MINUTES, column] += amount

    def _shares(self, counts: Floats, minute: int) -> Floats:
        shares: Floats = (self._totals / self._totals.sum())[:, None]
        rows = (_DEVICE, _ACTION, _FIRST_PART + minute // _PART_MINUTES)
        for row, smoothing in zip(rows, _SMOOTHING, strict=True):
            smoothed = counts[:, row] + smoothing * shares
            shares = smoothed / np.add.reduce(smoothed)
        return shares

    def _admit(self, person: str) -> int:
        if len(self._numbers) == MAX_PEOPLE:
            number = self._numbers.pop(min(self._numbers, key=lambda name: self._totals[self._numbers[name]]))
            self._counts[number] = self._totals[number] = 0
        else:
            number = len(self._numbers)
            self._counts = np.pad(self._counts, ((0, 1), (0, 0), (0, 0)))
            self._totals = np.pad(self._totals, (0, 1))
        self._numbers[person] = number
        return number
