from dataclasses import asdict
from pathlib import Path
from typing import Literal

import click
from click.core import ParameterSource

from edgerec.cli import options
from edgerec.cli.settings import subcommand
from edgerec.files import check_out


@subcommand("export")
@click.argument("checkpoint", type=options.PATH)
@options.out
@click.option(
    "--model",
    metavar="MODULE:CLASS",
    help="The class of your own model. A checkpoint never imports code by itself.",
)
@click.option(
    "--precision", type=click.Choice(["int8", "fp32"]), default="int8", help="Of the stored weights."
)
@options.as_json
def command(
    checkpoint: Path, out: Path, model: str | None, precision: Literal["int8", "fp32"], as_json: bool
) -> None:
    """Write a checkpoint as a verified ONNX file."""
    from edgerec.training.checkpoint import Checkpoint
    from edgerec.training.exporting import export_checkpoint

    typed = click.get_current_context().get_parameter_source("model") is ParameterSource.COMMANDLINE
    if model and not typed and ":" not in model:
        model = None  # an options file or EDGEREC_MODEL names the daemon's model file
    check_out(out, checkpoint)
    exported = export_checkpoint(Checkpoint.load(checkpoint, model), out, precision)
    if as_json:
        options.print_json({"bytes": exported.size, "precision": precision, **asdict(exported.check)})
    else:
        click.echo(f"Wrote {out}\n{exported}")
