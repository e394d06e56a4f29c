"""The counting baselines, on a benchmark's examples."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from edgerec.evaluation.baselines import DAY_PARTS
from edgerec.models.base import Batch
from edgerec.recommend.counting import backed_off_rates

_PARTS = torch.tensor(DAY_PARTS)

# For each: the inputs that it reads, and the context under which it counts targets.
COUNTING: dict[str, tuple[tuple[str, ...], Callable[[Batch], Tensor]]] = {
    "pop": ((), lambda batch: torch.zeros_like(batch["label"])),
    "markov": (("items",), lambda batch: batch["items"][:, -1].long()),
    "daypart": (
        ("now",),
        lambda batch: torch.bucketize(batch["now"][:, 1].contiguous(), _PARTS, right=True) % 4,
    ),
}


class CountingModel(nn.Module):
    """A counting baseline. It ranks by the count in the example's context, then by the count overall."""

    def __init__(self, name: str, examples: Batch, actions: int) -> None:
        super().__init__()
        self.context, label = COUNTING[name][1], examples["label"]
        places = torch.stack((self.context(examples), label))
        shape = (max(actions + 1, 4), actions)
        ones = torch.ones(len(label), dtype=torch.float64)
        self.counts = torch.sparse_coo_tensor(places, ones, shape, check_invariants=True).coalesce()
        self.overall = nn.Parameter(label.bincount(ones, actions), requires_grad=False)

    def forward(self, batch: Batch) -> Tensor:
        contexts, places = self.context(batch).unique(return_inverse=True)
        levels = (self.overall, self.counts.index_select(0, contexts).to_dense())
        # Every action is possible in these data, so each had as many chances as there were targets.
        rates: Tensor = backed_off_rates((hits, hits.sum(-1, keepdim=True)) for hits in levels)
        return rates.float()[places]
