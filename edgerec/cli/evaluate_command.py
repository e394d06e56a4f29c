from pathlib import Path

import click

from edgerec.cli import options
from edgerec.cli.settings import subcommand


@subcommand("evaluate")
@options.history
@click.option(
    "--model",
    "names",
    metavar="NAME_OR_FILE",
    multiple=True,
    default=["starter"],
    help="A file, starter, a baseline, or a model to train first: habit, pointer, sfmsm …, "
    "or your own as package.module:Class. Repeatable.",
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
    from edgerec.evaluation.text import full_text
    from edgerec.importers.history import stream_history
    from edgerec.jobs import evaluate

    loaded = stream_history(history, timezone, bases, mapping).spooled()
    document = evaluate(loaded, names, all_changes=all_changes, seed=seed)
    if as_json:
        options.print_json(document)
    else:
        click.echo(full_text(document))
