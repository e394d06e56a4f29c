"""S-FMSM's split: each user's items at their last timestamp test, and those at the one before validate."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from edgerec.home.habits.window import LENGTH
from edgerec.models.base import Batch
from edgerec.models.records import Records
from edgerec.papers.errors import DatasetError
from edgerec.papers.ratings_file import Ratings

FEWEST = 5  # the paper drops items with fewer records, and then users
MAX_ITEMS = 30_000  # S-FMSM's cosines then take 1.7 GiB


class HeldOut(NamedTuple):
    """The validation or the test items, with what a model may know when it ranks them."""

    examples: Batch  # one for each user who has items in it
    had: Records  # each user's history, whose items are not ranked
    wanted: Records


class Split:
    """Training examples, and the held-out validation and test items.

    The paper does not say what becomes of the validation items at test time. By default they are left out:
    they are not in the user's history, and stay among the candidates. That reproduces its table.
    """

    def __init__(self, ratings: Ratings, *, validation_in_history: bool = False) -> None:
        users, items, times, self.user_names, self.item_names = _frequent(ratings)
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
        training = self._from_last > 1
        self.training = self._examples(training.nonzero()[:, 0], training)
        self.validation = self._hold(self._from_last == 1, training)
        self.test = self._hold(
            self._from_last == 0, self._from_last > 0 if validation_in_history else training
        )

    def _hold(self, inside: Tensor, history: Tensor) -> HeldOut:
        """Both arguments are masks over the records."""
        places = inside.nonzero()[:, 0]
        first = self._users[places].diff(prepend=torch.tensor([-1])) != 0
        had, wanted = (
            Records(self._users[mask], self._items[mask], self.shape) for mask in (history, inside)
        )
        return HeldOut(self._examples(places[first], history), had, wanted)

    def _examples(self, places: Tensor, history: Tensor) -> Batch:
        """Each of these records as a target, with the user's latest items of `history` before it."""
        user, latest = self._users[places], torch.zeros(len(places), LENGTH, dtype=torch.int32)
        users, items = self._users[history], self._items[history]
        count = (history.cumsum(0) - history.long())[places]  # of the records in `history` before each place
        for back in range(1, LENGTH + 1):
            earlier = (count - back).clamp(min=0)
            latest[:, -back] = (items[earlier] + 1) * ((users[earlier] == user) & (count >= back))
        return {"user": user, "items": latest, "label": self._items[places]}


def _frequent(ratings: Ratings) -> Ratings:
    """A user's first rating of each item; then rare items are dropped, then rare users."""
    users, items, times, user_names, item_names = ratings
    order = np.lexsort((times, items, users))
    kept = order[(np.diff(users[order], prepend=-1) != 0) | (np.diff(items[order], prepend=-1) != 0)]
    for ids in (items, users):
        kept = kept[np.bincount(ids[kept])[ids[kept]] >= FEWEST]
    (user_ids, users), (item_ids, items) = (
        np.unique(ids[kept], return_inverse=True) for ids in (users, items)
    )
    return Ratings(users, items, times[kept], user_names[user_ids], item_names[item_ids])
