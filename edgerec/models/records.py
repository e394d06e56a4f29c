"""Which user has had which item: a sparse matrix of ones, and what the factorised models ask of it."""

from functools import cached_property
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

_BLOCK = 128  # items whose cosines are computed at once; this bounds memory


class Records:
    """The items that each user has had, stored as sorted pairs so that large files fit in memory."""

    def __init__(self, users: Tensor, items: Tensor, shape: tuple[int, int]) -> None:
        """Users and items count from 0."""
        self.shape = shape
        self._keys = (users * shape[1] + items).unique()
        self.users, self.items = self._keys // shape[1], self._keys % shape[1]
        self.counts = self.users.bincount(minlength=shape[0])
        self._starts = self.counts.cumsum(0) - self.counts

    @cached_property
    def transposed(self) -> "Records":
        return Records(self.items, self.users, (self.shape[1], self.shape[0]))

    def __matmul__(self, table: Tensor) -> Tensor:
        """For each user, the sum of their items' rows."""
        sums: Tensor = _Product.apply(self, table)  # type: ignore[no-untyped-call]
        return sums

    def holds(self, users: Tensor, items: Tensor) -> Tensor:
        keys = users * self.shape[1] + items
        held: Tensor = self._keys[torch.searchsorted(self._keys, keys).clamp(max=len(self._keys) - 1)] == keys
        return held

    def pairs(self, users: Tensor) -> tuple[Tensor, Tensor]:
        """For each record of these users: the user's place among them, and the item."""
        counts = self.counts[users]
        row = torch.repeat_interleave(counts)
        places = torch.arange(len(row)) + (self._starts[users] - counts.cumsum(0) + counts)[row]
        return row, self.items[places]

    def rows(self, users: Tensor) -> Tensor:
        """The users' rows, dense."""
        dense = torch.zeros(len(users), self.shape[1], dtype=torch.bool)
        dense[self.pairs(users)] = True
        return dense

    def draw_outside(self, users: Tensor, count: int) -> Tensor:
        """[users, count] items that each has not had. One who has had everything gets the last item."""
        nth = (torch.rand(len(users), count) * (self.shape[1] - self.counts[users, None])).long()
        # The nth missing item is n, plus the number of the user's items that come before it.
        before = torch.searchsorted(self._missing_before, users[:, None] * self.shape[1] + nth, right=True)
        items: Tensor = (nth + before - self._starts[users, None]).clamp(max=self.shape[1] - 1)
        return items

    @cached_property
    def _missing_before(self) -> Tensor:
        missing: Tensor = self._keys - (torch.arange(len(self._keys)) - self._starts[self.users])
        return missing

    @cached_property
    def cosines(self) -> Tensor:
        """The cosine of each two items, over users. In half precision, 20,000 items take 0.75 GiB."""
        by_item = self.transposed
        scale = by_item.counts.clamp(min=1).rsqrt()
        cosines = torch.empty(self.shape[1], self.shape[1], dtype=torch.float16)
        for block in torch.arange(self.shape[1]).split(_BLOCK):
            shared = by_item @ by_item.rows(block).T.contiguous().float()
            cosines[block] = (shared * scale[block] * scale[:, None]).T.half()
        return cosines


class _Product(torch.autograd.Function):
    """`records @ table` with its own gradient, since `embedding_bag`'s sorts the records at every step."""

    @staticmethod
    def forward(ctx: Any, records: Records, table: Tensor) -> Tensor:
        ctx.records = records
        return embedding_bag(records.items, table.detach(), records._starts, mode="sum")

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, Tensor]:
        return None, ctx.records.transposed @ gradient.contiguous()
