"""Evaluating and training on whole histories, for Python callers and for the commands of the same names."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from datetime import tzinfo
from pathlib import Path
from typing import Any

from edgerec import arguments
from edgerec.errors import ArgumentError, ModelError, needing_train_extra
from edgerec.evaluation.baselines import BASELINES
from edgerec.evaluation.figures import evaluate as figures_of
from edgerec.evaluation.metrics import hit_rates
from edgerec.evaluation.timeline import Timeline
from edgerec.files import check_out
from edgerec.importers.history import History, stream_history
from edgerec.recommend.model_file import ModelFile, Scorer

Place = str | os.PathLike[str]
MAX_SEED = 2**32


def evaluate(
    history: Place | History,
    models: Place | Iterable[Place] = "starter",
    *,
    timezone: str | tzinfo | None = None,
    all_changes: bool = False,
    seed: int = 0,
) -> dict[str, Any]:
    """Score models and the baselines on a history. Returns the document that `evaluate --json` prints.

    A model is a file, "starter", a baseline's name, or a model to train first: by its name, or as
    "package.module:Class" for your own.
    Raises `TooLittleHistory`, `HistoryError`, `ModelError` or `ArgumentError`.
    """
    given = arguments.one_or_more("models", models)
    names = [name if isinstance(name, str) else str(arguments.path("models", name)) for name in given]
    seed = arguments.whole_number("seed", seed, 0, MAX_SEED)
    timeline = _timeline(history, timezone, all_changes)
    scorers = {name: _scorer(name, timeline, seed) for name in dict.fromkeys(names) if name not in BASELINES}
    document = figures_of(timeline, scorers)
    document["results"].sort(key=lambda result: (*names, result["model"]).index(result["model"]))
    return document


def train(
    histories: Place | History | Iterable[Place | History],
    out: Place,
    *,
    model: str = "habit",
    settings: Mapping[str, object] | None = None,
    routines: Place | None = None,
    timezone: str | tzinfo | None = None,
    all_changes: bool = False,
    seed: int = 0,
) -> dict[str, Any]:
    """Train one model, and write it to `out`. Returns the document that `train --json` prints.

    `model` is a name, or "package.module:Class" for your own; `settings` change its sizes and its training.
    If `out` ends in `.onnx`, it gets the hub's file, exported and verified; otherwise a checkpoint. Under
    torchrun only the first process writes, and the others return an empty document. This needs the `train`
    extra. Raises `TooLittleHistory`, `HistoryError`, `ModelError` or `ArgumentError`.
    """
    sources, path = arguments.one_or_more("histories", histories), arguments.path("out", out)
    name = "habit" if model == "starter" else arguments.optional_text("model", model) or ""
    if settings is not None and not isinstance(settings, Mapping):
        raise ArgumentError(f"settings must be a dict, not {settings!r:.60}")
    if settings and name == "habit":
        raise ModelError("habit is tuned from the starter, so its settings are fixed")
    routines_file = None if routines is None else arguments.path("routines", routines)
    seed = arguments.whole_number("seed", seed, 0, MAX_SEED)
    with needing_train_extra():
        from edgerec.training import distributed, trainer

        if exports := path.suffix.lower() == ".onnx":
            from edgerec.training.exporting import export_checkpoint

    timelines = [_timeline(source, timezone, all_changes) for source in sources]
    check_out(path, *(Path(timeline.history.name) for timeline in timelines), *filter(None, [routines_file]))
    with _naming_files(), distributed.process_group():
        checkpoint, improved, scores = trainer.train(name, timelines, seed, routines_file, settings)
        if distributed.rank():
            return {}
    ranks = {key: [rank for scored in scores for rank in scored[key].ranks] for key in scores[0]}
    results = [{"model": key, **hit_rates(ranks[key])} for key in ranks]
    document: dict[str, Any] = {"targets": len(ranks["pop"]), "results": results, "improved": improved}
    with _naming_files():
        if exports:
            exported = export_checkpoint(checkpoint, path)
            document["file"] = {
                "bytes": exported.size,
                "precision": exported.precision,
                **asdict(exported.check),
            }
        else:
            checkpoint.save(path)
    return document


@contextmanager
def _naming_files() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ArgumentError(f"{error.filename or 'a file'}: {error.strerror or error}") from None


def _timeline(source: object, timezone: str | tzinfo | None, all_changes: bool) -> Timeline:
    history = (
        source
        if isinstance(source, History)
        else stream_history(arguments.path("history", source), timezone).spooled()
    )
    return Timeline(history, all_changes=all_changes)


def _scorer(name: str, timeline: Timeline, seed: int) -> Scorer:
    if name == "starter":
        return ModelFile.open(None)
    # What has a colon is a class, unless it ends as a model file does.
    custom = ":" in name and not name.lower().endswith(".onnx")
    if Path(name).is_file() or not (custom or name.isalnum()):
        return ModelFile.open(arguments.path("models", name))
    with needing_train_extra():
        from edgerec.models.eager import EagerModel
        from edgerec.models.registry import MODELS
        from edgerec.training import trainer

    if not custom and name not in MODELS:
        raise ModelError(
            f"{name!r} is neither a file nor one of {', '.join(('starter', *MODELS, *BASELINES))}; "
            "name your own model as package.module:Class"
        )
    return EagerModel(trainer.train(name, [timeline], seed).checkpoint.model)
