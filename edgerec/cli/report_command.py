from pathlib import Path

import click

from edgerec.cli import options
from edgerec.cli.settings import subcommand
from edgerec.files import check_out, replacing


@subcommand("report")
@options.history
@click.option("--out", type=options.PATH, help="The page to write. Optional with --json.")
@options.as_json
@options.model_file
@options.timezone
@options.all_changes
@options.permissions
@options.dialects
def command(
    history: Path,
    out: Path | None,
    as_json: bool,
    model: Path | None,
    timezone: str | None,
    all_changes: bool,
    allow: tuple[str, ...],
    never: tuple[str, ...],
    bases: dict[str, list[str]],
    mapping: Path | None,
) -> None:
    """Show what was learnt, and the automations worth having."""
    import msgspec

    from edgerec.importers.history import stream_history
    from edgerec.recommend.model_file import ModelFile
    from edgerec.recommend.trust import Trust
    from edgerec.report.build import build_report
    from edgerec.report.page import whole_page

    if out is None and not as_json:
        raise click.UsageError("give --out FILE for a page, or --json")
    if out is not None:
        # Of a state folder, the journal is the input.
        inputs = list(history.glob("journal.*")) if history.is_dir() else [history]
        check_out(out, *inputs, *([model] if model else []))
    scorer = ModelFile.open(model)
    events = stream_history(history, timezone, bases, mapping).spooled()
    report = build_report(events, scorer, trust=Trust(allow, never), all_changes=all_changes)
    if out is not None:
        with replacing(out, mode=0o600) as stream:  # it tells when people are home
            stream.write(whole_page(report).encode())
        click.echo(f"Wrote {out}. Open it in a browser.", err=as_json)
    if as_json:
        document = msgspec.to_builtins(report)
        options.print_json({key: value for key, value in document.items() if key not in ("html", "css")})
