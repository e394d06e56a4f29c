"""SmartSense's routine regulariser: a device is drawn to the next in its routine, and away from outsiders."""

from itertools import pairwise

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

NEGATIVES = 5  # the paper's m


class RoutineLoss:
    """Σ_j -log sigmoid(e_j·e_{j+1}) - Σ_k log sigmoid(-e_j·e_k), as a mean over all j of all routines.

    There are few devices, so each step takes the exact mean over the draws of k, and none is drawn.
    """

    def __init__(self, routines: list[list[int]], devices: int) -> None:
        """Devices count from 1; row 0 of the embeddings is padding."""
        self.together, self.apart = torch.zeros(2, devices + 1, devices + 1)
        for routine in routines:
            outside = sorted(set(range(1, devices + 1)).difference(routine))
            for device, following in pairwise(routine):
                self.together[device, following] += 1
                self.apart[device, outside] += NEGATIVES / max(len(outside), 1)
        self.pairs = max(self.together.sum().item(), 1)

    def __call__(self, embeddings: Tensor) -> Tensor:
        similarity = (embeddings @ embeddings.T).float()
        together, apart = self.together.to(similarity), self.apart.to(similarity)
        loss: Tensor = (
            -(together * logsigmoid(similarity) + apart * logsigmoid(-similarity)).sum() / self.pairs
        )
        return loss
