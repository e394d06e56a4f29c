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
    "caser, sasrec, bert4rec, carnn or siar.",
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
    routines: Path | None,
    timezone: str | None,
    all_changes: bool,
    bases: dict[str, list[str]],
    mapping: Path | None,
    seed: int,
    as_json: bool,
) -> None:
    """Train one model on one or more histories."""
    from edgerec.evaluation.metrics import hit_rates
    from edgerec.evaluation.text import hit_table
    from edgerec.evaluation.timeline import Timeline
    from edgerec.importers.history import load_history
    from edgerec.training import distributed
    from edgerec.training.trainer import train

    options.check_out(out, *histories, *filter(None, [routines]))
    timelines = [
        Timeline(load_history(path, timezone, bases=bases, mapping=mapping), all_changes=all_changes)
        for path in histories
    ]
    with distributed.process_group():
        checkpoint, improved, scores = train(
            "habit" if model == "starter" else model, timelines, seed, routines
        )
        if distributed.rank():
            return  # the first process writes and prints
    checkpoint.save(out)

    if not improved:
        click.echo("Tuning did not clearly beat the starter on validation, so its ranking is kept.", err=True)
    click.echo(f"Wrote {out}; `edgerec export` makes the hub's file from it.", err=True)
    click.echo("The model holds no history. Give the hub this home's past with `edgerec import`.", err=True)
    ranks = {name: [rank for scored in scores for rank in scored[name].ranks] for name in scores[0]}
    results = [{"model": name, **hit_rates(ranks[name])} for name in ranks]
    document = {"targets": len(ranks["pop"]), "results": results}
    if as_json:
        options.print_json(document)
    else:
        click.echo(hit_table(document))
