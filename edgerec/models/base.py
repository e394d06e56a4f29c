"""The interface of every model."""

from dataclasses import dataclass
from typing import ClassVar

from torch import Tensor, nn

from edgerec.hub.model_file import ModelInfo

Batch = dict[str, Tensor]


@dataclass(frozen=True)
class Recipe:
    learning_rate: float = 1e-3
    l2: float = 0.0
    batch: int = 256
    epochs: int = 100
    patience: int = 8


class Model(nn.Module):
    """Built from its `ModelInfo` alone, so that a checkpoint needs no code."""

    inputs: ClassVar[tuple[str, ...]]
    outputs: ClassVar[tuple[str, ...]] = ("probabilities",)
    scores_candidates: ClassVar[bool] = False  # else a fixed vocabulary
    recipe: ClassVar[Recipe] = Recipe()

    def __init__(self, info: ModelInfo) -> None:
        super().__init__()
        self.info = info

    def forward(self, batch: Batch) -> Tensor:
        """Logits [batch, actions] from the named inputs."""
        raise NotImplementedError

    def use_routines(self, routines: list[list[int]]) -> None:
        """Offers lists of devices that are operated together. Most models have no use for them."""

    def penalty(self) -> Tensor | float:
        """Added to the cross-entropy at each training step."""
        return 0.0

    def serving(self) -> nn.Module:
        """The module that is exported: the inputs of one list, without a batch axis, to `outputs`."""
        return _OneList(self).eval()


class _OneList(nn.Module):
    def __init__(self, model: Model) -> None:
        super().__init__()
        self.model = model

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        batch = {name: value[None] for name, value in zip(self.model.inputs, inputs, strict=True)}
        return (self.model(batch).reshape(-1).softmax(0),)
