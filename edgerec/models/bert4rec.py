"""BERT4Rec (Sun et al.; CIKM 2019): a bidirectional transformer that fills in masked items."""

from typing import Annotated

import torch
from msgspec import Meta
from torch import Tensor, nn

from edgerec.home.habits.window import LENGTH
from edgerec.models.base import Batch, Model, possible
from edgerec.models.layers import Dropout, embedding, linear, vectors, working_precision
from edgerec.models.transformer import Layer, TransformerRecipe


class BERT4RecRecipe(TransformerRecipe, frozen=True):
    """BERT4Rec's settings."""

    cloze: Annotated[int, Meta(ge=0, lt=LENGTH)] = 1  # past items masked in training, beside the next one


class BERT4Rec(Model):
    """Predicts the next action as a mask that is put after the window."""

    inputs = ("items",)
    recipe: BERT4RecRecipe = BERT4RecRecipe(
        learning_rate=3e-3, l2=1e-5, batch=512, epochs=60, patience=4, bfloat16=True
    )

    def build(self) -> None:
        width, dropout = self.recipe.width, self.recipe.dropout
        self.mask = self.action_count + 1
        self.items, self.positions = embedding(self.mask + 1, width), vectors(LENGTH + 1, width)
        self.dropout = Dropout(dropout)
        self.layers = nn.ModuleList(Layer(self.recipe, "gelu") for _ in range(self.recipe.layers))
        self.head = nn.Sequential(nn.Linear(width, width), nn.GELU())
        self.bias = nn.Parameter(torch.zeros(self.action_count))

    def forward(self, batch: Batch) -> Tensor:
        items = batch["items"]
        return self._fill(items, items.new_zeros(len(items), 0))[0]

    def loss(self, batch: Batch) -> Tensor:
        items = batch["items"]
        masked = torch.rand(items.shape, device=items.device).topk(self.recipe.cloze).indices
        following, *past = self._fill(items.scatter(1, masked, self.mask), masked)
        loss = nn.functional.cross_entropy(possible(following, batch), batch["label"])
        for logits, label in zip(past, items.gather(1, masked).T - 1, strict=True):
            total = nn.functional.cross_entropy(logits, label, ignore_index=-1, reduction="sum")
            loss = loss + total / len(items)
        return loss / (1 + len(past))

    def _fill(self, items: Tensor, masked: Tensor) -> list[Tensor]:
        """Logits for a mask that is put after the items, then for the positions `masked`."""
        tokens = nn.functional.pad(items, (0, 1), value=self.mask)
        rows = self.dropout(working_precision(self.items(tokens) + self.positions))
        *lower, top = self.layers
        for layer in lower:
            rows = layer(rows)
        filled = top(rows, only=nn.functional.pad(masked, (1, 0), value=LENGTH))
        return [linear(one, self.items.weight[1:-1], self.bias) for one in self.head(filled).unbind(1)]
