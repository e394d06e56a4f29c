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
@click.option("--web", metavar="HOST:PORT", help="Instead, serve the page of a home that answers presses.")
def command(broker: "Broker | None", seed: int, actions: int, pause: float, web: str | None) -> None:
    """Simulate a home, train, export, serve, and watch.

    Without --broker, it starts one of its own on loopback. With --web, it needs no broker and no training.
    """
    if web is None:
        from edgerec.demo.demo import run_demo

        return run_demo(broker, seed=seed, actions=actions, pause=pause)
    from edgerec.cli.invite_command import print_link
    from edgerec.cli.serve_command import stop_on_signals
    from edgerec.daemon.setup import WebSetup
    from edgerec.daemon.web.links import split_address
    from edgerec.demo.web_demo import run_web_demo

    def show_link(link: str) -> None:
        print_link(link)
        click.echo("The simulated home answers your taps until you press Ctrl+C.", err=True)

    setup = WebSetup(*split_address(web), show_link=show_link)
    click.echo("Simulating some weeks of a home with two residents", err=True)
    run_web_demo(setup, seed, stop_on_signals())
