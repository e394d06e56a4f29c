"""S-FMSM's split: each user's items at their last timestamp test, and those at the one before validate."""

from typing import NamedTuple

import numpy as np
import torch

from edgerec.home.habits.window import LENGTH
from edgerec.models.base import Batch
from edgerec.models.records import Records
from edgerec.papers.errors import DatasetError
from edgerec.papers.ratings_file import Ratings

FEWEST = 5  # records of an item, and then of a user
MAX_ITEMS = 30_000  # S-FMSM's cosines then take 1.7 GiB


class Held(NamedTuple):
    """A part that is held out."""

    examples: Batch  # one for each user who has items in it
    had: Records  # everything before it
    wanted: Records


class Split:
    def __init__(self, ratings: Ratings) -> None:
        users, items, times = _frequent(ratings)
        if not len(users):
            raise DatasetError(f"no user has {FEWEST} ratings of items that have {FEWEST} ratings each")
        self.shape, self.count = (int(users.max()) + 1, int(items.max()) + 1), len(users)
        if self.shape[1] > MAX_ITEMS:
            raise DatasetError(f"the ratings are of {self.shape[1]:,} items, over the limit of {MAX_ITEMS:,}")
        # Records of one timestamp have no order. A fixed shuffle keeps models from learning one from the ids.
        order = np.lexsort((np.random.default_rng(0).permutation(len(users)), times, users))
        users, items, times = users[order], items[order], times[order]
        stamps = ((np.diff(times, prepend=0) != 0) | (np.diff(users, prepend=-1) != 0)).cumsum()
        from_last = stamps[users.searchsorted(users, "right") - 1] - stamps

        self._users, self._items, self._from_last = (torch.from_numpy(x) for x in (users, items, from_last))
        if not (from_last > 1).any():
            raise DatasetError("no user has ratings at three different times, so none is left to train on")
        self.training = self._examples((self._from_last > 1).nonzero()[:, 0])
        self.validation, self.test = self._hold(1), self._hold(0)

    def _hold(self, from_last: int) -> Held:
        inside, before = self._from_last == from_last, self._from_last > from_last
        places = inside.nonzero()[:, 0]
        first = self._users[places].diff(prepend=torch.tensor([-1])) != 0
        had, wanted = (Records(self._users[mask], self._items[mask], self.shape) for mask in (before, inside))
        return Held(self._examples(places[first]), had, wanted)

    def _examples(self, places: torch.Tensor) -> Batch:
        """Each of these records as a target, with the user's items before it."""
        user, latest = self._users[places], torch.zeros(len(places), LENGTH, dtype=torch.int32)
        for back in range(1, LENGTH + 1):
            earlier = (places - back).clamp(min=0)
            latest[:, -back] = (self._items[earlier] + 1) * (
                (self._users[earlier] == user) & (places >= back)
            )
        return {"user": user, "items": latest, "label": self._items[places]}


def _frequent(ratings: Ratings) -> Ratings:
    """A user's first rating of each item; then rare items are dropped, then rare users."""
    users, items, times = ratings
    order = np.lexsort((times, items, users))
    kept = order[(np.diff(users[order], prepend=-1) != 0) | (np.diff(items[order], prepend=-1) != 0)]
    for ids in (items, users):
        kept = kept[np.bincount(ids[kept])[ids[kept]] >= FEWEST]
    users, items = (np.unique(ids[kept], return_inverse=True)[1] for ids in (users, items))
    return Ratings(users, items, times[kept])
