"""The interface of every model."""

from collections.abc import Sequence
from typing import ClassVar

from torch import Tensor, nn

from edgerec.models.augmentation import blank_actions, shift_weekdays
from edgerec.models.recipe import Recipe
from edgerec.recommend.model_file import ModelInfo

Batch = dict[str, Tensor]


class Model(nn.Module):
    """Built from its `ModelInfo` and its recipe alone, so that a checkpoint needs no code."""

    inputs: ClassVar[tuple[str, ...]]
    outputs: ClassVar[tuple[str, ...]] = ("probabilities",)
    scores_candidates: ClassVar[bool] = False  # else a fixed vocabulary
    recipe: Recipe = Recipe()

    def __init__(self, info: ModelInfo, recipe: Recipe | None = None, users: int = 1) -> None:
        """A household is one user. Only a ratings file has more."""
        super().__init__()
        self.info, self.recipe, self.user_count = info, recipe or self.recipe, users
        self.action_count = len(info.vocabulary or ())
        self.build()

    def build(self) -> None:
        """Make the layers."""
        raise NotImplementedError

    def forward(self, batch: Batch) -> Tensor:
        """Logits [batch, actions] from the named inputs."""
        raise NotImplementedError

    def loss(self, batch: Batch) -> Tensor:
        """What a training step minimises: here, the cross-entropy over the possible actions."""
        return nn.functional.cross_entropy(possible(self(batch), batch), batch["label"])

    def training_loss(self, batch: Batch) -> Tensor:
        """`loss`, after the augmentation that the recipe asks for."""
        return self.loss(blank_actions(shift_weekdays(batch, self.recipe.shifted), self.recipe.blanked))

    def networks(self) -> Sequence["Model"]:
        """The members of an ensemble, or else the model itself."""
        return (self,)

    def use_examples(self, examples: Batch) -> None:
        """Offers the training examples, for whatever is counted and not learned."""

    def use_routines(self, routines: list[list[int]]) -> None:
        """Offers lists of devices that are operated together. Most models have no use for them."""

    def serving(self) -> nn.Module:
        """The module that is exported: the inputs of one list, without a batch axis, to `outputs`."""
        return _OneList(self).eval()


def possible(logits: Tensor, batch: Batch) -> Tensor:
    """A home's examples carry an offset that rules out what was not possible. The papers' data has none."""
    return logits.float() + batch["offset"] if "offset" in batch else logits.float()


class _OneList(nn.Module):
    def __init__(self, model: Model) -> None:
        super().__init__()
        self.model = model

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        batch = {name: value[None] for name, value in zip(self.model.info.inputs, inputs, strict=True)}
        return (self.model(batch).reshape(-1).softmax(0),)
