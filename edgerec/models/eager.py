"""Runs a torch model behind the interface of a model file."""

from typing import Any

import torch
from numpy.typing import NDArray

from edgerec.models.base import Model
from edgerec.recommend.inputs import Inputs


class EagerModel:
    """A `Scorer` for a model that is not exported yet."""

    def __init__(self, model: Model) -> None:
        self.info = model.info
        self.module = model.serving()

    def run(self, inputs: Inputs) -> list[NDArray[Any]]:
        with torch.inference_mode():
            outputs = self.module(*(torch.from_numpy(inputs[name]) for name in self.info.inputs))
        return [output.numpy() for output in outputs]
