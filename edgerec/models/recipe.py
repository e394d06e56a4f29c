"""A model's settings: its sizes, and how it is trained."""

from collections.abc import Mapping
from typing import Annotated, Literal, Self

import msgspec
from msgspec import Meta

from edgerec.errors import ModelError

Count = Annotated[int, Meta(ge=1, le=1_000_000)]
Weight = Annotated[float, Meta(ge=0, le=1000)]
Share = Annotated[float, Meta(ge=0, le=1)]
Size = Annotated[int, Meta(ge=1, le=512)]


class Recipe(msgspec.Struct, frozen=True):
    """The settings that every model has. A model with settings of its own extends this class."""

    learning_rate: Annotated[float, Meta(gt=0, le=1)] = 1e-3
    l2: Weight = 0.0  # Adam's weight decay
    batch: Count = 256
    most_steps: Count = 1_000_000  # in an epoch; with more examples, the batch grows
    epochs: Count = 100
    patience: Count = 8  # epochs without a better validation result, after which training stops
    average: Annotated[float, Meta(gt=0, le=100)] = 0.5  # epochs over which the weights are averaged
    keep: Literal["loss", "rank"] = "loss"  # choose the best epoch by validation loss or reciprocal rank
    bfloat16: bool = False  # while training, on processors that have it
    width: Size = 50  # of embeddings and hidden layers
    dropout: Annotated[float, Meta(ge=0, le=0.9)] = 0.1
    members: Annotated[int, Meta(ge=1, le=16)] = 1  # networks whose probabilities are averaged
    shifted: Share = 0.0  # of the training examples, moved to other weekdays
    blanked: Share = 0.0  # of the actions in the training windows, replaced by an unknown one

    def settings(self) -> dict[str, object]:
        """As plain data, which JSON and a checkpoint can hold."""
        return dict(msgspec.to_builtins(self))

    def changed(self, settings: Mapping[str, object]) -> Self:
        """A copy with these settings, which may be given as text."""
        for name in settings:
            if name not in self.__struct_fields__:
                raise ModelError(
                    f"{name!r} is not a setting; choose from {', '.join(self.__struct_fields__)}"
                )
        try:
            return msgspec.convert({**self.settings(), **settings}, type(self), strict=False)
        except msgspec.ValidationError as error:
            raise ModelError(f"bad setting: {str(error).replace('$.', '')}") from None
