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


class ModelWatch:
    """Gives the engine the model at `path`, or the starter, and each later file at that path."""

    def __init__(self, path: Path | None, engine: Engine) -> None:
        self._path, self._engine = path, engine
        self.trouble: str | None = None
        self._tried = self._seen = _stamp(path)
        self._load()

    def refresh(self) -> bool:
        """Whether a new model was swapped in. A file is opened once it has stopped changing."""
        before, self._seen = self._seen, _stamp(self._path)
        if self._seen in (self._tried, None) or self._seen != before:
            return False
        self._tried = self._seen
        try:
            model, self.trouble = self._load(), None
        except ModelError as error:
            self.trouble = f"the new model file was refused, and the old model stays: {error}"
            log.error("%s", self.trouble)
            return False
        log.info("loaded the new %s model from %s", model.info.model, self._path)
        return True

    def _load(self) -> ModelFile:
        model = ModelFile.open(self._path)
        _check(model, self._path)
        self._engine.use_model(model)
        return model


def _stamp(path: Path | None) -> tuple[int, int, int] | None:
    try:
        status = path.stat() if path else None
    except OSError:
        return None
    return (status.st_ino, status.st_size, status.st_ctime_ns) if status else None


def _check(model: ModelFile, source: object) -> None:
    """Run it on the inputs of a small reference home."""
    reader, home = model.info.reader(), Home(UTC)
    actions = model.info.vocabulary or [(key, state) for state in ("on", "off") for key in "abc"]
    for step, (key, state) in enumerate([*actions[:6], *actions[:6]], 1):
        home.step(Event(step * 600.0, key, state, cause="person"))
    inputs, choices = reader.read(home, home.time)
    try:
        probabilities, *others = model.run(inputs)
        sound = probabilities.shape == (len(model.info.vocabulary or choices),)
        sound &= all(np.all((output >= 0) & (output <= 1.001)) for output in (probabilities, *others))
    except Exception:  # onnxruntime's errors share no base class
        raise ModelError(f"{source} does not run on the inputs that it declares") from None
    if not sound or abs(probabilities.sum() - 1) > 0.01:
        raise ModelError(f"{source} does not give probabilities for the reference inputs")
