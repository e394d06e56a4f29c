from pathlib import Path
from typing import TYPE_CHECKING

import click

from edgerec.cli import options
from edgerec.cli.settings import subcommand

if TYPE_CHECKING:
    from edgerec.daemon.setup import HomeAssistantLogin
    from firmware_bridge.broker import Broker

_COLOURS = {"ok": "green", "note": "yellow", "fault": "red"}


@subcommand("doctor")
@options.broker(required=False)
@options.optional_state_dir
@options.home_assistant
@options.dialects
@options.timezone
@options.permissions
@click.option("--listen", type=click.FloatRange(0, 3600), default=3, help="Seconds to listen for devices.")
@options.as_json
def command(
    broker: "Broker | None",
    state_dir: Path | None,
    login: "HomeAssistantLogin | None",
    bases: dict[str, list[str]],
    mapping: Path | None,
    timezone: str | None,
    listen: float,
    allow: tuple[str, ...],
    never: tuple[str, ...],
    as_json: bool,
) -> None:
    """Check the set-up, and say what to do next."""
    from edgerec.operating.doctor import examine
    from edgerec.recommend.trust import Trust
    from edgerec.terminal import plain

    if broker is None and state_dir is None and login is None:
        raise click.UsageError("give --broker, --home-assistant or --state-dir, as to `edgerec serve`")
    findings = examine(broker, state_dir, login, bases, mapping, timezone, listen, Trust(allow, never))
    if as_json:
        options.print_json({"findings": findings})
    else:
        for finding in findings:
            mark = click.style(f"{finding.verdict:5}", fg=_COLOURS[finding.verdict])
            click.echo(f"{mark}  {finding.subject:14}  {plain(finding.text)}")
        steps = dict.fromkeys(finding.advice for finding in findings if finding.advice)
        click.echo("\nWhat to do next:" if steps else "\nThere is nothing to do.")
        for number, step in enumerate(steps, 1):
            click.echo(f"{number}. {plain(step)}")
    if any(finding.verdict == "fault" for finding in findings):
        raise SystemExit(1)
