"""The transformer layer that SmartSense, pointer, SASRec and BERT4Rec share."""

from typing import Annotated, Literal

import torch
from msgspec import Meta
from torch import Tensor, nn

from edgerec.models.layers import Dropout, Linear, linear, working_precision
from edgerec.models.recipe import Recipe, Size

Activation = Literal["relu", "gelu"]


class TransformerRecipe(Recipe, frozen=True):
    """The sizes of a transformer. The defaults are those of the SmartSense paper."""

    layers: Annotated[int, Meta(ge=1, le=12)] = 2
    heads: Size = 2
    expansion: Annotated[int, Meta(ge=1, le=16)] = 4  # the feed-forward layer is this many times as wide

    def __post_init__(self) -> None:
        if self.width % self.heads:
            raise ValueError(f"width ({self.width}) must be a multiple of heads ({self.heads})")


class Layer(nn.Module):
    """Multi-head attention, then a feed-forward network; dropout, a residual and layer norm after each."""

    def __init__(self, recipe: TransformerRecipe, activation: Activation = "relu") -> None:
        super().__init__()
        width, inner = recipe.width, recipe.expansion * recipe.width
        self.heads = recipe.heads
        self.project = nn.Linear(width, 3 * width)  # to queries, keys and values
        self.attention = nn.Softmax(-1)  # a module, so that the analyses can hook into it
        self.merge = Linear(width, width)
        nonlinear = nn.ReLU() if activation == "relu" else nn.GELU()
        self.feed_forward = nn.Sequential(Linear(width, inner), nonlinear, Linear(inner, width))
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(2))
        self.dropout = Dropout(recipe.dropout)

    def forward(self, rows: Tensor, bias: Tensor | None = None, only: Tensor | None = None) -> Tensor:
        """`bias` is added to the attention scores. `only` [batch, n] limits the output to those positions."""
        batch, length, width = rows.shape
        size = width // self.heads
        # The rows stay a matrix outside attention, which exports to fewer operators.
        flat = working_precision(rows).reshape(batch * length, width)
        asking = flat
        if only is not None:
            starts = torch.arange(batch, device=rows.device)[:, None] * length
            asking = flat.index_select(0, (starts + only).flatten())
        # Three products, because splitting the result of one costs several copies in the backward pass.
        parts = zip(
            (asking, flat, flat), self.project.weight.chunk(3), self.project.bias.chunk(3), strict=True
        )
        queries, keys, values = (
            linear(*part).view(batch, -1, self.heads, size).transpose(1, 2).contiguous() for part in parts
        )
        scores = queries @ keys.mT * size**-0.5
        attended = self.attention(scores if bias is None else scores + bias) @ values
        flat = self.norms[0](asking + self.dropout(self.merge(attended.transpose(1, 2).reshape(-1, width))))
        out: Tensor = self.norms[1](flat + self.dropout(self.feed_forward(flat)))
        return out.view(batch, -1, width)
