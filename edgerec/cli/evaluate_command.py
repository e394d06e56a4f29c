from pathlib import Path
from typing import TYPE_CHECKING

import click

from edgerec.cli import options
from edgerec.cli.settings import subcommand
from edgerec.errors import ModelError

if TYPE_CHECKING:
    from edgerec.evaluation.timeline import Timeline
    from edgerec.recommend.model_file import Scorer


@subcommand("evaluate")
@options.history
@click.option(
    "--model",
    "names",
    metavar="NAME_OR_FILE",
    multiple=True,
    default=["starter"],
    help="A file, starter, a baseline, or a model to train first: habit, pointer, sfmsm … Repeatable.",
)
@options.timezone
@options.all_changes
@options.dialects
@options.seed
@options.as_json
def command(
    history: Path,
    names: tuple[str, ...],
    timezone: str | None,
    all_changes: bool,
    bases: dict[str, list[str]],
    mapping: Path | None,
    seed: int,
    as_json: bool,
) -> None:
    """Score models and the baselines on a history."""
    from edgerec.evaluation.baselines import BASELINES
    from edgerec.evaluation.figures import evaluate
    from edgerec.evaluation.text import full_text
    from edgerec.evaluation.timeline import Timeline
    from edgerec.importers.history import load_history

    timeline = Timeline(
        load_history(history, timezone, bases=bases, mapping=mapping), all_changes=all_changes
    )
    models = {name: _scorer(name, timeline, seed) for name in dict.fromkeys(names) if name not in BASELINES}
    document = evaluate(timeline, models)
    document["results"].sort(key=lambda result: (*names, result["model"]).index(result["model"]))
    if as_json:
        options.print_json(document)
    else:
        click.echo(full_text(document))


def _scorer(name: str, timeline: "Timeline", seed: int) -> "Scorer":
    from edgerec.evaluation.baselines import BASELINES
    from edgerec.recommend.model_file import ModelFile

    if name == "starter":
        return ModelFile.open(None)
    if Path(name).is_file() or not name.isalnum():
        return ModelFile.open(Path(name))

    from edgerec.models.eager import EagerModel
    from edgerec.models.registry import MODELS
    from edgerec.training.trainer import train

    if name not in MODELS:
        raise ModelError(
            f"{name!r} is neither a file nor one of {', '.join(('starter', *MODELS, *BASELINES))}"
        )
    return EagerModel(train(name, [timeline], seed).checkpoint.model)
