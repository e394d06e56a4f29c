"""SmartSense's protocol: from nine actions and the present time, rank the controls."""

from pathlib import Path

import numpy as np
from torch import nn

from edgerec.models.base import Batch, Model
from edgerec.papers import defaults, published
from edgerec.papers.logs import ROUTINES, Logs
from edgerec.papers.protocol import Figures, Part, Protocol
from edgerec.papers.sessions import find_sessions, split_by_session
from edgerec.training.fit import fit, measure
from edgerec.training.objectives import next_action
from edgerec.training.routines import number_routines, read_routines

CUTS = (1, 3, 5)


class SmartSenseProtocol(Protocol):
    offers = ("window", "now", "items")
    table = ("pop", "fmc", "transrec", "caser", "sasrec", "bert4rec", "carnn", "siar", "smartsense")
    headline = "hr@1"
    columns = ("hr@1", "hr@3", "hr@5", "map@5")

    def __init__(self, folder: Path, *, by_session: bool = False, routines: Path | None = None) -> None:
        self.logs = logs = Logs(folder)
        self.actions, devices = logs.vocabulary.actions, logs.vocabulary.devices
        if routines is None and (folder / ROUTINES).is_file():
            routines = folder / ROUTINES
        self.routines = number_routines(read_routines(routines, devices), devices) if routines else []
        self._sessions = find_sessions(np.concatenate(logs.parts)) if by_session else None
        sizes = tuple(map(len, logs.parts))
        large = defaults.SMARTSENSE_LARGE if sum(sizes) >= defaults.LARGE else {}
        self.defaults = defaults.SMARTSENSE | large
        self.source = None if by_session else published.smartsense_source(folder, sizes)
        self.about = {
            "split": "sessions" if by_session else "paper",
            "windows": sum(sizes),
            "controls": len(self.actions),
            "routines": len(self.routines),
        }
        if self._sessions is not None:
            self.about["sessions"] = int(self._sessions.max()) + 1

    def examples(self, part: str, seed: int) -> Batch:
        parts = self.logs.parts
        if self._sessions is not None:
            parts = split_by_session(np.concatenate(parts), self._sessions, seed)
        return self.logs.examples(parts[("training", "validation", "test").index(part)])

    def training(self, seed: int) -> Batch:
        return self.examples("training", seed)

    def fit(self, model: Model, seed: int) -> None:
        model.use_routines(self.routines)
        title = f"{model.info.model}, seed {seed}"
        fit(
            model,
            next_action,
            self.training(seed),
            self.examples("validation", seed),
            model.recipe,
            title=title,
        )

    def score(self, model: nn.Module, part: Part, seed: int) -> Figures:
        rank = measure(model, next_action, self.examples(part, seed)).rank.numpy()
        hits = {f"hr@{k}": float(np.mean(rank <= k)) for k in CUTS}
        return {
            "targets": len(rank),
            **hits,
            **{f"map@{k}": float(np.mean((rank <= k) / rank)) for k in CUTS},
        }
