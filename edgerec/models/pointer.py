"""pointer: a transformer over the window whose positions vote for their own control and device."""

import torch
from torch import Tensor, nn

from edgerec.home.window import AGE, CONTROL, DEVICE, GAP, GAP_BINS, HOUR, LENGTH, WEEKDAY, Vocabulary
from edgerec.hub.model_file import ModelInfo
from edgerec.models.base import Batch, Model, Recipe
from edgerec.models.transformer import Layer, embedding

WIDTH, LAYERS, HEADS, DROPOUT = 48, 2, 4, 0.1


class Pointer(Model):
    inputs = ("window", "now")
    recipe = Recipe(learning_rate=2e-3, l2=1e-5, batch=256, epochs=60, patience=5)

    controls_of: Tensor
    devices_of: Tensor

    def __init__(self, info: ModelInfo) -> None:
        super().__init__(info)
        vocabulary = Vocabulary(info.vocabulary or ())
        actions = len(vocabulary.actions)
        sizes = {DEVICE: len(vocabulary.devices) + 1, CONTROL: actions + 1, WEEKDAY: 7, HOUR: 24}
        sizes |= {AGE: GAP_BINS, GAP: GAP_BINS}
        self.columns = nn.ModuleList(embedding(sizes[column], WIDTH) for column in sorted(sizes))
        self.positions = nn.Parameter(torch.randn(LENGTH + 1, WIDTH) * WIDTH**-0.5)
        self.same_control = nn.Parameter(torch.zeros(HEADS, 1, 1))
        self.same_device = nn.Parameter(torch.zeros(HEADS, 1, 1))
        self.hours_apart = nn.Parameter(torch.zeros(47, HEADS))
        self.layers = nn.ModuleList(Layer(WIDTH, HEADS, DROPOUT) for _ in range(LAYERS))
        self.output = nn.Linear(WIDTH, actions)
        self.votes = nn.Sequential(nn.Linear(2 * WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, 2))
        devices = [vocabulary.devices[key] for key, _ in vocabulary.actions]
        self.register_buffer("controls_of", torch.arange(1, actions + 1), persistent=False)
        self.register_buffer("devices_of", torch.tensor(devices), persistent=False)

    def forward(self, batch: Batch) -> Tensor:
        window, now = batch["window"], batch["now"]
        # The query token is an action with no device, at the present time.
        query = nn.functional.pad(now, (WEEKDAY, GAP - HOUR))
        tokens = torch.cat((window, query[:, None]), 1)
        rows = self.positions + sum(table(tokens[..., i]) for i, table in enumerate(self.columns))

        control, device, hour = (tokens[..., i, None] for i in (CONTROL, DEVICE, HOUR))
        bias = nn.functional.embedding(hour - hour.mT + 23, self.hours_apart).permute(0, 3, 1, 2)
        bias = bias + self.same_control * (control == control.mT).float()[:, None]
        bias = bias + self.same_device * (device == device.mT).float()[:, None]
        for layer in self.layers:
            rows = layer(rows, bias)

        past, present = rows[:, :LENGTH], rows[:, LENGTH:]
        for_control, for_device = self.votes(torch.cat((past, past * present), -1)).split(1, -1)
        votes = for_control * (control[:, :LENGTH] == self.controls_of).float()
        votes = votes + for_device * (device[:, :LENGTH] == self.devices_of).float()
        logits: Tensor = self.output(present[:, 0]) + votes.sum(1)
        return logits
