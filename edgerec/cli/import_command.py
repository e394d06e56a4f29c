from pathlib import Path

import click

from edgerec.cli import options
from edgerec.cli.settings import subcommand


@subcommand("import")
@options.history
@options.state_dir
@options.timezone
@options.as_json
def command(history: Path, state_dir: Path, timezone: str | None, as_json: bool) -> None:
    """Add a history to the journal. Repeating it adds nothing."""
    from edgerec.history.importing import import_history

    events, added = import_history(history, state_dir, timezone)
    if as_json:
        options.print_json({"events": events, "added": added})
    else:
        click.echo(f"Added {added} of {events} events to {state_dir}")
