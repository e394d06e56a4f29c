"""Takes a module through its training examples, an epoch at a time."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn
from torch.optim.swa_utils import get_ema_multi_avg_fn

from edgerec.models.base import Batch, Model
from edgerec.models.recipe import Recipe
from edgerec.training import distributed
from edgerec.training.objectives import Objective

_AVERAGE_EVERY = 4  # steps between updates of the average, which would otherwise slow small models
# A short history gets smaller batches, so that an epoch still has some steps.
_FEWEST_STEPS, _SMALLEST_BATCH = 16, 32


class Learner:
    """Runs Adam over a module's training examples, and keeps a running average of the weights."""

    def __init__(self, module: nn.Module, objective: Objective, examples: Batch, recipe: Recipe) -> None:
        """A `Model` is trained on its own loss, any other module on the objective's."""
        self.examples, self.recipe, self.weights = examples, recipe, list(module.parameters())
        self.device = self.weights[0].device
        count = len(examples["label"])
        size = min(recipe.batch, max(_SMALLEST_BATCH, count // _FEWEST_STEPS))
        self.size = max(size, math.ceil(count / recipe.most_steps))
        self.steps = math.ceil(count / self.size)
        self._loss = distributed.parallel(_Loss(module, objective))
        self._optimiser = torch.optim.Adam(
            self.weights, recipe.learning_rate, weight_decay=recipe.l2, fused=True
        )
        self._order = torch.Generator().manual_seed(distributed.gather(int(torch.randint(2**62, ())))[0])
        self._average: list[Tensor] = []
        self._blend = get_ema_multi_avg_fn(1 - min(1, _AVERAGE_EVERY / (recipe.average * self.steps)))

    def epoch(self) -> Iterator[None]:
        """Yields after each step. The processes share each batch, so their number changes no setting."""
        self._loss.train()
        rank, processes = distributed.rank(), distributed.processes()
        order = torch.randperm(len(self.examples["label"]), generator=self._order)
        for step, rows in enumerate(order.split(self.size)):
            mine = rows[rank % len(rows) :: processes]
            with self.precision():
                loss = self._loss(take(self.examples, mine, self.device))
            self._optimiser.zero_grad()
            loss.backward()
            self._optimiser.step()
            if not self._average:
                self._average = [weight.detach().clone() for weight in self.weights]
            elif step % _AVERAGE_EVERY == 0:
                self._blend(self._average, self.weights, step)
            yield

    def precision(self) -> torch.autocast:
        enabled = self.recipe.bfloat16 and _has_bfloat16(self.device)
        return torch.autocast(self.device.type, torch.bfloat16, enabled)

    @contextmanager
    def averaged(self) -> Iterator[None]:
        """Gives the module the running average of its weights, which is steadier than the latest ones."""
        latest = [weight.detach().clone() for weight in self.weights]
        self.assign(self._average)
        yield
        self.assign(latest)

    @torch.no_grad()
    def assign(self, values: list[Tensor]) -> None:
        for weight, value in zip(self.weights, values, strict=True):
            weight.copy_(value)


def take(examples: Batch, rows: Tensor, device: torch.device) -> Batch:
    """These rows of the examples, as a batch on the device."""
    batch = {name: values.index_select(0, rows).to(device) for name, values in examples.items()}
    return {name: _widened(value) for name, value in batch.items()}


def _widened(values: Tensor) -> Tensor:
    """Examples are stored in narrow types to save memory. A model always gets float32 and int64."""
    return values.float() if values.is_floating_point() else values.long()


def _has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware has bfloat16. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


class _Loss(nn.Module):
    """The whole loss as one forward pass, as DistributedDataParallel needs it."""

    def __init__(self, module: nn.Module, objective: Objective) -> None:
        super().__init__()
        self.module, self.objective = module, objective

    def forward(self, batch: Batch) -> Tensor:
        if isinstance(self.module, Model):
            return self.module.training_loss(batch)
        return self.objective(self.module, batch).loss.mean()
