"""pointer: a transformer over the window whose positions vote for their own control and device."""

import torch
from torch import Tensor, nn

from edgerec.home.habits.window import AGE, CONTROL, DEVICE, GAP, GAP_BINS, HOUR, LENGTH, WEEKDAY, Vocabulary
from edgerec.models.base import Batch, Model
from edgerec.models.layers import embedding, vectors, working_precision
from edgerec.models.transformer import Layer, TransformerRecipe

WEEK = 7 * 24  # hours


class PointerRecipe(TransformerRecipe, frozen=True):
    """The settings of `pointer`."""

    relations: bool = True  # whether a token is told its age, and which other actions it repeats


class Pointer(Model):
    """Scores an action by a linear layer, plus the votes of the window's actions for it and its device."""

    inputs = ("window", "now")
    recipe: PointerRecipe = PointerRecipe(
        learning_rate=2e-3, l2=1e-5, epochs=60, patience=5, bfloat16=True, width=48, heads=4
    )
    devices_of: Tensor

    def build(self) -> None:
        recipe, vocabulary = self.recipe, Vocabulary(self.info.vocabulary or ())
        width, heads, actions = recipe.width, recipe.heads, self.action_count
        sizes = {DEVICE: len(vocabulary.devices) + 1, CONTROL: actions + 1, WEEKDAY: 7, HOUR: 24}
        sizes |= {AGE: GAP_BINS, GAP: GAP_BINS}
        self.columns = nn.ModuleList(embedding(sizes[column], width) for column in sorted(sizes))
        self.positions = vectors(LENGTH + 1, width)
        self.relations = Relations(width) if recipe.relations else None
        self.same_control = nn.Parameter(torch.zeros(heads, 1, 1))
        self.same_device = nn.Parameter(torch.zeros(heads, 1, 1))
        self.hours_apart = nn.Parameter(torch.zeros(47, heads))  # for -23 to 23 hours
        self.layers = nn.ModuleList(Layer(recipe) for _ in range(recipe.layers))
        self.output = nn.Linear(width, actions)
        self.votes = nn.Sequential(nn.Linear(2 * width, width), nn.ReLU(), nn.Linear(width, 2))
        devices = [vocabulary.devices[key] for key, _ in vocabulary.actions]
        self.register_buffer("devices_of", torch.tensor(devices), persistent=False)

    def forward(self, batch: Batch) -> Tensor:
        window, now = batch["window"], batch["now"]
        # The query token is an action with no device, at the present time.
        query = nn.functional.pad(now, (WEEKDAY, GAP - HOUR))
        tokens = torch.cat((window, query[:, None]), 1)
        rows = self.positions + sum(table(tokens[..., i]) for i, table in enumerate(self.columns))

        control, device, hour = (tokens[..., i, None] for i in (CONTROL, DEVICE, HOUR))
        same_control, same_device = (control == control.mT).float(), (device == device.mT).float()
        if self.relations:
            rows = rows + self.relations(tokens, same_control, same_device)
        apart = (hour - hour.mT + 23).flatten()
        bias = self.hours_apart.T.index_select(1, apart).view(-1, *same_control.shape).transpose(0, 1)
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
    """Features that do not depend on ids: which actions repeat each other, and how old each one is."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.repeats = nn.Linear(3 * (LENGTH + 1), width, bias=False)
        self.hours_ago, self.time_of_day = embedding(WEEK, width), embedding(24, width)

    def forward(self, tokens: Tensor, same_control: Tensor, same_device: Tensor) -> Tensor:
        moment = tokens[..., WEEKDAY] * 24 + tokens[..., HOUR]
        ago = (moment[:, LENGTH:] - moment + WEEK) % WEEK
        # Marks the actions that came right after each control: they may follow it again.
        after = nn.functional.pad(same_control[:, :-1], (0, 0, 1, 0))
        repeats: Tensor = self.repeats(torch.cat((same_control, same_device, after), -1))
        rows: Tensor = repeats + self.hours_ago(ago) + self.time_of_day(ago % 24)
        return rows
