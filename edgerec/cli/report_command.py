from pathlib import Path

import click

from edgerec.cli import options
from edgerec.cli.settings import subcommand
from edgerec.files import check_out, replacing


@subcommand("report")
@options.history
@options.out
@options.model_file
@options.timezone
@options.all_changes
@options.dialects
def command(
    history: Path,
    out: Path,
    model: Path | None,
    timezone: str | None,
    all_changes: bool,
    bases: dict[str, list[str]],
    mapping: Path | None,
) -> None:
    """Write one page that shows what was learnt from a history."""
    from edgerec.importers.history import load_history
    from edgerec.recommend.model_file import ModelFile
    from edgerec.report.page import render

    # Of a state folder, the journal is the input.
    inputs = list(history.glob("journal.*")) if history.is_dir() else [history]
    check_out(out, *inputs, *([model] if model else []))
    scorer = ModelFile.open(model)
    page = render(
        load_history(history, timezone, bases=bases, mapping=mapping), scorer, all_changes=all_changes
    )
    with replacing(out, mode=0o600) as stream:  # it tells when people are home
        stream.write(page.encode())
    click.echo(f"Wrote {out}. Open it in a browser.")
