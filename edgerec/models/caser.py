"""Caser (Tang, Wang; WSDM 2018): horizontal and vertical convolutions over the embedded window."""

import torch
from torch import Tensor, nn

from edgerec.home.habits.window import LENGTH
from edgerec.models.base import Batch, Model
from edgerec.models.layers import Dropout, Linear, embedding, linear, vectors, working_precision
from edgerec.models.recipe import Recipe, Size


class CaserRecipe(Recipe, frozen=True):
    """Caser's settings."""

    horizontal: Size = 8  # filters of each height
    vertical: Size = 4  # filters down the window


class Caser(Model):
    """Treats the embedded window as an image, and scores items from its filters' responses."""

    inputs = ("items",)
    recipe: CaserRecipe = CaserRecipe(
        learning_rate=3e-3, l2=1e-5, batch=512, epochs=60, patience=4, dropout=0.3, bfloat16=True
    )

    def build(self) -> None:
        width, horizontal, vertical = self.recipe.width, self.recipe.horizontal, self.recipe.vertical
        self.items = embedding(self.action_count + 1, width)
        self.horizontal = nn.ParameterList(vectors(horizontal, h * width) for h in range(1, LENGTH + 1))
        self.thresholds = nn.Parameter(torch.zeros(LENGTH * horizontal))
        self.vertical = nn.Linear(LENGTH, vertical)
        self.dropout = Dropout(self.recipe.dropout)
        self.hidden = Linear(LENGTH * horizontal + vertical * width, width)
        self.users = embedding(self.user_count, width, 1 / width) if self.user_count > 1 else None
        self.output = Linear(2 * width if self.users else width, self.action_count)

    def forward(self, batch: Batch) -> Tensor:
        rows = working_precision(self.items(batch["items"]))
        features = (self._horizontal(rows), self.vertical(rows.mT).flatten(1))
        summary = self.hidden(self.dropout(torch.cat(features, 1))).relu()
        if self.users:
            summary = torch.cat((summary, working_precision(self.users(batch["user"]))), 1)
        logits: Tensor = self.output(summary)
        return logits

    def _horizontal(self, rows: Tensor) -> Tensor:
        """The strongest response of each filter, wherever it lies in the window."""
        width = rows.shape[-1]
        # Each filter is copied, zero-padded, to each place where it fits, which leaves one matrix product.
        placed = [
            nn.functional.pad(filters, (start * width, (LENGTH - height - start) * width))
            for height, filters in enumerate(self.horizontal, 1)
            for start in range(LENGTH - height + 1)
        ]
        responses = linear(rows.flatten(1), torch.cat(placed)).T.contiguous().view(len(placed), -1, len(rows))
        strongest = [height.amax(0) for height in responses.split(list(range(LENGTH, 0, -1)))]
        return (torch.cat(strongest).T + self.thresholds.to(rows.dtype)).relu()
