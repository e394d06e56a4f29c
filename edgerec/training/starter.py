"""Trains the starter on simulated homes alone, and puts it into the package.

python -m edgerec.training.starter
"""

from concurrent.futures import ProcessPoolExecutor
from datetime import UTC
from multiprocessing import get_context

import click
import numpy as np
import torch
from msgspec.structs import replace
from tqdm import tqdm

from edgerec.evaluation.scoring import score
from edgerec.evaluation.timeline import Timeline
from edgerec.importers.history import History
from edgerec.models.eager import EagerModel
from edgerec.models.habit import HabitModel
from edgerec.models.recipe import Recipe
from edgerec.models.registry import new_model
from edgerec.recommend.model_file import STARTER
from edgerec.simulation.chains import simulate_chain
from edgerec.simulation.simulate import simulate
from edgerec.training.checkpoint import STARTER_WEIGHTS, Checkpoint
from edgerec.training.confidence import choose_threshold
from edgerec.training.examples import SAMPLES, ExampleSet, collect, stack, thin
from edgerec.training.exporting import export_checkpoint
from edgerec.training.fit import fit
from edgerec.training.objectives import acts_soon, next_action
from edgerec.training.trainer import SOON_RECIPE, TRAINING_CANDIDATES
from edgerec.training.tuning import load_starter

DAYS = (7, 14, 28, 28, 56, 112, 224)  # the homes' lengths, in turn; the first weeks matter most
EXAMPLES_A_HOME = 2000
MOST_EVENTS = 80_000  # of a home; the few that have more would take most of the time
RECIPE = Recipe(learning_rate=2e-3, batch=512, epochs=12, patience=3)
RESUMED_RECIPE = Recipe(learning_rate=3e-4, batch=512, epochs=3, patience=3)  # gentle, to keep what it knows
_HOMES_FOR_THRESHOLD = 40  # a resumed run with fewer validation homes keeps the threshold that it has
LOWEST_THRESHOLD = 0.55  # real homes are less regular than simulated ones


def _timeline(seed: int) -> Timeline:
    make = simulate_chain if seed % 5 == 4 else simulate
    # Only the household's counters are trained on, so rooms and people need none.
    events = [replace(e, area=None, user=None) for e in make(seed, DAYS[seed % len(DAYS)])[:MOST_EVENTS]]
    history = History(f"home {seed}", events, UTC)
    # Most real logs do not say which changes were automations.
    return Timeline(history, all_changes=seed % 3 > 0)


def _examples(seed: int, validates: bool) -> ExampleSet:
    timeline, rng = _timeline(seed), np.random.default_rng(seed)
    minutes = thin(timeline.minutes(0, len(timeline.targets)), EXAMPLES_A_HOME, rng)
    part = ExampleSet(thin(timeline.targets, EXAMPLES_A_HOME, rng), minutes, TRAINING_CANDIDATES, validates)
    collect(timeline, new_model("habit").info, [part], rng)
    return part


def train_starter(homes: int, *, resume: bool = False, jobs: int | None = None) -> Checkpoint:
    """Home `n` is simulated from seed `n`, by one of `jobs` processes. The first tenth validate.

    With `resume`, training goes on from the package's present weights instead of starting from nothing.
    """
    held = max(homes // 10, 1)
    with ProcessPoolExecutor(jobs, get_context("spawn")) as pool:
        work = (map if jobs == 1 else pool.map)(
            _examples, range(homes), [seed < held for seed in range(homes)]
        )
        parts = list(tqdm(work, "homes", homes))
    sides = (parts[held:], parts[:held])
    torch.manual_seed(0)
    model = load_starter() if resume else new_model("habit")
    assert isinstance(model, HabitModel)

    actions = [stack(part.actions for part in side) for side in sides]
    activity = [stack(part.activity for part in side) for side in sides]
    if not resume:
        rows = actions[0]["habits"][::10][actions[0]["offset"][::10] >= 0]
        model.standardise(rows.float(), activity[0]["activity"])
    fit(model, next_action, actions[0], actions[1], RESUMED_RECIPE if resume else RECIPE, title="starter")
    fit(model.soon, acts_soon, activity[0], activity[1], SOON_RECIPE, title="soon", pretrained=resume)

    if not resume or held >= _HOMES_FOR_THRESHOLD:
        appearances = [
            score(timeline, {"starter": EagerModel(model)}, len(timeline.targets), part.minutes)[
                "starter"
            ].appearances
            for timeline, part in zip(map(_timeline, range(held)), parts, strict=False)
        ]
        model.info = replace(
            model.info, confident_at=choose_threshold(appearances, LOWEST_THRESHOLD, share=0.9)
        )
    samples = [sample for part in parts for sample in part.samples]
    return Checkpoint(model, thin(samples, 5 * SAMPLES, np.random.default_rng(0)))


@click.command(help=__doc__)
@click.option("--homes", type=click.IntRange(2), default=400, show_default=True)
@click.option("--resume", is_flag=True, help="Go on from the present starter's weights.")
@click.option("--jobs", type=click.IntRange(1), help="Processes that simulate homes.  [default: one a core]")
def main(homes: int, resume: bool, jobs: int | None) -> None:
    checkpoint = train_starter(homes, resume=resume, jobs=jobs)
    click.echo(export_checkpoint(checkpoint, STARTER))
    click.echo(f"confident from {checkpoint.model.info.confident_at}")
    Checkpoint(checkpoint.model, []).save(STARTER_WEIGHTS)


if __name__ == "__main__":
    main()
