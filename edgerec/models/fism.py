"""FISM (Kabbur, Ning, Karypis; KDD 2013): r(u, i) = b_i + V_i · Σ_{j ∈ I_u - {i}} W_j / √|I_u - {i}|.

I_u is all that the user has had where there are records, and else the distinct actions of the window.
"""

from typing import ClassVar

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from edgerec.models.base import Batch
from edgerec.models.factorised import Factorised, Lookup, dot


class FISM(Factorised):
    """Scores an item by its learned similarity to the user's other items."""

    inputs: ClassVar[tuple[str, ...]] = ("items",)

    def build(self) -> None:
        self.W, self.V = self.table(self.action_count), self.table(self.action_count)
        self.bias = self.table(self.action_count, 1)

    def score(self, batch: Batch, lookup: Lookup) -> Tensor:
        return self.long_term(batch, lookup, lookup.of_candidates(self.V))

    def ranking_loss(self, target: Tensor, negatives: Tensor) -> Tensor:
        """Pointwise: the target is a yes, and each negative a no."""
        return -logsigmoid(target).sum() - logsigmoid(-negatives).sum()

    def long_term(self, batch: Batch, lookup: Lookup, V: Tensor) -> Tensor:
        """FISM's score, for the candidates whose vectors are `V`."""
        W, candidates = self.W.weight, lookup.candidates
        # One pass over I_u gives the sum of its rows, of their squares, and its size.
        table = torch.cat((W, W.square().sum(1, keepdim=True), torch.ones_like(W[:, :1])), 1)
        sums, inside = self._history(batch, table, candidates)
        total, squares, size = sums.split((W.shape[1], 1, 1), 1)
        lookup.squares = lookup.squares + squares.sum()
        own = (W * self.V.weight).sum(1)
        similarity = dot(total, V) - inside * (own if candidates is None else own[candidates])
        scores: Tensor = (
            lookup.of_candidates(self.bias)[..., 0] + similarity * (size - inside).clamp(min=1).rsqrt()
        )
        return scores

    def _history(self, batch: Batch, table: Tensor, candidates: Tensor | None) -> tuple[Tensor, Tensor]:
        """The sum of the table's rows over I_u, and 1 for each candidate that is in I_u."""
        if self.records:
            user, records = batch["user"], self.records
            inside = records.rows(user) if candidates is None else records.holds(user[:, None], candidates)
            return (records @ table).index_select(0, user), inside.to(table.dtype)
        items = batch["items"]
        had = table.new_zeros(len(items), self.action_count + 1).scatter(1, items, 1.0)[:, 1:]
        return had @ table, had if candidates is None else had.gather(1, candidates)
