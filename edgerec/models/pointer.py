"""pointer: a transformer over the window whose positions vote for their own control and device."""

from typing import Annotated

import torch
from msgspec import Meta
from torch import Tensor, nn

from edgerec.home.habits.window import AGE, CONTROL, DEVICE, GAP, GAP_BINS, HOUR, LENGTH, WEEKDAY, Vocabulary
from edgerec.models.base import Batch, Model, possible
from edgerec.models.layers import embedding, vectors, working_precision
from edgerec.models.recipe import Recipe, Share
from edgerec.models.transformer import Layer

HEADS, WEEK = 4, 7 * 24


class Settings(Recipe, frozen=True):
    width: Annotated[int, Meta(ge=HEADS, le=512, multiple_of=HEADS)] = 48
    layers: Annotated[int, Meta(ge=1, le=12)] = 2
    relations: bool = True  # whether a token is told how it stands to now and to the other actions
    shifted: Share = 0.0  # of the training examples, moved to other weekdays
    members: Annotated[int, Meta(ge=1, le=16)] = (
        1  # networks, trained apart, whose probabilities are averaged
    )


class Pointer(Model):
    inputs = ("window", "now")
    recipe: Settings = Settings(learning_rate=2e-3, l2=1e-5, epochs=60, patience=5, bfloat16=True)

    def build(self) -> None:
        vocabulary = Vocabulary(self.info.vocabulary or ())
        self.members = nn.ModuleList(
            PointerNetwork(vocabulary, self.recipe) for _ in range(self.recipe.members)
        )

    def forward(self, batch: Batch) -> Tensor:
        logits: list[Tensor] = [member(batch["window"], batch["now"]) for member in self.members]
        return torch.stack(logits).log_softmax(-1).logsumexp(0) if len(logits) > 1 else logits[0]

    def loss(self, batch: Batch) -> Tensor:
        logits = (possible(member(*self._shifted(batch)), batch) for member in self.members)
        return torch.stack([nn.functional.cross_entropy(one, batch["label"]) for one in logits]).sum()

    def _shifted(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Weekdays let a network learn its examples by heart, so some are moved by whole days."""
        window, now = batch["window"].clone(), batch["now"].clone()
        days = torch.randint_like(now[:, :1], 7) * (torch.rand_like(now[:, :1].float()) < self.recipe.shifted)
        window[..., WEEKDAY], now[:, :1] = (window[..., WEEKDAY] + days) % 7, (now[:, :1] + days) % 7
        return window, now


class PointerNetwork(nn.Module):
    devices_of: Tensor

    def __init__(self, vocabulary: Vocabulary, recipe: Settings) -> None:
        super().__init__()
        width, actions = recipe.width, len(vocabulary.actions)
        sizes = {DEVICE: len(vocabulary.devices) + 1, CONTROL: actions + 1, WEEKDAY: 7, HOUR: 24}
        sizes |= {AGE: GAP_BINS, GAP: GAP_BINS}
        self.columns = nn.ModuleList(embedding(sizes[column], width) for column in sorted(sizes))
        self.positions = vectors(LENGTH + 1, width)
        self.relations = Relations(width) if recipe.relations else None
        self.same_control = nn.Parameter(torch.zeros(HEADS, 1, 1))
        self.same_device = nn.Parameter(torch.zeros(HEADS, 1, 1))
        self.hours_apart = nn.Parameter(torch.zeros(47, HEADS))
        self.layers = nn.ModuleList(Layer(width, HEADS, recipe.dropout) for _ in range(recipe.layers))
        self.output = nn.Linear(width, actions)
        self.votes = nn.Sequential(nn.Linear(2 * width, width), nn.ReLU(), nn.Linear(width, 2))
        devices = [vocabulary.devices[key] for key, _ in vocabulary.actions]
        self.register_buffer("devices_of", torch.tensor(devices), persistent=False)

    def forward(self, window: Tensor, now: Tensor) -> Tensor:
        # The query token is an action with no device, at the present time.
        query = nn.functional.pad(now, (WEEKDAY, GAP - HOUR))
        tokens = torch.cat((window, query[:, None]), 1)
        rows = self.positions + sum(table(tokens[..., i]) for i, table in enumerate(self.columns))

        control, device, hour = (tokens[..., i, None] for i in (CONTROL, DEVICE, HOUR))
        same_control, same_device = (control == control.mT).float(), (device == device.mT).float()
        if self.relations:
            rows = rows + self.relations(tokens, same_control, same_device)
        apart = (hour - hour.mT + 23).flatten()
        bias = self.hours_apart.T.index_select(1, apart).view(HEADS, *same_control.shape).transpose(0, 1)
        bias = self.same_control * same_control[:, None] + self.same_device * same_device[:, None] + bias
        rows, bias = working_precision(rows), working_precision(bias)
        for layer in self.layers:
            rows = layer(rows, bias)

        past, present = rows.split(LENGTH, 1)
        for_control, for_device = self.votes(torch.cat((past, past * present), -1)).float().unbind(-1)
        # Column 0 takes the votes of padding and of unknown actions.
        nothing = for_control.new_zeros(len(window), len(self.devices_of) + 1)
        by_control = nothing.scatter_add(1, window[..., CONTROL], for_control)[:, 1:]
        by_device = nothing.scatter_add(1, window[..., DEVICE], for_device).index_select(1, self.devices_of)
        logits: Tensor = self.output(present[:, 0]) + by_control + by_device
        return logits


class Relations(nn.Module):
    """What holds in any home, whatever the ids: who repeats whom, and how long before now."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.repeats = nn.Linear(3 * (LENGTH + 1), width, bias=False)
        self.hours_ago, self.time_of_day = embedding(WEEK, width), embedding(24, width)

    def forward(self, tokens: Tensor, same_control: Tensor, same_device: Tensor) -> Tensor:
        moment = tokens[..., WEEKDAY] * 24 + tokens[..., HOUR]
        ago = (moment[:, LENGTH:] - moment + WEEK) % WEEK
        # An action that followed the like of the latest one may well follow it again.
        after = nn.functional.pad(same_control[:, :-1], (0, 0, 1, 0))
        repeats: Tensor = self.repeats(torch.cat((same_control, same_device, after), -1))
        rows: Tensor = repeats + self.hours_ago(ago) + self.time_of_day(ago % 24)
        return rows
