"""Keeps the model in step with its file. A file that fails its check never replaces a model that works."""

import logging
from datetime import UTC
from pathlib import Path

import numpy as np

from edgerec.daemon.setup import Setup
from edgerec.errors import ModelError
from edgerec.home.home import Home
from edgerec.recommend.model_file import ModelFile
from edgerec.recommend.recommender import Recommender
from firmware_bridge.event import Event

log = logging.getLogger(__name__)


class ModelWatch:
    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self.trouble: str | None = None
        self._tried = self._seen = _stamp(setup.model)
        self.recommender = self._open()

    def refresh(self) -> bool:
        """Whether a new model was swapped in. A file is opened once it has stopped changing."""
        before, self._seen = self._seen, _stamp(self._setup.model)
        if self._seen in (self._tried, None) or self._seen != before:
            return False
        self._tried = self._seen
        try:
            self.recommender, self.trouble = self._open(), None
        except ModelError as error:
            self.trouble = f"the new model file was refused, and the old model stays: {error}"
            log.error("%s", self.trouble)
            return False
        log.info("loaded the new %s model from %s", self.recommender.model, self._setup.model)
        return True

    def _open(self) -> Recommender:
        model = ModelFile.open(self._setup.model)
        _check(model, self._setup.model)
        return Recommender(model, self._setup.top_k, self._setup.permissions)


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
    inputs, choices = reader.read(home, home.causes.time)
    try:
        probabilities, *others = model.run(inputs)
        sound = probabilities.shape == (len(model.info.vocabulary or choices),)
        sound &= all(np.all((output >= 0) & (output <= 1.001)) for output in (probabilities, *others))
    except Exception:  # onnxruntime's errors share no base class
        raise ModelError(f"{source} does not run on the inputs that it declares") from None
    if not sound or abs(probabilities.sum() - 1) > 0.01:
        raise ModelError(f"{source} does not give probabilities for the reference inputs")
