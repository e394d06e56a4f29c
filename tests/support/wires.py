"""What the tests of the device dialects share."""

import json
from datetime import UTC
from pathlib import Path

from firmware_bridge.router import Router

MAPPINGS = Path(__file__).parents[2] / "docs" / "mappings"


def encode(payload):
    if isinstance(payload, bytes):
        return payload
    return (payload if isinstance(payload, str) else json.dumps(payload)).encode()


def brief(event):
    """`device [level] state`, with `?` before a command, `~` before a seed and the cause after `by`."""
    mark = "?" if event.command else "~" if event.seed else ""
    cause = f" by {event.cause}" if event.cause != "unknown" else ""
    return f"{mark}{event.device} {event.property + ' ' if event.property else ''}{event.state}{cause}"


class Wire:
    def __init__(self, **options):
        self.router = Router(UTC, **options)
        self.now = 1_800_000_000.0
        self.events = []
        self.about = {}

    def send(self, topic, payload, *, retained=False, after=10.0):
        """The reports and commands in one message."""
        self.now += after
        events = self.router.read(topic, encode(payload), retained, self.now)
        self.events += events
        self.about |= {event.device: event.about for event in events if event.about}
        return [brief(event) for event in events if not event.about]

    def perform(self, device, action, level=0, **options):
        """Sends the command that is shown for an action."""
        command = self.about[device].commands[action]
        value = level * command.scale + command.offset
        text = f"{value:g}" if action == "temperature" else str(round(value))
        # openHAB takes a command on one topic and shows it on another.
        topic = command.topic.replace("openhab/in/", "openhab/out/")
        return self.send(topic, command.payload.replace("$value", text), **options)
