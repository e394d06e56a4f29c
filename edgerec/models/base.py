"""The interface of every model."""

from collections.abc import Sequence
from typing import ClassVar

from torch import Tensor, nn

from edgerec.models.augmentation import blank_actions, shift_weekdays
from edgerec.models.recipe import Recipe
from edgerec.recommend.model_file import ModelInfo

Batch = dict[str, Tensor]


class Model(nn.Module):
    """The base class of every model. A subclass declares `inputs`, and writes `build` and `forward`.

    A model is built from its `ModelInfo` and its recipe alone, which is all that a checkpoint stores beside
    the weights. docs/custom-models.md has an example, and the shapes of the inputs.
    """

    inputs: ClassVar[tuple[str, ...]]
    outputs: ClassVar[tuple[str, ...]] = ("probabilities",)
    scores_candidates: ClassVar[bool] = False  # True: it scores any candidates, and has no vocabulary
    recipe: Recipe = Recipe()

    def __init__(self, info: ModelInfo, recipe: Recipe | None = None, users: int = 1) -> None:
        """`users` is 1 for a home; only a ratings file has more."""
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
        """Called with all training examples before training, for a model that counts something in them."""

    def use_routines(self, routines: list[list[int]]) -> None:
        """Called with lists of devices that are operated together. Most models ignore them."""

    def serving(self) -> nn.Module:
        """The module that is exported: the inputs of one list, without a batch axis, to `outputs`."""
        return _SingleExample(self).eval()


def possible(logits: Tensor, batch: Batch) -> Tensor:
    """Adds a home's `offset`, which rules out the actions that were not possible at that moment."""
    return logits.float() + batch["offset"] if "offset" in batch else logits.float()


class _SingleExample(nn.Module):
    """Wraps a model for export: one example in, without a batch axis, and its probabilities out."""

    def __init__(self, model: Model) -> None:
        super().__init__()
        self.model = model

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        batch = {name: value[None] for name, value in zip(self.model.info.inputs, inputs, strict=True)}
        return (self.model(batch).reshape(-1).softmax(0),)
