from dataclasses import asdict
from pathlib import Path
from typing import Literal

import click

from edgerec.cli import options
from edgerec.cli.settings import subcommand
from edgerec.files import check_out


@subcommand("export")
@click.argument("checkpoint", type=options.PATH)
@options.out
@click.option(
    "--precision", type=click.Choice(["int8", "fp32"]), default="int8", help="Of the stored weights."
)
@options.as_json
def command(checkpoint: Path, out: Path, precision: Literal["int8", "fp32"], as_json: bool) -> None:
    """Write a checkpoint as a verified ONNX file."""
    from edgerec.training.checkpoint import Checkpoint
    from edgerec.training.exporting import export_checkpoint

    check_out(out, checkpoint)
    exported = export_checkpoint(Checkpoint.load(checkpoint), out, precision)
    if as_json:
        options.print_json({"bytes": exported.size, "precision": precision, **asdict(exported.check)})
    else:
        click.echo(f"Wrote {out}\n{exported}")
