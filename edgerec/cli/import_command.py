from pathlib import Path

import click

from edgerec.cli import options
from edgerec.cli.settings import subcommand


@subcommand("import")
@options.history
@options.state_dir
@options.timezone
@options.dialects
@options.bot_users
@options.as_json
def command(
    history: Path,
    state_dir: Path,
    timezone: str | None,
    bases: dict[str, list[str]],
    mapping: Path | None,
    bot_users: tuple[str, ...],
    as_json: bool,
) -> None:
    """Add a history to the journal. A period that it already holds counts once."""
    from edgerec.importers.importing import import_history

    events, added, skipped = import_history(
        history, state_dir, timezone, bases=bases, mapping=mapping, bot_users=bot_users
    )
    if as_json:
        options.print_json({"events": events, "added": added, "skipped": skipped})
    else:
        click.echo(f"Added {added} of {events} events to {state_dir}")
        for reason, count in skipped.items():
            click.echo(f"skipped, {reason}: {count}")
