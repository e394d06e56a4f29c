"""CA-RNN (Liu, Wu, Wang, Li, Wang; ICDM 2016): the context picks the input matrix, the gap the transition.

    h_t = f(r_t M_context + h_{t-1} W_gap),   score(v) = (h W_gap) · (r_v M_context)

A context's matrix is the sum of one for the weekday and one for the 3-hour bin, and f is tanh.
"""

import torch
from torch import Tensor, nn

from edgerec.home.habits.window import AGE, CONTROL, GAP, GAP_BINS, HOUR, WEEKDAY
from edgerec.models.base import Batch, Model
from edgerec.models.layers import embedding, three_hours
from edgerec.models.recipe import Recipe

CONTEXTS = 7 + 8  # weekdays, then 3-hour bins
GAPS = 8  # classes of the time between two actions, each of four of the window's bins


class CARNN(Model):
    """A recurrent network whose matrices are chosen by the time of each action and the gap after it."""

    inputs = ("window", "now")
    recipe = Recipe(learning_rate=3e-3, l2=1e-5, batch=512, epochs=60, patience=4, width=32, bfloat16=True)

    def build(self) -> None:
        width = self.recipe.width
        self.items = embedding(self.action_count + 1, width)
        # Each layer holds the matrices of all contexts, or of all gaps, side by side.
        self.by_context, self.by_present = (nn.Linear(width, CONTEXTS * width, bias=False) for _ in range(2))
        self.by_gap = nn.Linear(width, GAPS * width, bias=False)

    def forward(self, batch: Batch) -> Tensor:
        window, now = batch["window"], batch["now"]
        # Multiplying every item by every context's matrix is cheaper than picking a matrix for each action.
        table = self.by_context(self.items.weight).view(-1, self.recipe.width).float()
        contexts = _contexts(window[..., WEEKDAY], window[..., HOUR])
        rows = nn.functional.embedding(window[..., CONTROL, None] * CONTEXTS + contexts, table).sum(2)
        gaps = torch.cat((window[:, 1:, GAP], window[:, -1:, AGE]), 1) // (GAP_BINS // GAPS)
        state = torch.zeros_like(rows[:, 0])
        for row, gap in zip(rows.unbind(1), gaps.split(1, 1), strict=True):
            state = _through(self.by_gap, (row + state).tanh(), gap)
        query = _through(self.by_present, state, _contexts(now[:, 0], now[:, 1]))
        return nn.functional.linear(query, self.items.weight[1:])


def _contexts(weekday: Tensor, hour: Tensor) -> Tensor:
    return torch.stack((weekday, 7 + three_hours(hour)), -1)


def _through(matrices: nn.Linear, state: Tensor, chosen: Tensor) -> Tensor:
    """Each row of `state` times the sum of its `chosen` matrices."""
    products: Tensor = matrices(state).view(len(state), -1, state.shape[1])
    return products.gather(1, chosen[..., None].expand(-1, -1, state.shape[1])).sum(1)
