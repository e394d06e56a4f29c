"""Keeps the model in step with its file. A file that fails its check never replaces a model that works."""

import logging
from datetime import UTC
from pathlib import Path

import numpy as np

from edgerec.engine import Engine
from edgerec.errors import ModelError
from edgerec.home.home import Home
from edgerec.recommend.model_file import ModelFile
from firmware_bridge.event import Event

log = logging.getLogger(__name__)

UPLOADED_MODEL = "model.onnx"  # in the state folder


class ModelWatch:
    """Gives the engine the model at `path`, and each later file at that path.

    Without `path`, that is the model which an owner has uploaded, while there is one, and else the starter.
    """

    def __init__(self, path: Path | None, state_dir: Path, engine: Engine) -> None:
        self._path, self._optional, self._engine = path or state_dir / UPLOADED_MODEL, path is None, engine
        self.trouble: str | None = None
        self._tried = self._seen = _stamp(self._path)
        if not self._optional:
            engine.use_model(open_checked(self._path))
        elif not self._load():
            engine.use_model(open_checked(None))

    def refresh(self) -> bool:
        """Whether a new model was swapped in. A file is opened once it has stopped changing."""
        before, self._seen = self._seen, _stamp(self._path)
        if self._seen == self._tried or self._seen != before or not (self._seen or self._optional):
            return False
        self._tried = self._seen
        if loaded := self._load():
            source = self._path if self._seen else "the starter"
            log.info("loaded the new %s model from %s", loaded.info.model, source)
        return loaded is not None

    def _load(self) -> ModelFile | None:
        try:
            model, self.trouble = open_checked(self._path if self._seen else None), None
        except ModelError as error:
            self.trouble = f"the new model file was refused, and the old model stays: {error}"
            log.error("%s", self.trouble)
            return None
        self._engine.use_model(model)
        return model


def open_checked(path: Path | None) -> ModelFile:
    """The model at `path`, or the starter. Raises `ModelError` unless it passes a trial."""
    model = ModelFile.open(path)
    _check(model, path)
    return model


def _stamp(path: Path) -> tuple[int, int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_ctime_ns


def _check(model: ModelFile, source: object) -> None:
    """Run it on the inputs of a small reference home."""
    reader, home = model.info.reader(), Home(UTC)
    actions = model.info.vocabulary or [(key, state) for state in ("on", "off") for key in "abc"]
    for step, (key, state) in enumerate([*actions[:6], *actions[:6]], 1):
        home.step(Event(step * 600.0, key, state, cause="person"))
    inputs, choices, *_ = reader.read(home, home.time)
    try:
        probabilities, *others = model.run(inputs)
        sound = probabilities.shape == (len(model.info.vocabulary or choices),)
        sound &= all(np.all((output >= 0) & (output <= 1.001)) for output in (probabilities, *others))
    except Exception:  # onnxruntime's errors share no base class
        raise ModelError(f"{source} does not run on the inputs that it declares") from None
    if not sound or abs(probabilities.sum() - 1) > 0.01:
        raise ModelError(f"{source} does not give probabilities for the reference inputs")
