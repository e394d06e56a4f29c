"""Checkpoints hold tensors and plain data only, so loading one runs no code."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import torch

from edgerec.errors import ModelError
from edgerec.files import replacing
from edgerec.models.base import Model
from edgerec.models.registry import model_class
from edgerec.recommend.inputs import Inputs
from edgerec.recommend.model_file import decode_info

STARTER_WEIGHTS = Path(__file__).with_name("starter.pt")


@dataclass
class Checkpoint:
    model: Model
    samples: list[Inputs]  # validation inputs, on which an export is checked

    def save(self, path: Path) -> None:
        content = {
            "info": msgspec.json.encode(self.model.info).decode(),
            "settings": self.model.recipe.settings(),
            "weights": dict(self.model.state_dict()),
            "samples": [
                {name: torch.tensor(value) for name, value in sample.items()} for sample in self.samples
            ],
        }
        with replacing(path) as stream:
            torch.save(content, stream)

    @classmethod
    def load(cls, path: Path) -> "Checkpoint":
        try:
            content = torch.load(path, map_location="cpu", weights_only=True)
            info = decode_info(content["info"], path)
            kind = model_class(info.model)
            if "settings" not in content:
                content = _from_first_version(content, info.model)
            model = kind(info, kind.recipe.changed(content["settings"]))
            model.load_state_dict(content["weights"])
            samples = [
                {name: value.numpy() for name, value in sample.items()} for sample in content["samples"]
            ]
        except ModelError:
            raise
        except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
            raise ModelError(f"{path}: {error.strerror}") from None
        except Exception:  # a foreign or damaged file can raise almost anything
            raise ModelError(f"{path} is damaged, or not a checkpoint from `edgerec train`") from None
        return cls(model.eval(), samples)


def _from_first_version(content: dict[str, Any], model: str) -> dict[str, Any]:
    """Version 0.1.0 wrote no settings, and its pointer was a single network."""
    if model == "pointer":
        weights = {f"members.0.{name}": value for name, value in content["weights"].items()}
        return {**content, "weights": weights, "settings": {"members": 1, "relations": False}}
    return {**content, "settings": {"activation": "relu", "tied": False} if model == "smartsense" else {}}
