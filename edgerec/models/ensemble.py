"""Several networks of one model, used as one."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from edgerec.models.base import Batch, Model


class Ensemble(Model):
    """Averages its members' probabilities. Each learns from its own loss, and all stop at the same epoch."""

    def __init__(self, members: Sequence[Model]) -> None:
        first = members[0]
        super().__init__(first.info, first.recipe, first.user_count)
        self.members = nn.ModuleList(members)
        self._networks = tuple(members)

    def build(self) -> None:
        """The members are built already."""

    def networks(self) -> Sequence[Model]:
        return self._networks

    def forward(self, batch: Batch) -> Tensor:
        return torch.stack([member(batch) for member in self._networks]).log_softmax(-1).logsumexp(0)

    def training_loss(self, batch: Batch) -> Tensor:
        return torch.stack([member.training_loss(batch) for member in self._networks]).sum()

    def use_examples(self, examples: Batch) -> None:
        for member in self._networks:
            member.use_examples(examples)

    def use_routines(self, routines: list[list[int]]) -> None:
        for member in self._networks:
            member.use_routines(routines)
