"""SmartSense (Jeon, Kim, Yoon, Lee, Kang; CIKM 2022).

Where the paper is silent: the activation is ReLU, the output matrix is not tied to the control
embeddings, and each step draws 256 neighbouring pairs from the routines, whose mean loss has weight 1.
"""

from collections.abc import Collection
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid

from edgerec.home.window import CONTROL, DEVICE, HOUR, LENGTH, WEEKDAY, Vocabulary
from edgerec.hub.model_file import ModelInfo
from edgerec.models.base import Batch, Model, Recipe
from edgerec.models.transformer import Layer, embedding

WIDTH, LAYERS, HEADS, DROPOUT = 50, 2, 2, 0.1
NEGATIVES = 5
ROUTINE_PAIRS = 256


class QueriedEncoder(nn.Module):
    """f(X, q): transformer layers over the rows of X, then their mean weighted by attention to q."""

    def __init__(self, query_width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(*(Layer(WIDTH, HEADS, DROPOUT) for _ in range(LAYERS)))
        self.key = nn.Linear(WIDTH, query_width)

    def forward(self, rows: Tensor, query: Tensor) -> Tensor:
        hidden: Tensor = self.layers(rows)
        weights = (torch.tanh(self.key(hidden)) @ query.unsqueeze(-1)).softmax(1)
        return (weights.transpose(1, 2) @ hidden).squeeze(1)


class SmartSense(Model):
    inputs = ("window", "now")
    recipe = Recipe(learning_rate=1e-3, l2=1e-5, batch=1024, epochs=100, patience=8)

    def __init__(self, info: ModelInfo, *, without: Collection[str] = ()) -> None:
        """`without` takes the paper's ablations: "act", "seq" and "reg"."""
        super().__init__(info)
        vocabulary = Vocabulary(info.vocabulary or ())
        self.without = without
        self.devices = embedding(len(vocabulary.devices) + 1, WIDTH)
        self.controls = embedding(len(vocabulary.actions) + 1, WIDTH)
        self.weekdays = embedding(7, WIDTH)
        self.hours = embedding(8, WIDTH)
        self.action_query = nn.Parameter(torch.randn(WIDTH) * WIDTH**-0.5)
        self.action_encoder = QueriedEncoder(WIDTH)
        self.positions = nn.Parameter(torch.randn(LENGTH, WIDTH) * WIDTH**-0.5)
        self.sequence_encoder = QueriedEncoder(2 * WIDTH)
        self.output = nn.Linear(WIDTH, len(vocabulary.actions), bias=False)
        self._pairs = torch.zeros(0, 2, dtype=torch.long)
        self._outside = torch.zeros(0, 0)

    def forward(self, batch: Batch) -> Tensor:
        window, now = batch["window"], batch["now"]
        device, control, weekday, hour = (window[..., i].flatten() for i in (DEVICE, CONTROL, WEEKDAY, HOUR))
        parts = [device, control, weekday, _three_hours(hour)]
        if self.training:  # a batch holds few distinct actions, so each is encoded once
            distinct, places = torch.stack(parts, 1).unique(dim=0, return_inverse=True)
            actions = self._encode_actions(*distinct.T).index_select(0, places)
        else:
            actions = self._encode_actions(*parts)
        rows = actions.view(-1, LENGTH, WIDTH) + self.positions
        if "seq" in self.without:
            summary = rows.mean(1)
        else:
            query = torch.cat((self.weekdays(now[:, 0]), self.hours(_three_hours(now[:, 1]))), 1)
            summary = self.sequence_encoder(rows, query)
        logits: Tensor = self.output(summary)
        return logits

    def _encode_actions(self, device: Tensor, control: Tensor, weekday: Tensor, hour: Tensor) -> Tensor:
        parts = (self.devices(device), self.controls(control), self.weekdays(weekday), self.hours(hour))
        rows = torch.cat(parts, 1).view(-1, len(parts), WIDTH)
        return rows.mean(1) if "act" in self.without else self.action_encoder(rows, self.action_query)

    def use_routines(self, routines: list[list[int]]) -> None:
        devices = self.devices.num_embeddings
        pairs = [
            (pair, routine)
            for routine in routines
            if len(set(routine)) < devices - 1
            for pair in pairwise(routine)
        ]
        self._pairs = torch.tensor([pair for pair, _ in pairs], dtype=torch.long)
        self._outside = torch.ones(len(pairs), devices)
        for row, (_, routine) in enumerate(pairs):
            self._outside[row, [0, *routine]] = 0

    def penalty(self) -> Tensor | float:
        """The routine regulariser: a device is drawn to the next in its routine, and away from outsiders."""
        if "reg" in self.without or not len(self._pairs):
            return 0.0
        drawn = torch.randint(len(self._pairs), (ROUTINE_PAIRS,))
        negatives = self._outside[drawn].multinomial(NEGATIVES, replacement=True)
        vectors = self.devices(torch.cat((self._pairs[drawn], negatives), 1).to(self.positions.device))
        similarity = (vectors[:, 1:] * vectors[:, :1]).sum(-1)
        return -(logsigmoid(similarity[:, 0]) + logsigmoid(-similarity[:, 1:]).sum(1)).mean()


def _three_hours(hour: Tensor) -> Tensor:
    return torch.arange(24, device=hour.device).floor_divide(3).index_select(0, hour)
