from collections import Counter
from pathlib import Path

import click

from edgerec.cli import options
from edgerec.cli.settings import subcommand

_SHOWN = 15


@subcommand("inspect")
@options.history
@options.timezone
@options.all_changes
@options.dialects
@options.as_json
def command(
    history: Path,
    timezone: str | None,
    all_changes: bool,
    bases: dict[str, list[str]],
    mapping: Path | None,
    as_json: bool,
) -> None:
    """Show what was understood of a history."""
    from edgerec.evaluation.timeline import Timeline
    from edgerec.home.clock import LocalClock
    from edgerec.importers.history import load_history

    loaded = load_history(history, timezone, bases=bases, mapping=mapping)
    if not history.is_dir():
        loaded.require_events()
    timeline, clock = Timeline(loaded, all_changes=all_changes), LocalClock(loaded.zone)
    events, ignored = len(loaded.events), dict(loaded.skipped + timeline.home.ignored)
    if as_json:
        actions = [
            {"time": clock.iso(c.time), "device": c.state.device.key, "state": c.state.name}
            | ({"cause": "person", "accepted": True} if c.role == "accepted" else {"cause": c.role})
            | ({"user": c.user} if c.user else {})
            for c in timeline.controls
        ]
        options.print_json({"events": events, "actions": actions, "ignored": ignored})
        return

    span = (
        f" from {clock.iso(loaded.events[0].time)} to {clock.iso(loaded.events[-1].time)}" if events else ""
    )
    kinds = Counter(device.kind for device in timeline.home.devices.distinct())
    people = len(timeline.people)
    click.echo(f"{events} events{span}, in {loaded.zone}")
    click.echo(f"{kinds['control']} controls, {kinds['sensor']} sensors, {kinds['button']} buttons")
    click.echo(
        f"{people} actions by people, {sum(c.role == 'automation' for c in timeline.controls)} by automations"
    )
    click.echo(f"{len(timeline.targets)} of people's actions are usable for training and evaluation")
    for (device, state), count in Counter(change.state.action.name for change in timeline.people).most_common(
        _SHOWN
    ):
        click.echo(f"{count:8}  {device!r} → {state!r}")
    for user, count in Counter(event.user for event in loaded.events if event.user).most_common(_SHOWN):
        click.echo(f"user {user!r}: {count} events")
    for reason, count in ignored.items():
        click.echo(f"ignored, {reason}: {count}")
