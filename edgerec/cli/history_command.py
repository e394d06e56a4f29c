from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from edgerec.cli import options
from edgerec.cli.settings import subcommand
from edgerec.errors import EdgerecError
from edgerec.files import check_out

if TYPE_CHECKING:
    from firmware_bridge.broker import Broker


@subcommand("export", group="history")
@options.state_dir
@options.out
def export(state_dir: Path, out: Path) -> None:
    """Copy the journal into one file, also while it is served. Every command reads that file."""
    from edgerec.journal.backup import export_journal
    from edgerec.journal.store import Journal

    if out.suffix.lower() in (".csv", ".json", ".jsonl"):
        raise EdgerecError(f"the copy is an SQLite file, so name it like {out.with_suffix('.sqlite')}")
    with Journal(state_dir) as journal:
        check_out(out, *journal.path.parent.glob("journal.*"))
        click.echo(f"Wrote {export_journal(journal, out)} events to {out}")


@subcommand("forget", group="history")
@options.state_dir
@click.option("--device", "devices", metavar="PATTERN", multiple=True, help="Such as light.bed*. Repeatable.")
@click.option(
    "--person",
    "users",
    metavar="USER",
    multiple=True,
    help="A user's id, or a person's entity or name. Repeatable.",
)
@click.option("--since", metavar="TIME", help="From this date or time on.")
@click.option("--until", metavar="TIME", help="Up to this time, or to the end of this date.")
@options.timezone
@options.broker_options(required=False)
def forget(
    connection: options.BrokerOptions,
    state_dir: Path,
    devices: tuple[str, ...],
    users: tuple[str, ...],
    since: str | None,
    until: str | None,
    timezone: str | None,
) -> None:
    """Erase a device, a person or a period for good. Options given together narrow it."""
    import math

    from edgerec.journal.store import Journal
    from edgerec.operating.forgetting import forget_history

    if not (devices or users or since or until):
        raise click.UsageError("say what to forget: --device, --person, --since or --until")
    given = connection.broker_at(connection.url)  # a mistake in it is named before anything is erased
    with Journal(state_dir) as journal:
        zone = journal.zone(timezone)
        first = options.moment(since, zone) if since else -math.inf
        last = options.moment(until, zone, end_of_day=True) if until else math.inf
        if first >= last:
            raise click.UsageError("--since must be before --until")
        removed, known_broker = forget_history(journal, devices, users, first, last), journal.broker
    if not removed:
        raise EdgerecError(
            "no event matches, so nothing was forgotten; `edgerec inspect` shows what is there"
        )
    click.echo(f"Forgot {removed} events. A running daemon now relearns from the rest.")
    for path in state_dir.glob("journal.damaged-*.sqlite"):
        click.echo(f"{path} may hold them still; delete it if you no longer need it.", err=True)
    _clear_lists(lambda: given or connection.broker_at(known_broker))


def _clear_lists(find_broker: Callable[[], "Broker | None"]) -> None:
    from edgerec.operating.clearing import clear_lists
    from firmware_bridge.errors import BridgeError

    try:
        if broker := find_broker():
            clear_lists(broker)
    except (BridgeError, EdgerecError, OSError) as error:
        click.echo(
            f"The broker may still hold a list from before: {error}. The daemon replaces that when it next "
            "connects, and `edgerec clear` removes it.",
            err=True,
        )


command = click.Group("history", [export, forget], help="Copy the journal, or erase part of it.")
