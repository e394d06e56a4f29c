from typing import TYPE_CHECKING

import click

from edgerec.cli import options
from edgerec.cli.settings import subcommand

if TYPE_CHECKING:
    from firmware_bridge.broker import Broker


@subcommand("demo")
@options.broker(required=False)
@options.seed
@click.option("--actions", type=click.IntRange(1, 500), default=80, help="How many actions to show.")
@click.option("--pause", type=click.FloatRange(0), default=0.15, help="Seconds between them.")
def command(broker: "Broker | None", seed: int, actions: int, pause: float) -> None:
    """Simulate a home, train, export, serve, and watch.

    Without --broker, it starts one of its own on loopback.
    """
    from edgerec.demo.demo import run_demo

    run_demo(broker, seed=seed, actions=actions, pause=pause)
