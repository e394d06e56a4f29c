"""What the two papers' protocols have in common."""

from collections.abc import Mapping, Sequence
from typing import ClassVar, Literal

import torch
from torch import nn

from edgerec.errors import ModelError
from edgerec.home.action import ActionName
from edgerec.models.base import Batch, Model
from edgerec.models.recipe import Recipe
from edgerec.models.registry import MODELS, new_model
from edgerec.papers.counting import COUNTING, Counter

Part = Literal["validation", "test"]
Settings = Mapping[str, object]
Figures = dict[str, float]

ABLATIONS = {f"smartsense-{part}": part for part in ("act", "seq", "reg", "all")}


class Protocol:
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
        base = _base_name(name)
        if base not in (*MODELS, *COUNTING):
            names = ", ".join((*MODELS, *ABLATIONS, *COUNTING))
            raise ModelError(f"{name!r} is not a model; choose from {names}")
        inputs = COUNTING[base][0] if base in COUNTING else MODELS[base].inputs
        if lacking := [wanted for wanted in inputs if wanted not in self.offers]:
            raise ModelError(
                f"{name} reads the input {' and '.join(lacking)}, which this data lacks; "
                f"it has {', '.join(self.offers)}"
            )
        if base in COUNTING:
            return None
        ablation = {"without": ABLATIONS[name]} if name in ABLATIONS else {}
        return MODELS[base].recipe.changed({**self.defaults.get(base, {}), **settings, **ablation})

    def train(self, name: str, settings: Settings, seed: int) -> nn.Module:
        torch.manual_seed(seed)
        recipe = self.recipe(name, settings)
        if recipe is None:
            return Counter(name, self.training(seed), len(self.actions))
        model = new_model(_base_name(name), self.actions, recipe.settings(), self.users)
        self.fit(model, seed)
        return model

    def training(self, seed: int) -> Batch:
        raise NotImplementedError

    def fit(self, model: Model, seed: int) -> None:
        raise NotImplementedError

    def score(self, model: nn.Module, part: Part, seed: int) -> Figures:
        """The metrics, and under `targets` how many they are a mean of."""
        raise NotImplementedError


def _base_name(name: str) -> str:
    return "smartsense" if name in ABLATIONS else "habit" if name == "starter" else name
