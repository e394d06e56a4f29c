"""habit: turns each candidate's counters into a score. It knows no ids, so one model fits any home."""

import copy

import torch
from torch import Tensor, nn

from edgerec.models.base import Batch, Model
from edgerec.models.recipe import Recipe

WIDTH, INNER, HEADS = 96, 48, 2


class Standardised(nn.Linear):
    """A linear layer on inputs that are first centred and scaled."""

    centre: Tensor
    scale: Tensor

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs)
        self.register_buffer("centre", torch.zeros(inputs))
        self.register_buffer("scale", torch.ones(inputs))

    def forward(self, input: Tensor) -> Tensor:
        return nn.functional.linear(input, *self._folded())

    def plain(self) -> nn.Linear:
        layer = nn.Linear(self.in_features, self.out_features)
        layer.weight, layer.bias = (nn.Parameter(value.detach()) for value in self._folded())
        return layer

    def _folded(self) -> tuple[Tensor, Tensor]:
        weight = self.weight / self.scale
        return weight, self.bias - weight @ self.centre


class HabitModel(Model):
    inputs = ("habits", "activity")
    outputs = ("probabilities", "soon")
    scores_candidates = True
    recipe = Recipe(learning_rate=5e-4, batch=128, epochs=20, patience=3)

    def build(self) -> None:
        info = self.info
        self.encode = nn.Sequential(Standardised(len(info.habit_features), WIDTH), nn.ReLU())
        self.attend = nn.Linear(WIDTH, HEADS, bias=False)
        self.rivals = nn.Linear(HEADS * WIDTH, INNER)
        self.own = nn.Linear(WIDTH, INNER, bias=False)
        self.score = nn.Sequential(nn.ReLU(), nn.Linear(INNER, 1, bias=False))
        self.soon = nn.Sequential(Standardised(len(info.activity_features), 32), nn.ReLU(), nn.Linear(32, 1))

    def forward(self, batch: Batch) -> Tensor:
        hidden = self.encode(batch["habits"])
        # Each head picks out strong candidates, and every candidate is then scored in the light of those.
        attention = self.attend(hidden)
        if "offset" in batch:  # marks padding, and sampled candidates that stand for several
            attention = attention + batch["offset"].unsqueeze(-1)
        rivals = self.rivals((attention.softmax(-2).mT @ hidden).reshape(-1, HEADS * WIDTH))
        if hidden.dim() == 3:
            rivals = rivals.unsqueeze(1)
        logits: Tensor = self.score(self.own(hidden) + rivals).squeeze(-1)
        return logits

    def standardise(self, habits: Tensor, activity: Tensor) -> None:
        """Set the centre and scale of each feature from sample rows, before training from nothing."""
        for stack, rows in ((self.encode, habits), (self.soon, activity)):
            stack.get_buffer("0.centre").copy_(rows.mean(0))
            stack.get_buffer("0.scale").copy_(rows.std(0).clamp(min=0.3))

    def serving(self) -> nn.Module:
        return _OneList(self).eval()


class _OneList(nn.Module):
    def __init__(self, model: HabitModel) -> None:
        super().__init__()
        self.model = copy.deepcopy(model)
        for stack in (self.model.encode, self.model.soon):
            if isinstance(stack[0], Standardised):
                stack[0] = stack[0].plain()

    def forward(self, habits: Tensor, activity: Tensor) -> tuple[Tensor, ...]:
        return self.model({"habits": habits}).softmax(0), self.model.soon(activity).sigmoid()
