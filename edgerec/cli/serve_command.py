import signal
import threading
from pathlib import Path
from typing import Literal

import click

from edgerec.cli import options
from edgerec.cli.settings import subcommand
from firmware_bridge.broker import Broker


@subcommand("serve")
@options.broker(required=True)
@options.state_dir
@options.model_file
@options.top_k
@options.timezone
@click.option(
    "--clock", type=click.Choice(["wall", "events"]), default="wall", help="events: time is the events' own."
)
def command(
    broker: Broker,
    state_dir: Path,
    model: Path | None,
    top_k: int,
    timezone: str | None,
    clock: Literal["wall", "events"],
) -> None:
    """Take events from MQTT and publish recommendations."""
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        # On a thread, since the handler may interrupt `stop.wait` while that holds the event's lock.
        signal.signal(number, lambda *_: threading.Thread(target=stop.set).start())

    from edgerec.hub.daemon import serve
    from edgerec.hub.model_file import ModelFile
    from edgerec.hub.recommender import Recommender

    serve(broker, state_dir, Recommender(ModelFile.open(model), top_k), stop, timezone=timezone, clock=clock)
