from pathlib import Path

import click

from edgerec.cli import options
from edgerec.cli.settings import subcommand

_AUTO = "auto"  # takes a choice back


@subcommand("list", group="device")
@options.state_dir
@options.permissions
@click.option("--chosen", is_flag=True, help="Only the devices for which an owner has chosen something.")
@options.as_json
def list_devices(
    state_dir: Path, allow: tuple[str, ...], never: tuple[str, ...], chosen: bool, as_json: bool
) -> None:
    """Show each device's trust level and why, its area, and what owners have chosen for it."""
    from edgerec.journal.store import Journal
    from edgerec.operating.devices import device_rows
    from edgerec.operating.names import track
    from edgerec.recommend.trust import Trust
    from edgerec.terminal import plain

    with Journal(state_dir) as journal:
        rows = [
            row for row in device_rows(track(journal)[0], Trust(allow, never)) if row.choices or not chosen
        ]
    if as_json:
        return options.print_json({"devices": rows})
    width = max((len(row.device) for row in rows), default=0)
    for row in rows:
        notes = [row.why, "hidden" * row.hidden, row.area and f"in {row.area}"]
        notes += [f"chosen: {name.replace('_', ' ')} {value}" for name, value in row.choices.items()]
        click.echo(
            plain(f"{row.device:{width}}  {row.level or row.kind:7}  {'; '.join(filter(None, notes))}")
        )


@subcommand("set", group="device")
@click.argument("patterns", metavar="PATTERN...", nargs=-1, required=True)
@options.state_dir
@click.option(
    "--level", type=click.Choice(["free", "confirm", "guarded", _AUTO]), help="How far it is trusted."
)
@click.option("--hide/--show", "hidden", default=None, help="Keep it off every list, or not.")
@click.option("--worked-by", type=click.Choice(["person", "program", _AUTO]), help="Who makes its changes.")
@click.option("--area", metavar="NAME", help="Its room. An empty name takes the choice back.")
@click.option("--not-a-code/--maybe-a-code", default=None, help="Store its long whole numbers, or not.")
def set_choices(
    patterns: tuple[str, ...],
    state_dir: Path,
    level: str | None,
    hidden: bool | None,
    worked_by: str | None,
    area: str | None,
    not_a_code: bool | None,
) -> None:
    """Record an owner's choice for some devices. A running daemon picks it up."""
    import time

    from edgerec.home.choices import choice_event
    from edgerec.journal.store import Journal
    from edgerec.operating.names import matching, track
    from edgerec.terminal import plain
    from firmware_bridge.domains import domain_of
    from firmware_bridge.event import Choice

    given: dict[Choice, str | None] = {
        "level": "" if level == _AUTO else level,
        "hidden": {True: "yes", False: "no", None: None}[hidden],
        "worked_by": "" if worked_by == _AUTO else worked_by,
        "area": area,
        "not_a_code": {True: "yes", False: "", None: None}[not_a_code],
    }
    if not (choices := {choice: value for choice, value in given.items() if value is not None}):
        raise click.UsageError(
            "say what to choose: --level, --hide, --show, --worked-by, --area or --not-a-code"
        )
    with Journal(state_dir, create=bool(not_a_code)) as journal:  # only that can precede the first event
        home, names = track(journal)
        if not_a_code:  # an entity that has shown nothing but codes is in no journal
            names.update(
                pattern for pattern in patterns if domain_of(pattern) and not set(pattern) & set("*?[")
            )
        known = home.devices.by_key
        keys = sorted({known[name].key if name in known else name for name in matching(names, patterns)})
        now = home.time or time.time()  # a later time would move a replayed home's clock
        journal.add_choices(
            [choice_event(choice, key, value, now) for key in keys for choice, value in choices.items()]
        )
    click.echo(plain(f"Recorded for {', '.join(keys)}"))


command = click.Group(
    "device", [list_devices, set_choices], help="List the devices, or record an owner's choices."
)
