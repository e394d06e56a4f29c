"""What the two papers' protocols have in common."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from edgerec.errors import ModelError
from edgerec.home.action import ActionName
from edgerec.models.base import Batch, Model
from edgerec.models.custom import is_custom
from edgerec.models.recipe import Recipe
from edgerec.models.registry import MODELS, model_class, new_model
from edgerec.papers.counting import COUNTING, CountingModel

Part = Literal["validation", "test"]
Settings = Mapping[str, object]

# Names for a model with some settings fixed: the paper's ablations, and pointer as the others are trained.
VARIANTS: dict[str, Settings] = {
    **{f"smartsense-{part}": {"without": part} for part in ("act", "seq", "reg", "all")},
    "pointer-plain": {"members": 1, "shifted": 0, "blanked": 0, "dropout": 0.1},
}


class Ranks(NamedTuple):
    """The columns of a predictions file, with a row for each held-out item."""

    target: NDArray[Any]  # the window's number, or the user
    group: NDArray[Any]  # the window's session, or the user
    item: NDArray[Any]  # the right answer, by its id in the data
    rank: NDArray[np.int64]  # its place in the model's list, from 1


class Scored(NamedTuple):
    """How one trained model did on the validation or test data."""

    metrics: dict[str, NDArray[np.float64]]  # each metric, for each target
    groups: NDArray[Any]  # for each target; those of one group are not independent
    ranks: Ranks

    @property
    def means(self) -> dict[str, float]:
        return {name: float(values.mean()) for name, values in self.metrics.items()}


class Protocol:
    """A paper's way to split its data, train a model on it and score the model."""

    offers: ClassVar[tuple[str, ...]]  # the inputs that its data has
    table: ClassVar[tuple[str, ...]]  # the models of the paper's table, its own last
    headline: ClassVar[str]  # the metric by which a search chooses
    columns: ClassVar[tuple[str, ...]]  # the metrics that the paper prints

    defaults: Mapping[str, Settings]  # what validation chose, where it is not the model's own recipe
    actions: Sequence[ActionName]
    users = 1
    about: dict[str, object]  # the data's sizes
    source: str | None  # the name under which the paper reports on this data

    def recipe(self, name: str, settings: Settings) -> Recipe | None:
        """None for a counting baseline. Refuses a model that cannot run on this data."""
        base = base_name(name)
        if base not in (*MODELS, *COUNTING) and not is_custom(base):
            names = ", ".join((*MODELS, *VARIANTS, *COUNTING))
            raise ModelError(
                f"{name!r} is not a model; choose from {names}, or name your own as package.module:Class"
            )
        inputs = COUNTING[base][0] if base in COUNTING else model_class(base).inputs
        if lacking := [wanted for wanted in inputs if wanted not in self.offers]:
            raise ModelError(
                f"{name} reads the input {' and '.join(lacking)}, which this data lacks; "
                f"it has {', '.join(self.offers)}"
            )
        if base in COUNTING:
            return None
        fixed = VARIANTS.get(name, {})
        return model_class(base).recipe.changed({**self.defaults.get(base, {}), **settings, **fixed})

    def train(self, name: str, settings: Settings, seed: int) -> nn.Module:
        torch.manual_seed(seed)
        recipe = self.recipe(name, settings)
        if recipe is None:
            return CountingModel(name, self.training(seed), len(self.actions))
        model = new_model(base_name(name), self.actions, recipe.settings(), self.users)
        self.fit(model, seed)
        return model

    def training(self, seed: int) -> Batch:
        raise NotImplementedError

    def fit(self, model: Model, seed: int) -> None:
        raise NotImplementedError

    def score(self, model: nn.Module, part: Part, seed: int) -> Scored:
        raise NotImplementedError


def base_name(name: str) -> str:
    """The model that a name stands for."""
    return name.partition("-")[0] if name in VARIANTS else "habit" if name == "starter" else name
