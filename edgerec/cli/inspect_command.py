from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import click

from edgerec.cli import options
from edgerec.cli.settings import subcommand

if TYPE_CHECKING:
    from edgerec.evaluation.action_log import ActionLog
    from firmware_bridge.event import Event

_SHOWN = 15
_PRINTED_AT_ONCE = 5000  # actions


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
    from edgerec.evaluation.action_log import ActionLog
    from edgerec.importers.history import stream_history

    stream, users = stream_history(history, timezone, bases, mapping), Counter[str]()
    if not history.is_dir():
        stream.require_events()

    def counting_users() -> Iterator["Event"]:
        for event in stream.events:
            if event.user:
                users[event.user] += 1
            yield event

    log = ActionLog(stream.events if as_json else counting_users(), stream.zone, all_changes=all_changes)
    ignored = dict(stream.skipped + log.home.ignored)
    if as_json:
        _print_json(log, ignored)
        return

    clock = log.home.clock
    span = f" from {clock.iso(log.first_time)} to {clock.iso(log.last_time)}" if log.event_count else ""
    kinds = Counter(device.kind for device in log.home.devices.distinct())
    automated = sum(change.role == "automation" for change in log.controls)
    click.echo(f"{log.event_count} events{span}, in {stream.zone}")
    click.echo(f"{kinds['control']} controls, {kinds['sensor']} sensors, {kinds['button']} buttons")
    click.echo(f"{len(log.people)} actions by people, {automated} by automations")
    click.echo(f"{len(log.targets)} of people's actions are usable for training and evaluation")
    taken = Counter(change.state.action.name for change in log.people)
    for (device, state), count in taken.most_common(_SHOWN):
        click.echo(f"{count:8}  {device!r} → {state!r}")
    for user, count in users.most_common(_SHOWN):
        click.echo(f"user {user!r}: {count} events")
    for reason, count in ignored.items():
        click.echo(f"ignored, {reason}: {count}")


def _print_json(log: "ActionLog", ignored: dict[str, int]) -> None:
    """In pieces, since the actions of many years would not fit in memory."""
    from msgspec.json import encode

    actions = (
        {"time": log.home.clock.iso(c.time), "device": c.state.device.key, "state": c.state.name}
        | ({"cause": "person", "accepted": True} if c.role == "accepted" else {"cause": c.role})
        | ({"user": c.user} if c.user else {})
        for c in log.controls
    )
    click.echo(b'{"events":%d,"actions":[' % log.event_count, nl=False)
    comma = b""
    while part := list(islice(actions, _PRINTED_AT_ONCE)):
        click.echo(comma + encode(part)[1:-1], nl=False)
        comma = b","
    click.echo(b'],"ignored":%s}' % encode(ignored))
