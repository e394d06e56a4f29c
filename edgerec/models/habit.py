"""habit: turns each candidate's counters into a score.

The starter knows no ids, so it fits any home. A tuned model adds `HomeLayers`, which know one home's devices.
"""

import copy

import torch
from torch import Tensor, nn

from edgerec.models.base import Batch, Model
from edgerec.models.home_layers import HomeLayers
from edgerec.models.recipe import Recipe

WIDTH, INNER, HEADS = 96, 48, 2  # of the starter; its checkpoints depend on them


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
        """The same function as one linear layer, which still carries the centre and scale."""
        layer = nn.Linear(self.in_features, self.out_features)
        layer.register_buffer("centre", self.centre)
        layer.register_buffer("scale", self.scale)
        layer.weight, layer.bias = (nn.Parameter(value.detach()) for value in self._folded())
        return layer

    def _folded(self) -> tuple[Tensor, Tensor]:
        weight = self.weight / self.scale
        return weight, self.bias - weight @ self.centre


class HabitModel(Model):
    """Scores the possible actions, and gives the chance that anybody acts soon."""

    inputs = ("habits", "activity")
    outputs = ("probabilities", "soon")
    scores_candidates = True
    recipe = Recipe(learning_rate=2e-3, batch=128, epochs=12, patience=2)  # for `HomeLayers`

    def build(self) -> None:
        info = self.info
        counters = info.habit_features[:-1] if info.known_states else info.habit_features  # less the id
        self.encode = nn.Sequential(Standardised(len(counters), WIDTH), nn.ReLU())
        self.attend = nn.Linear(WIDTH, HEADS, bias=False)
        self.rivals = nn.Linear(HEADS * WIDTH, INNER)
        self.own = nn.Linear(WIDTH, INNER, bias=False)
        self.score = nn.Sequential(nn.ReLU(), nn.Linear(INNER, 1, bias=False))
        self.soon = nn.Sequential(Standardised(len(info.activity_features), 32), nn.ReLU(), nn.Linear(32, 1))
        self.home = HomeLayers(len(info.known_states), counters) if info.known_states else None

    def forward(self, batch: Batch) -> Tensor:
        offset = batch.get("offset")  # marks padding, and sampled candidates that stand for several
        if self.home is None:
            return self._from_counters(batch["habits"], offset)
        counters = batch["habits"][..., :-1]
        # Tuning leaves the starter's weights alone, so what it knows of homes in general is kept.
        logits = self._from_counters(counters, offset).detach()
        total = (logits if offset is None else logits + offset).logsumexp(-1, keepdim=True)
        standardised = (counters - self.encode.get_buffer("0.centre")) / self.encode.get_buffer("0.scale")
        correction: Tensor = self.home(batch, standardised, logits - total)
        return logits + correction

    def _from_counters(self, counters: Tensor, offset: Tensor | None) -> Tensor:
        hidden = self.encode(counters)
        # Each head picks out strong candidates, and every candidate is then scored in the light of those.
        attention = self.attend(hidden)
        if offset is not None:
            attention = attention + offset.unsqueeze(-1)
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
    """The model as it is exported: one list's inputs, without a batch axis, to both outputs."""

    def __init__(self, model: HabitModel) -> None:
        super().__init__()
        self.model = copy.deepcopy(model)
        for stack in (self.model.encode, self.model.soon):
            if isinstance(stack[0], Standardised):
                stack[0] = stack[0].plain()

    def forward(
        self,
        habits: Tensor,
        activity: Tensor,
        states: Tensor | None = None,
        events: Tensor | None = None,
        time: Tensor | None = None,
    ) -> tuple[Tensor, ...]:
        given = {"habits": habits, "states": states, "events": events, "time": time}
        batch = {name: value for name, value in given.items() if value is not None}
        return self.model(batch).softmax(0), self.model.soon(activity).sigmoid()
