from pathlib import Path

import click

from edgerec.cli import options
from edgerec.cli.settings import subcommand
from edgerec.files import check_out


@subcommand("benchmark")
@click.argument("paper", type=click.Choice(["smartsense", "ratings"]))
@click.argument("data", metavar="DIR_OR_FILE", type=options.PATH)
@click.option(
    "--model",
    "names",
    metavar="NAME",
    multiple=True,
    help="Repeatable. `all` is the paper's table; smartsense-act, -seq, -reg and -all are its ablations. "
    "pointer-plain is one network without augmentation. Name your own as package.module:Class. "
    "Default: pop and the paper's own model.",
)
@click.option("--seeds", type=click.IntRange(1, 100), default=3, help="Runs of each model, from --seed up.")
@options.seed
@click.option(
    "--split",
    type=click.Choice(["paper", "sessions"]),
    default="paper",
    help="For smartsense. `sessions` does not leak.",
)
@click.option(
    "--routines", type=options.PATH, help="For smartsense. Default: DIR's routine_device_corpus.txt."
)
@click.option(
    "--set",
    "settings",
    metavar="NAME=VALUE[,VALUE...]",
    multiple=True,
    help="Change a setting. Among several values, validation data chooses. Repeatable.",
)
@click.option("--search", is_flag=True, help="For ratings: choose L, lambda and L2 from the paper's grid.")
@click.option(
    "--validation-in-history",
    is_flag=True,
    help="For ratings: at test, a user's validation items are the latest of their history.",
)
@click.option("--validation", is_flag=True, help="Report on the validation data, and score no test data.")
@click.option(
    "--plots",
    type=options.FOLDER,
    help="A folder for SmartSense's analyses, or a search's plot of NDCG against lambda.",
)
@click.option(
    "--predictions",
    type=options.FILE,
    help="A CSV file to write, with each target's rank for each model and seed.",
)
@options.as_json
def command(
    paper: str,
    data: Path,
    names: tuple[str, ...],
    seeds: int,
    seed: int,
    split: str,
    routines: Path | None,
    settings: tuple[str, ...],
    search: bool,
    validation_in_history: bool,
    validation: bool,
    plots: Path | None,
    predictions: Path | None,
    as_json: bool,
) -> None:
    """Reproduce a paper's table on its data."""
    if paper == "ratings" and (split != "paper" or routines):
        raise click.UsageError("--split and --routines are for `benchmark smartsense`")
    if paper == "smartsense" and search:
        raise click.UsageError(
            "--search is for `benchmark ratings`; to search here, give --set several values"
        )
    if paper == "smartsense" and validation_in_history:
        raise click.UsageError("--validation-in-history is for `benchmark ratings`")
    grid = {
        key: [value.strip() for value in text.split(",")]
        for key, text in options.read_settings(settings).items()
    }
    if predictions:
        logs = [*data.glob("*.pkl"), data / "routine_device_corpus.txt", data / "names.json"]
        check_out(predictions, data, *logs, *filter(None, [routines]))

    from edgerec.papers.protocol import Protocol
    from edgerec.papers.ratings_protocol import RatingsProtocol
    from edgerec.papers.run import run
    from edgerec.papers.smartsense_protocol import SmartSenseProtocol
    from edgerec.papers.text import results_text

    protocol: Protocol = (
        RatingsProtocol(data, validation_in_history=validation_in_history)
        if paper == "ratings"
        else SmartSenseProtocol(data, by_session=split == "sessions", routines=routines)
    )
    document = run(
        protocol,
        [name if ":" in name else name.lower() for name in names],
        range(seed, seed + seeds),
        grid,
        "validation" if validation else "test",
        plots,
        search=search,
        predictions=predictions,
    )
    if as_json:
        options.print_json(document)
    else:
        click.echo(results_text(document, protocol.columns))
