"""Training with early stopping."""

import math
from typing import Any

import torch
from torch import nn
from tqdm import tqdm

from edgerec.models.base import Batch, Model
from edgerec.models.custom import check_first_step, is_custom, reporting_errors
from edgerec.models.recipe import Recipe
from edgerec.training import distributed
from edgerec.training.learner import Learner, take
from edgerec.training.objectives import Objective, Outcome

_LEAST_GAIN = 1e-4  # an epoch that improves the validation result by less counts against the patience


def fit(
    module: nn.Module,
    objective: Objective,
    train: Batch,
    validation: Batch,
    recipe: Recipe,
    *,
    title: str,
    pretrained: bool = False,
    gpu: bool = True,
) -> bool:
    """Leave `module` on the CPU with the weights of its best validation epoch. False if it is unchanged.

    Pretrained weights are replaced only by ones with as many hits and a loss lower by a standard error.
    """
    if not train or not validation:
        return False
    if isinstance(module, Model):
        with reporting_errors(module.info.model, "use_examples"):
            module.use_examples(train)
        if is_custom(module.info.model):
            check_first_step(module, take(train, torch.arange(len(train["label"]))[:3], torch.device("cpu")))
    module.to("cuda" if gpu and torch.cuda.is_available() else "cpu")
    learner = Learner(module, objective, train, recipe)
    start = measure(module, objective, validation) if pretrained else None
    best, best_weights = math.inf, [weight.detach().clone() for weight in learner.weights]
    lowest, stale = math.inf, 0
    quiet: dict[str, Any] = {"disable": True} if distributed.rank() else {}
    with tqdm(total=recipe.epochs * learner.steps, desc=title, unit="step", mininterval=0.5, **quiet) as bar:
        for _ in range(recipe.epochs):
            for _ in learner.epoch():
                bar.update()
            with learner.averaged(), learner.precision():
                outcome = measure(module, objective, validation)
                mean = (outcome.loss if recipe.keep == "loss" else 1 - 1 / outcome.rank).mean().item()
                if mean < best and (start is None or _clearly_better(outcome, start)):
                    best, best_weights = mean, [weight.detach().clone() for weight in learner.weights]
            bar.set_postfix_str(
                f"validation loss {outcome.loss.mean():.3f}, hits {outcome.hits.float().mean():.3f}"
            )
            lowest, stale = min(lowest, mean), 0 if mean < lowest - _LEAST_GAIN else stale + 1
            if stale >= recipe.patience:
                bar.total = bar.n
                break
    learner.assign(best_weights)
    module.cpu().eval()
    return best < math.inf


@torch.no_grad()
def measure(module: nn.Module, objective: Objective, examples: Batch) -> Outcome:
    """Scores the examples. Under torchrun each process scores a share, and all get the whole result."""
    module.eval()
    device = next(module.parameters()).device
    batches = torch.arange(len(examples["label"])).split(512)
    outcomes = distributed.share(
        lambda index: [column.cpu() for column in objective(module, take(examples, batches[index], device))],
        len(batches),
    )
    return Outcome(*(torch.cat(column) for column in zip(*outcomes, strict=True)))


def _clearly_better(new: Outcome, old: Outcome) -> bool:
    gain = old.loss - new.loss
    return len(gain) > 1 and bool(
        new.hits.sum() >= old.hits.sum() and gain.mean() > gain.std() / len(gain) ** 0.5
    )
