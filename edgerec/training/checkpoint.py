"""Saves and loads trained models. A checkpoint holds tensors and plain data, and never makes code run."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import torch

from edgerec.errors import ModelError
from edgerec.files import replacing
from edgerec.models.base import Model
from edgerec.models.custom import is_custom, reporting_errors
from edgerec.models.eager import EagerModel
from edgerec.models.registry import build_model, model_class
from edgerec.recommend.inputs import Inputs
from edgerec.recommend.model_file import ModelInfo, decode_info

STARTER_WEIGHTS = Path(__file__).with_name("starter.pt")
# A custom model's checkpoint keeps its probabilities for this many samples, to recognise the class by.
_KEPT_OUTPUTS = 16
_OUTPUT_TOLERANCE = 1e-3  # far above the rounding differences between processors


@dataclass
class Checkpoint:
    """A trained model, with some validation inputs on which an export of it is checked."""

    model: Model
    samples: list[Inputs]

    def save(self, path: Path) -> None:
        content: dict[str, object] = {
            "info": msgspec.json.encode(self.model.info).decode(),
            "settings": self.model.recipe.settings(),
            "weights": dict(self.model.state_dict()),
            "samples": [
                {name: torch.tensor(value) for name, value in sample.items()} for sample in self.samples
            ],
        }
        if is_custom(self.model.info.model):
            content["outputs"] = self._outputs()
        with replacing(path) as stream:
            torch.save(content, stream)

    @classmethod
    def load(cls, path: Path, name: str | None = None) -> "Checkpoint":
        """A custom model's checkpoint needs `name`, as `package.module:Class`. Raises `ModelError`."""
        try:
            content = torch.load(path, map_location="cpu", weights_only=True)
            info = decode_info(content["info"], path)
            kind = _class_for(info, name, path)
            samples = [{key: value.numpy() for key, value in sample.items()} for sample in content["samples"]]
            if name and is_custom(name):
                return cls._of_custom_class(kind, msgspec.structs.replace(info, model=name), content, samples)
            settings, weights = _upgraded(content, info.model)
            model = build_model(kind, info, kind.recipe.changed(settings))
            model.load_state_dict(weights)
        except ModelError:
            raise
        except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
            raise ModelError(f"{path}: {error.strerror}") from None
        except Exception:  # a foreign or damaged file can raise almost anything
            raise ModelError(f"{path} is damaged, or not a checkpoint from `edgerec train`") from None
        return cls(model.eval(), samples)

    @classmethod
    def _of_custom_class(
        cls, kind: type[Model], info: ModelInfo, content: dict[str, Any], samples: list[Inputs]
    ) -> "Checkpoint":
        """The class may have been edited since training, so it must still give the same probabilities."""
        changed = f"{info.model} is not the class that this checkpoint was trained with"
        if tuple(kind.inputs) != info.inputs:
            raise ModelError(f"{changed}: that one's inputs were {', '.join(info.inputs)}")
        try:
            recipe = kind.recipe.changed(content["settings"])
        except ModelError as error:
            raise ModelError(f"{changed}: {error}") from None
        checkpoint = cls(build_model(kind, info, recipe).eval(), samples)
        try:
            checkpoint.model.load_state_dict(content["weights"])
        except RuntimeError as error:
            raise ModelError(f"{changed}: {' '.join(str(error).split()):.400}") from None
        with reporting_errors(info.model, "forward"):
            outputs = checkpoint._outputs()
        for now, then in zip(outputs, content["outputs"], strict=True):
            if now.shape != then.shape or not torch.allclose(now, then, atol=_OUTPUT_TOLERANCE):
                raise ModelError(f"{changed}: the same weights now give other probabilities")
        return checkpoint

    def _outputs(self) -> list[torch.Tensor]:
        scorer = EagerModel(self.model)
        return [torch.tensor(scorer.run(sample)[0]) for sample in self.samples[:_KEPT_OUTPUTS]]


def _class_for(info: ModelInfo, name: str | None, path: Path) -> type[Model]:
    """Imports only what the caller names. A custom class may have moved to another module since training."""
    if name is None and is_custom(info.model):
        raise ModelError(
            f"{path} holds the custom model {info.model!r:.200}, and a checkpoint never imports code. "
            "Name the class yourself, with --model package.module:Class"
        )
    kind = model_class(info.model if name is None else name)
    if name is not None and _identity(name) != _identity(info.model):
        raise ModelError(f"{path} holds the model {info.model!r:.200}, not {name}")
    return kind


def _identity(name: str) -> str:
    """A model's name, without the module of a custom one."""
    return name[name.index(":") :] if is_custom(name) else name


def _upgraded(content: dict[str, Any], model: str) -> tuple[dict[str, object], dict[str, torch.Tensor]]:
    """The settings and the weights under today's names, whichever release wrote them."""
    # 0.1.0 wrote no settings.
    first: dict[str, dict[str, object]] = {
        "pointer": {"relations": False},
        "smartsense": {"activation": "relu", "tied": False},
    }
    settings = content.get("settings", first.get(model, {}))
    # 0.2.0 kept a single pointer as an ensemble of one, and gave SASRec and BERT4Rec exactly two layers.
    renamed = {}
    if model == "pointer" and settings.get("members") == 1:
        renamed = {"members.0.": ""}
    elif model in ("sasrec", "bert4rec"):
        renamed = {"first.": "layers.0.", "second.": "layers.1."}
    weights = content["weights"]
    for old, new in renamed.items():
        weights = {new + k.removeprefix(old) if k.startswith(old) else k: v for k, v in weights.items()}
    return settings, weights
