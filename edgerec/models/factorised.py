"""What the factorised models share: they are trained on a target and a few drawn negatives."""

from typing import Annotated

import torch
from msgspec import Meta
from torch import Tensor, nn
from torch.nn.functional import logsigmoid

from edgerec.models.base import Batch, Model
from edgerec.models.layers import embedding
from edgerec.models.recipe import Recipe, Size, Weight
from edgerec.models.records import Records


class FactorisedRecipe(Recipe, frozen=True):
    """The settings of the models that train on a target and drawn negatives."""

    learning_rate: Annotated[float, Meta(gt=0, le=1)] = 0.02
    width: Size = 20  # as in the S-FMSM paper
    alpha: Weight = 0.001  # L2 on the parameters that an example touches
    negatives: Annotated[int, Meta(ge=1, le=100)] = 16


class Lookup:
    """Reads embedding rows for some candidates, or for all, and sums their squares for the L2 penalty."""

    def __init__(self, candidates: Tensor | None = None) -> None:
        self.candidates = candidates  # [batch, n], the target first
        self.squares: Tensor | float = 0.0

    def rows(self, table: nn.Embedding, ids: Tensor) -> Tensor:
        rows = table.weight.index_select(0, ids.flatten()).view(*ids.shape, -1)
        if self.candidates is not None:
            self.squares = self.squares + rows.square().sum()
        return rows

    def of_candidates(self, table: nn.Embedding) -> Tensor:
        """[batch, n, width], or [actions, width] for all."""
        return table.weight if self.candidates is None else self.rows(table, self.candidates)


def dot(vectors: Tensor, candidates: Tensor) -> Tensor:
    """[batch, n] from one vector an example, and rows from `Lookup.of_candidates`."""
    return vectors @ candidates.T if candidates.dim() == 2 else (candidates * vectors[:, None]).sum(-1)


class Factorised(Model):
    """The base of the models that score with embedding tables and train on drawn negatives."""

    recipe: FactorisedRecipe = FactorisedRecipe()
    # On a ratings file, every item that each user has had. Those are never drawn as negatives.
    records: Records | None = None

    def score(self, batch: Batch, lookup: Lookup) -> Tensor:
        """r(u, i) for the lookup's candidates."""
        raise NotImplementedError

    def table(self, count: int, width: int | None = None) -> nn.Embedding:
        """An embedding table that starts near zero, as is usual for matrix factorisation."""
        return embedding(count, width or self.recipe.width, spread=0.01)

    def forward(self, batch: Batch) -> Tensor:
        return self.score(batch, Lookup())

    def loss(self, batch: Batch) -> Tensor:
        lookup = Lookup(torch.cat((batch["label"][:, None], self.negatives(batch)), 1))
        scores = self.score(batch, lookup)
        return (
            self.ranking_loss(scores[:, :1], scores[:, 1:]) + self.recipe.alpha / 2 * lookup.squares
        ) / len(scores)

    def ranking_loss(self, target: Tensor, negatives: Tensor) -> Tensor:
        """BPR's pairwise loss."""
        return -logsigmoid(target - negatives).sum()

    def negatives(self, batch: Batch) -> Tensor:
        label, count = batch["label"], self.recipe.negatives
        if self.records:
            return self.records.draw_outside(batch["user"], count)
        # A home repeats its actions, so any but the target is a negative.
        steps = torch.randint(1, max(self.action_count, 2), (len(label), count), device=label.device)
        return (label[:, None] + steps) % self.action_count
