from pathlib import Path

import click

from edgerec.cli import options
from edgerec.cli.settings import subcommand


@subcommand("train")
@click.argument("histories", metavar="HISTORY...", type=options.PATH, nargs=-1, required=True)
@options.out
@click.option(
    "--model",
    metavar="NAME",
    default="habit",
    help="habit (tunes the starter), pointer, smartsense, sfmsm, fossil, fism, fpmc, bpr, fmc, transrec, "
    "caser, sasrec, bert4rec, carnn, siar, or your own as package.module:Class.",
)
@click.option(
    "--set",
    "assignments",
    metavar="NAME=VALUE",
    multiple=True,
    help="Change a setting of the model, such as width=64 or members=4. Repeatable.",
)
@click.option("--routines", type=options.PATH, help="For smartsense: a line of devices for each routine.")
@options.timezone
@options.all_changes
@options.dialects
@options.seed
@options.as_json
def command(
    histories: tuple[Path, ...],
    out: Path,
    model: str,
    assignments: tuple[str, ...],
    routines: Path | None,
    timezone: str | None,
    all_changes: bool,
    bases: dict[str, list[str]],
    mapping: Path | None,
    seed: int,
    as_json: bool,
) -> None:
    """Train one model on one or more histories.

    An --out that ends in .onnx gets the hub's file, exported and verified. Any other gets a checkpoint.
    """
    from edgerec.evaluation.text import hit_table
    from edgerec.importers.history import load_history
    from edgerec.jobs import train

    settings = options.read_settings(assignments)
    loaded = [load_history(path, timezone, bases=bases, mapping=mapping) for path in histories]
    document = train(
        loaded, out, model=model, settings=settings, routines=routines, all_changes=all_changes, seed=seed
    )
    if not document:
        return  # under torchrun, the first process writes and prints
    if not document["improved"]:
        click.echo("Tuning did not clearly beat the starter on validation, so its ranking is kept.", err=True)
    if file := document.get("file"):
        agreement = f"the same first entry as torch on {file['agreement']:.1%} of {file['samples']} inputs"
        click.echo(f"Wrote {out}: {file['bytes'] / 1024:.0f} KiB, with {agreement}.", err=True)
    else:
        export = f"edgerec export --model {model}" if ":" in model else "edgerec export"
        click.echo(f"Wrote {out}; `{export}` makes the hub's file from it.", err=True)
    click.echo("The model holds no history. Give the hub this home's past with `edgerec import`.", err=True)
    if as_json:
        options.print_json(document)
    else:
        click.echo(hit_table(document))
