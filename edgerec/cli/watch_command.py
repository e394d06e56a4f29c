from contextlib import suppress
from typing import TYPE_CHECKING

import click

from edgerec.cli import options
from edgerec.cli.settings import subcommand

if TYPE_CHECKING:
    from firmware_bridge.broker import Broker


@subcommand("watch")
@options.broker(required=True)
def command(broker: "Broker") -> None:
    """Show a running daemon's actions and lists as they come."""
    from edgerec.operating.watch import watch

    with suppress(KeyboardInterrupt):
        watch(broker, click.echo)
