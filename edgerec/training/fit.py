"""The training loop, with early stopping."""

import copy
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn
from tqdm import tqdm

from edgerec.models.base import Batch, Model, Recipe


class Outcome(NamedTuple):
    """For each example."""

    loss: Tensor
    hit: Tensor


Objective = Callable[[nn.Module, Batch], Outcome]


def next_action(model: nn.Module, batch: Batch) -> Outcome:
    logits = model(batch) + batch["offset"]
    loss = nn.functional.cross_entropy(logits, batch["label"], reduction="none")
    return Outcome(loss, logits.argmax(1) == batch["label"])


def acts_soon(head: nn.Module, batch: Batch) -> Outcome:
    logits = head(batch["activity"]).squeeze(1)
    loss = nn.functional.binary_cross_entropy_with_logits(logits, batch["label"], reduction="none")
    return Outcome(loss, (logits > 0) == (batch["label"] > 0))


def fit(
    module: nn.Module,
    objective: Objective,
    train: Batch,
    validation: Batch,
    recipe: Recipe,
    *,
    title: str,
    pretrained: bool = False,
) -> bool:
    """Leave `module` on the CPU with the weights of its best validation epoch. False if it is unchanged.

    Pretrained weights give way only to ones with as many hits and a loss lower by more than chance.
    """
    if not train or not validation:
        return False
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    module.to(device)
    count = len(train["label"])
    size = min(recipe.batch, max(32, count // 16))  # a short history still gets some steps an epoch
    steps = math.ceil(count / size)
    optimiser = torch.optim.Adam(
        module.parameters(), recipe.learning_rate, weight_decay=recipe.l2, fused=True
    )
    # Validation sees a running average of the weights, which is steadier than the latest ones.
    average = AveragedModel(module, multi_avg_fn=get_ema_multi_avg_fn(1 - min(1, 8 / steps)))
    start = measure(module, objective, validation) if pretrained else None
    best, best_weights = math.inf, None
    initial = copy.deepcopy(module.state_dict())
    lowest, stale = math.inf, 0
    with tqdm(total=recipe.epochs * steps, desc=title, unit="step", mininterval=0.5) as progress:
        for _ in range(recipe.epochs):
            module.train()
            for step, batch in enumerate(_batches(train, torch.randperm(count), size, device)):
                loss = objective(module, batch).loss.mean()
                optimiser.zero_grad()
                (loss + module.penalty() if isinstance(module, Model) else loss).backward()
                optimiser.step()
                if step % 4 == 0:
                    average.update_parameters(module)
                progress.update()
            outcome = measure(average.module, objective, validation)
            mean = outcome.loss.mean().item()
            progress.set_postfix_str(f"validation loss {mean:.3f}, hits {outcome.hit.float().mean():.3f}")
            if mean < best and (start is None or _clearly_better(outcome, start)):
                best, best_weights = mean, copy.deepcopy(average.module.state_dict())
            lowest, stale = min(lowest, mean), 0 if mean < lowest - 1e-4 else stale + 1
            if stale >= recipe.patience:
                progress.total = progress.n
                break
    module.load_state_dict(best_weights or initial)
    module.cpu().eval()
    return best_weights is not None


@torch.no_grad()
def measure(module: nn.Module, objective: Objective, examples: Batch) -> Outcome:
    module.eval()
    device = next(module.parameters()).device
    order = torch.arange(len(examples["label"]))
    outcomes = [objective(module, batch) for batch in _batches(examples, order, 512, device)]
    return Outcome(*(torch.cat(column) for column in zip(*outcomes, strict=True)))


def _clearly_better(new: Outcome, old: Outcome) -> bool:
    gain = old.loss - new.loss
    return len(gain) > 1 and bool(
        new.hit.sum() >= old.hit.sum() and gain.mean() > gain.std() / len(gain) ** 0.5
    )


def _batches(examples: Batch, order: Tensor, size: int, device: torch.device) -> Iterator[Batch]:
    for rows in order.split(size):
        batch = {name: values.index_select(0, rows).to(device) for name, values in examples.items()}
        yield {name: value.float() if value.is_floating_point() else value for name, value in batch.items()}
