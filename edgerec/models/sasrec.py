"""SASRec (Kang, McAuley; ICDM 2018): a causal transformer, whose last position scores the items."""

import torch
from torch import Tensor, nn

from edgerec.home.habits.window import LENGTH
from edgerec.models.base import Batch, Model
from edgerec.models.layers import Dropout, embedding, linear, working_precision
from edgerec.models.recipe import Weight
from edgerec.models.transformer import Layer, TransformerRecipe


class SASRecRecipe(TransformerRecipe, frozen=True):
    """SASRec's settings."""

    spread: Weight = 50**-0.5  # the standard deviation that embeddings start with


class SASRec(Model):
    """Scores items by their product with the last position's output."""

    inputs = ("items",)
    recipe: SASRecRecipe = SASRecRecipe(
        learning_rate=3e-3, l2=1e-5, batch=512, epochs=60, patience=4, bfloat16=True
    )

    def build(self) -> None:
        width, dropout = self.recipe.width, self.recipe.dropout
        self.items = embedding(self.action_count + 1, width, self.recipe.spread)
        self.positions = nn.Parameter(torch.randn(LENGTH, width) * self.recipe.spread)
        self.dropout = Dropout(dropout)
        self.layers = nn.ModuleList(Layer(self.recipe) for _ in range(self.recipe.layers))

    def forward(self, batch: Batch) -> Tensor:
        rows = self.dropout(working_precision(self.items(batch["items"]) + self.positions))
        future = rows.new_full((LENGTH, LENGTH), -1e4).triu(1)
        # Only the last position's output is used, so the top layer computes no other, and needs no mask.
        last = torch.full((len(rows), 1), LENGTH - 1, device=rows.device)
        *lower, top = self.layers
        for layer in lower:
            rows = layer(rows, future)
        summary = top(rows, only=last)[:, 0]
        return linear(summary, self.items.weight[1:])
