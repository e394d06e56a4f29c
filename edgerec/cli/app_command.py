import os
from pathlib import Path

import click

from edgerec.cli import options
from edgerec.cli.settings import subcommand


@subcommand("app")
@click.option("--data", type=options.PATH, default="/data", help="The folder that the Supervisor keeps.")
@click.option("--supervisor", metavar="HOST", default="supervisor", help="The Supervisor's address.")
def command(data: Path, supervisor: str) -> None:
    """Run as a Home Assistant app. The Supervisor starts this; elsewhere, use `serve`."""
    # They are taken out of the environment so that no child process inherits an administrator's token.
    token = os.environ.pop("SUPERVISOR_TOKEN", "")
    os.environ.pop("HASSIO_TOKEN", None)
    if not token:
        raise click.UsageError(
            "SUPERVISOR_TOKEN is not set, so this is no app. Use `edgerec serve`, "
            "or build the image with `--target plain`"
        )
    from edgerec.cli.serve_command import stop_on_signals

    stop = stop_on_signals()

    from edgerec.daemon.app.start import run_app
    from edgerec.daemon.app.supervisor import SupervisorApi

    run_app(data, SupervisorApi(supervisor, token), stop)
