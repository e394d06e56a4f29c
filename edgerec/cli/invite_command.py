import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from edgerec.cli import options
from edgerec.cli.settings import subcommand
from edgerec.errors import EdgerecError

if TYPE_CHECKING:
    from edgerec.daemon.web.keys import KeyRole


def print_link(link: str) -> None:
    """A program that reads stdout gets the link alone. A person also gets a QR code."""
    if sys.stdout.isatty():
        import segno

        from edgerec.daemon.web.links import is_loopback

        if "utf" in sys.stdout.encoding.lower() and not is_loopback(link):
            segno.make(link, error="L").terminal(compact=True, border=2)
        click.echo("Open this link to sign in. It works once.")
    click.echo(link)


@subcommand("invite")
@click.argument("name")
@options.state_dir
@click.option("--owner", is_flag=True, help="They may also change settings, and invite others.")
@click.option("--tablet", is_flag=True, help="A shared screen: it sees only Now, and stands for no person.")
@click.option("--service", is_flag=True, help="A key for a program that acts for any person.")
@click.option("--area", help="Pin the tablet to this room.")
@click.option("--user", metavar="ID", help="Tie it to a Home Assistant user, whose habits and rights apply.")
@click.option("--key", "as_key", is_flag=True, help="Print an API key instead of a link.")
@click.option("--revoke", is_flag=True, help="Instead, end every key and invitation of this name.")
@click.option("--web-url", metavar="URL", help="The page's address. Default: the daemon's.")
def command(
    name: str,
    state_dir: Path,
    owner: bool,
    tablet: bool,
    service: bool,
    area: str | None,
    user: str | None,
    as_key: bool,
    revoke: bool,
    web_url: str | None,
) -> None:
    """Print a one-time sign-in link for the web app, or an API key. It works while the daemon runs."""
    from edgerec.daemon.web import links
    from edgerec.daemon.web.keys import Grant, KeyStore

    if owner + tablet + service > 1:
        raise click.UsageError("give at most one of --owner, --tablet and --service")
    role: KeyRole = "owner" if owner else "tablet" if tablet else "service" if service else "resident"
    keys, grant = KeyStore(state_dir), Grant(name.strip(), role, user, area)
    if revoke:
        if not (ended := sum(keys.revoke(key.id) for key in keys.all() if key.grant.name == grant.name)):
            raise EdgerecError(f"no key or invitation has the name {name!r}")
        click.echo(f"Revoked {ended} of {name}")
    elif as_key or service:
        click.echo(keys.create_key(grant))
    else:
        url = links.checked_url(web_url) if web_url else links.noted_url(state_dir)
        secret = keys.invite(grant)
        if url is None:
            url = f"http://localhost:{links.USUAL_PORT}/"
            click.echo(f"`serve --web` has not run from {state_dir} yet, so {url} is a guess.", err=True)
        print_link(links.sign_in_link(url, secret))
