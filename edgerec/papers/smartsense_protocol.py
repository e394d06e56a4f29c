"""SmartSense's protocol: from nine actions and the present time, rank the controls."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from torch import nn

from edgerec.models.base import Batch, Model
from edgerec.papers import defaults, published
from edgerec.papers.logs import ROUTINES, Logs
from edgerec.papers.protocol import Part, Protocol, Ranks, Scored
from edgerec.papers.sessions import find_sessions, split_by_session
from edgerec.training.fit import fit, measure
from edgerec.training.objectives import next_action
from edgerec.training.routines import number_routines, read_routines

CUTS = (1, 3, 5)


class SmartSenseProtocol(Protocol):
    """Runs on one country's folder of logs, with the paper's split or with one by session."""

    offers = ("window", "now", "items", "user")
    table = ("pop", "fmc", "transrec", "caser", "sasrec", "bert4rec", "carnn", "siar", "smartsense")
    headline = "hr@1"
    columns = ("hr@1", "hr@3", "hr@5", "map@5")

    def __init__(self, folder: Path, *, by_session: bool = False, routines: Path | None = None) -> None:
        self.logs = logs = Logs(folder)
        self.actions, devices = logs.vocabulary.actions, logs.vocabulary.devices
        if routines is None and (folder / ROUTINES).is_file():
            routines = folder / ROUTINES
        self.routines = number_routines(read_routines(routines, devices), devices) if routines else []
        self._windows, self._by_session = np.concatenate(logs.parts), by_session
        self._sessions = find_sessions(self._windows)
        sizes = tuple(map(len, logs.parts))
        self.defaults = defaults.for_smartsense(sum(sizes))
        self.source = None if by_session else published.smartsense_source(folder, sizes)
        self.about = {
            "split": "sessions" if by_session else "paper",
            "windows": sum(sizes),
            "controls": len(self.actions),
            "routines": len(self.routines),
            "sessions": int(self._sessions.max()) + 1,
        }

    def examples(self, part: str, seed: int) -> Batch:
        return self.logs.examples(self._windows[self._rows(part, seed)])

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

    def score(self, model: nn.Module, part: Part, seed: int) -> Scored:
        rows, examples = self._rows(part, seed), self.examples(part, seed)
        rank, sessions = measure(model, next_action, examples).rank.numpy(), self._sessions[rows]
        metrics = {f"hr@{k}": (rank <= k).astype(float) for k in CUTS}
        metrics |= {f"map@{k}": (rank <= k) / rank for k in CUTS}
        # With the paper's split, a window is numbered within its own file.
        numbers = rows if self._by_session else rows - rows[0]
        controls = self.logs.controls[examples["label"].numpy()]
        return Scored(metrics, sessions, Ranks(numbers, sessions, controls, rank))

    def _rows(self, part: str, seed: int) -> NDArray[np.intp]:
        """The part's windows, numbered through the three files."""
        ends = np.cumsum([len(windows) for windows in self.logs.parts])
        by_file = np.split(np.arange(ends[-1]), ends[:-1])
        parts = split_by_session(self._sessions, seed) if self._by_session else by_file
        return parts[("training", "validation", "test").index(part)]
