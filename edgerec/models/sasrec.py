"""SASRec (Kang, McAuley; ICDM 2018): a causal transformer, whose last position scores the items."""

import torch
from torch import Tensor, nn

from edgerec.home.habits.window import LENGTH
from edgerec.models.base import Batch, Model
from edgerec.models.layers import Dropout, embedding, working_precision
from edgerec.models.recipe import Recipe, Weight
from edgerec.models.transformer import Layer

HEADS = 2


class Settings(Recipe, frozen=True):
    spread: Weight = 50**-0.5  # the standard deviation that embeddings start with


class SASRec(Model):
    inputs = ("items",)
    recipe: Settings = Settings(learning_rate=3e-3, l2=1e-5, batch=512, epochs=60, patience=4, bfloat16=True)

    def build(self) -> None:
        width, dropout = self.recipe.width, self.recipe.dropout
        self.items = embedding(self.action_count + 1, width, self.recipe.spread)
        self.positions = nn.Parameter(torch.randn(LENGTH, width) * self.recipe.spread)
        self.dropout = Dropout(dropout)
        self.first, self.second = Layer(width, HEADS, dropout), Layer(width, HEADS, dropout)

    def forward(self, batch: Batch) -> Tensor:
        rows = self.dropout(working_precision(self.items(batch["items"]) + self.positions))
        future = rows.new_full((LENGTH, LENGTH), -1e4).triu(1)
        # The last position sees all the others, and nothing reads theirs from the top layer.
        last = torch.full((len(rows), 1), LENGTH - 1, device=rows.device)
        summary = self.second(self.first(rows, future), only=last)[:, 0]
        return nn.functional.linear(summary, self.items.weight[1:])
