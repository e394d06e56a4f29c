"""How a module's outputs are judged against the labels."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn

from edgerec.models.base import Batch, possible


class Outcome(NamedTuple):
    """The loss and the rank of the right answer, for each example."""

    loss: Tensor
    rank: Tensor  # of the right answer, from 1

    @property
    def hits(self) -> Tensor:
        return self.rank == 1


Objective = Callable[[nn.Module, Batch], Outcome]


def next_action(model: nn.Module, batch: Batch) -> Outcome:
    logits, label = possible(model(batch), batch), batch["label"]
    return Outcome(nn.functional.cross_entropy(logits, label, reduction="none"), rank_of(label, logits))


def acts_soon(head: nn.Module, batch: Batch) -> Outcome:
    logits = head(batch["activity"]).squeeze(1)
    loss = nn.functional.binary_cross_entropy_with_logits(logits, batch["label"], reduction="none")
    return Outcome(loss, 1 + ((logits > 0) != (batch["label"] > 0)))


def rank_of(label: Tensor, scores: Tensor) -> Tensor:
    """A tie goes to the lower id, as on the hub. A score that is not a number comes last."""
    own = scores.gather(1, label[:, None])
    later = torch.arange(scores.shape[1], device=label.device) >= label[:, None]
    return 1 + (~((scores < own) | (scores == own) & later)).sum(1)
