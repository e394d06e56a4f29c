"""Trains one model on one or more histories."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from msgspec.structs import replace

from edgerec.errors import ModelError, TooLittleHistory
from edgerec.evaluation.effort import Effort
from edgerec.evaluation.scoring import Scores, score
from edgerec.evaluation.timeline import Timeline
from edgerec.home.habits.window import Vocabulary
from edgerec.models.base import Model
from edgerec.models.eager import EagerModel
from edgerec.models.habit import HabitModel
from edgerec.models.recipe import Recipe
from edgerec.models.registry import model_class, new_model
from edgerec.models.smartsense import SmartSense
from edgerec.training import distributed
from edgerec.training.checkpoint import Checkpoint
from edgerec.training.confidence import choose_threshold
from edgerec.training.examples import SAMPLES, ExampleSet, collect, stack, thin
from edgerec.training.fit import fit
from edgerec.training.objectives import acts_soon, next_action
from edgerec.training.routines import find_routines, number_routines, read_routines
from edgerec.training.tuning import load_starter, starter_with_ids

MIN_TARGETS = 50
# Layers with ids can overrate what held for some days. In a real home of 16 days, they passed on 94
# validation targets and then did worse than the starter. With fewer than this, the starter is kept.
FEWEST_VALIDATING = 150
MOST_TARGETS = 60_000  # the latest ones, over all histories; this bounds memory
MOST_MINUTES = 20_000  # sampled moments that train the chance of an action soon
TRAINING_CANDIDATES, VALIDATION_CANDIDATES = 24, 64  # of an example; of more, some are sampled
SOON_RECIPE = Recipe(learning_rate=2e-3, batch=256, epochs=20, patience=3)


class Trained(NamedTuple):
    """The result of `train`."""

    checkpoint: Checkpoint
    improved: bool  # False: tuning did not beat the starter on validation, so its ranking is kept
    scores: list[dict[str, Scores]]  # for each history: the model and the baselines on the test targets


def train(
    name: str,
    timelines: Sequence[Timeline],
    seed: int = 0,
    routines: Path | None = None,
    settings: Mapping[str, object] | None = None,
) -> Trained:
    """`habit` starts from the starter; other models start from nothing.

    Under torchrun every process calls this, replays its share of the histories, and gets the same result.
    """
    if routines and model_class(name) is not SmartSense:
        raise ModelError(f"only smartsense uses routines; {name} does not")
    for timeline in timelines:
        timeline.require(MIN_TARGETS, "training")
    torch.manual_seed(seed + distributed.rank())  # all start from the first process's weights
    pretrained = model_class(name) is HabitModel
    model = starter_with_ids(timelines) if pretrained else _untrained(name, timelines, routines, settings)

    def examples_of(index: int) -> tuple[ExampleSet, ExampleSet]:
        rng = np.random.default_rng((seed, index))
        parts = _split(timelines[index], len(timelines), rng)
        collect(timelines[index], model.info, parts, rng)
        return parts

    training, validation = zip(*distributed.share(examples_of, len(timelines)), strict=True)
    examples = [stack(part.actions for part in side) for side in (training, validation)]
    if not all(examples):
        raise TooLittleHistory("too few actions are ever repeated; training needs some that were seen before")
    can_tell = not pretrained or len(examples[1]["label"]) >= FEWEST_VALIDATING
    improved = can_tell and fit(
        model, next_action, examples[0], examples[1], model.recipe, title=name, pretrained=pretrained
    )
    samples = [sample for part in validation for sample in part.samples]
    if pretrained and not improved:  # the layers with ids would only take time
        model = load_starter()
        samples = [{"habits": one["habits"][:, :-1].copy(), "activity": one["activity"]} for one in samples]
    if isinstance(model, HabitModel):
        examples = [stack(part.activity for part in side) for side in (training, validation)]
        fit(model.soon, acts_soon, examples[0], examples[1], SOON_RECIPE, title="soon", pretrained=True)

    lowest = model.info.confident_at

    def scores_of(index: int) -> dict[str, Scores]:
        timeline, minutes = timelines[index], validation[index].minutes if lowest else ()
        _, skimmed = Effort(timeline).lead_up(0, timeline.validation_start)
        return score(timeline, {name: EagerModel(model)}, timeline.test_start, minutes, skimmed=skimmed)

    scores = distributed.share(scores_of, len(timelines))
    model.info = replace(
        model.info,
        confident_at=lowest and choose_threshold([scored[name].appearances for scored in scores], lowest),
        trained_until=max(timeline.targets[timeline.test_start - 1].time for timeline in timelines),
    )
    return Trained(Checkpoint(model, thin(samples, SAMPLES, np.random.default_rng(seed))), improved, scores)


def _untrained(
    name: str,
    timelines: Sequence[Timeline],
    routines_file: Path | None,
    settings: Mapping[str, object] | None,
) -> Model:
    past = [
        change
        for timeline in timelines
        for change in timeline.controls
        if change.time < timeline.targets[timeline.validation_start].time
    ]
    actions = sorted({change.state.action.name for change in past if change.role == "person"})
    model = new_model(name, actions, settings)
    devices = Vocabulary(actions).devices
    scenes = [members for timeline in timelines for members in timeline.history.scenes.values()]
    given = read_routines(routines_file, devices) if routines_file else []
    model.use_routines(number_routines([*given, *scenes, *find_routines(past)], devices))
    return model


def _split(timeline: Timeline, histories: int, rng: np.random.Generator) -> tuple[ExampleSet, ExampleSet]:
    targets, middle, end = timeline.targets, timeline.validation_start, timeline.test_start
    most, minutes = MOST_TARGETS // histories, MOST_MINUTES // histories
    return (
        ExampleSet(
            targets[max(middle - most, 0) : middle],
            thin(timeline.minutes(0, middle), minutes, rng),
            TRAINING_CANDIDATES,
        ),
        ExampleSet(
            targets[middle:end][-most // 7 :],
            thin(timeline.minutes(middle, end), minutes // 3, rng),
            VALIDATION_CANDIDATES,
            keep_samples=True,
        ),
    )
