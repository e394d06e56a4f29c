from pathlib import Path
from typing import TYPE_CHECKING

import click

from edgerec.cli import options
from edgerec.cli.settings import subcommand

if TYPE_CHECKING:
    from firmware_bridge.broker import Broker


@subcommand("clear")
@options.broker(required=True)
@options.optional_state_dir
@options.discovery_prefix
@options.client_id
def command(broker: "Broker", state_dir: Path | None, discovery_prefix: str, client_id: str | None) -> None:
    """Remove edgerec's retained topics and entities from the broker.

    With --state-dir, the broker also stops keeping events for that daemon. The journal stays.
    """
    from edgerec.operating.clearing import clear

    for topic in clear(broker, state_dir, discovery_prefix, client_id):
        click.echo(f"Cleared {topic}")
