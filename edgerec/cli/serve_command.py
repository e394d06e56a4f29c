import signal
import sys
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from edgerec.cli import options
from edgerec.cli.settings import subcommand

if TYPE_CHECKING:
    from edgerec.daemon.setup import HomeAssistantLogin


def stop_on_signals() -> threading.Event:
    """An event that SIGINT and SIGTERM set."""
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    return stop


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
@click.option(
    "--web", "web_address", metavar="HOST:PORT", help="Serve the page and the API, as 0.0.0.0:8099."
)
@click.option("--web-url", metavar="URL", help="The page's address behind a proxy, for sign-in links.")
@click.option("--web-certificate", type=options.PATH, help="Serve the page with TLS: a PEM certificate.")
@click.option("--web-private-key", type=options.PATH, help="Its key, unless that is in the same file.")
@click.option(
    "--list-for-person", "persons", metavar="USER", multiple=True, help="Also publish their list. Repeatable."
)
@click.option(
    "--list-for-area", "areas", metavar="NAME", multiple=True, help="Also publish its list. Repeatable."
)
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
    web_address: str | None,
    web_url: str | None,
    web_certificate: Path | None,
    web_private_key: Path | None,
    **others: Any,
) -> None:
    """Run the daemon.

    It follows the home through MQTT, Home Assistant or both, and with --web serves the page.
    """
    if login is None and others["broker"] is None:
        raise click.UsageError("give --broker, --home-assistant or both")
    if web_address is None and (web_url or web_certificate):
        raise click.UsageError("--web-url and --web-certificate need --web")
    if web_private_key and not web_certificate:
        raise click.UsageError("--web-private-key needs --web-certificate")
    stop = stop_on_signals()

    from edgerec.daemon.serving import serve
    from edgerec.daemon.setup import Setup, WebSetup

    web = None
    if web_address is not None:
        from edgerec.cli.invite_command import print_link
        from edgerec.daemon.web.links import checked_url, split_address

        web = WebSetup(
            *split_address(web_address),
            url=checked_url(web_url) if web_url else None,
            certificate=web_certificate,
            private_key=web_private_key,
            show_link=print_link if sys.stdout.isatty() else None,
        )
    setup = Setup(
        state_dir=state_dir,
        home_assistant=login,
        discovery=discovery_prefix if discovery else None,
        web=web,
        **others,
    )
    serve(setup, stop)
