from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from edgerec.cli import options
from edgerec.cli.settings import subcommand

if TYPE_CHECKING:
    from edgerec.daemon.setup import HomeAssistantLogin


@subcommand("serve")
@options.broker(required=False)
@options.state_dir
@options.home_assistant
@options.dialects
@options.bot_users
@options.permissions
@options.model_file
@options.top_k
@options.timezone
@click.option("--keep-days", type=click.IntRange(1, 36_500), help="Forget older events. Default: keep all.")
@click.option("--discovery/--no-discovery", default=True, help="Show entities in Home Assistant.")
@options.discovery_prefix
@options.client_id
@click.option(
    "--clock", type=click.Choice(["wall", "events"]), default="wall", help="events: time is the events' own."
)
def command(
    state_dir: Path,
    login: "HomeAssistantLogin | None",
    discovery: bool,
    discovery_prefix: str,
    **others: Any,
) -> None:
    """Follow the home through MQTT, Home Assistant or both, and publish recommendations."""
    import signal
    import threading

    if login is None and others["broker"] is None:
        raise click.UsageError("give --broker, --home-assistant or both")
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())

    from edgerec.daemon.serving import serve
    from edgerec.daemon.setup import Setup

    setup = Setup(
        state_dir=state_dir,
        home_assistant=login,
        discovery=discovery_prefix if discovery else None,
        **others,
    )
    serve(setup, stop)
