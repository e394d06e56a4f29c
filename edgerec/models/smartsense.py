"""SmartSense (Jeon, Kim, Yoon, Lee, Kang; CIKM 2022)."""

from typing import Literal

import torch
from torch import Tensor, nn

from edgerec.home.habits.window import CONTROL, DEVICE, HOUR, LENGTH, WEEKDAY, Vocabulary
from edgerec.models.base import Batch, Model
from edgerec.models.layers import embedding, three_hours, vectors
from edgerec.models.recipe import Weight
from edgerec.models.routine_loss import RoutineLoss
from edgerec.models.transformer import Activation, Layer, TransformerRecipe


class SmartSenseRecipe(TransformerRecipe, frozen=True):
    """SmartSense's settings. The sizes are those of both encoders."""

    without: Literal["nothing", "act", "seq", "reg", "all"] = "nothing"  # the paper's ablations
    # What the paper leaves open.
    activation: Activation = "gelu"
    tied: bool = True  # whether the output matrix is the control embeddings
    routine_weight: Weight = 0.1
    spread: Weight = 0.1  # the standard deviation that embeddings start with
    position_spread: Weight = 0.7


class QueriedEncoder(nn.Module):
    """f(X, q): transformer layers over the rows of X, then their mean weighted by attention to q."""

    def __init__(self, recipe: SmartSenseRecipe, query_width: int) -> None:
        super().__init__()
        layers = (Layer(recipe, recipe.activation) for _ in range(recipe.layers))
        self.layers = nn.Sequential(*layers)
        self.key = nn.Linear(recipe.width, query_width)
        self.attention = nn.Softmax(1)

    def forward(self, rows: Tensor, query: Tensor) -> Tensor:
        hidden: Tensor = self.layers(rows)
        keys = torch.tanh(self.key(hidden))
        weights: Tensor = self.attention((keys * query.to(keys.dtype).unsqueeze(-2)).sum(-1, keepdim=True))
        return (weights * hidden).sum(1)


class SmartSense(Model):
    """Encodes each action, then the window, with the present time as the query."""

    inputs = ("window", "now")
    recipe: SmartSenseRecipe = SmartSenseRecipe(
        learning_rate=1e-3, l2=1e-5, batch=1024, patience=10, average=1, bfloat16=True
    )

    def build(self) -> None:
        recipe, width = self.recipe, self.recipe.width
        self.devices = embedding(
            len(Vocabulary(self.info.vocabulary or ()).devices) + 1, width, recipe.spread
        )
        self.controls = embedding(self.action_count + 1, width, recipe.spread)
        self.weekdays, self.hours = embedding(7, width, recipe.spread), embedding(8, width, recipe.spread)
        self.action_query = vectors(width)
        self.action_encoder = QueriedEncoder(recipe, width) if self.has("act") else None
        self.positions = nn.Parameter(torch.randn(LENGTH, width) * recipe.position_spread)
        self.sequence_encoder = QueriedEncoder(recipe, 2 * width)
        self.output = None if recipe.tied else nn.Linear(width, self.action_count, bias=False)
        self.routine_loss: RoutineLoss | None = None

    def forward(self, batch: Batch) -> Tensor:
        window, now = batch["window"], batch["now"]
        device, control, weekday, hour = (window[..., i].flatten() for i in (DEVICE, CONTROL, WEEKDAY, HOUR))
        parts = torch.stack((device, control, weekday, three_hours(hour)))
        if len(window) > 1:  # a batch holds few distinct actions, so each is encoded once
            distinct, places = _distinct(parts)
            actions = self.encode_actions(distinct).index_select(0, places)
        else:
            actions = self.encode_actions(parts)
        rows = actions.view(len(window), LENGTH, -1) + self.positions.to(actions.dtype)
        query = torch.cat((self.weekdays(now[:, 0]), self.hours(three_hours(now[:, 1]))), 1)
        # The paper's ablation keeps the layers and averages their outputs, which is what a zero query does.
        summary = self.sequence_encoder(rows, query if self.has("seq") else torch.zeros_like(query))
        return nn.functional.linear(summary, self.output.weight if self.output else self.controls.weight[1:])

    def encode_actions(self, parts: Tensor) -> Tensor:
        """`parts` is [4, actions]: device, control, weekday and 3-hour bin."""
        tables = (self.devices, self.controls, self.weekdays, self.hours)
        rows = torch.stack([table(part) for table, part in zip(tables, parts, strict=True)], 1)
        return self.action_encoder(rows, self.action_query) if self.action_encoder else rows.mean(1)

    def use_routines(self, routines: list[list[int]]) -> None:
        if routines and self.has("reg"):
            self.routine_loss = RoutineLoss(routines, self.devices.num_embeddings - 1)

    def loss(self, batch: Batch) -> Tensor:
        penalty = self.routine_loss(self.devices.weight) if self.routine_loss else 0.0
        return super().loss(batch) + self.recipe.routine_weight * penalty

    def has(self, part: str) -> bool:
        """False if an ablation leaves out this part: "act", "seq" or "reg"."""
        return self.recipe.without not in (part, "all")


def _distinct(parts: Tensor) -> tuple[Tensor, Tensor]:
    """The distinct columns, and the place of each column among them."""
    keys, places = (parts[0] << 40 | parts[1] << 8 | parts[2] << 4 | parts[3]).unique(return_inverse=True)
    # Padded to a round count, since torch prepares a bfloat16 kernel for every new shape.
    distinct = parts.new_zeros(len(parts), len(keys) + -len(keys) % 64)
    distinct[:, places] = parts
    return distinct, places
