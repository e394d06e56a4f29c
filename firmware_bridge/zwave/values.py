"""Where a Z-Wave value lives, and how its payload is wrapped."""

from typing import Any

from msgspec import Struct

from firmware_bridge.device_record import Command, DeviceRecord
from firmware_bridge.names import guarded, label
from firmware_bridge.tracking.message import Message
from firmware_bridge.tracking.nodes import Node, Part

_NUMBERS = {
    "37": "switch_binary",
    "38": "switch_multilevel",
    "43": "scene_activation",
    "48": "sensor_binary",
    "49": "sensor_multilevel",
    "50": "meter",
    "64": "thermostat_mode",
    "67": "thermostat_setpoint",
    "91": "central_scene",
    "98": "door_lock",
    "102": "barrier_operator",
    "106": "window_covering",
    "113": "notification",
}
# Where the gateway has no name for a class, it writes `unknownClass_106`.
CLASSES = {
    spelling: name
    for number, name in _NUMBERS.items()
    for spelling in (number, name, f"unknownClass_{number}")
}


class ValueAddress(Struct):
    """The parts of a value's topic."""

    node: Node
    base: str
    name: str  # the node's, after its location
    kind: str
    endpoint: int
    field: str
    key: str
    request: bool
    stem: str  # the topic, up to the field

    def device(self, part: str) -> str:
        """The same whether the gateway writes classes as numbers or as names."""
        return f"{self.base}/{self.name}/{part}" + (f"/{self.endpoint}" if self.endpoint else "")

    def tracked(
        self, kind: type[Part], part: str, category: str, moves: dict[str, Command] | None = None
    ) -> Part:
        tracked = self.node.tracked(kind, self.device(part))
        location, _, name = self.name.rpartition("/")
        named = f"node {name}" if name.isdigit() else name
        detail = part.partition("/")[2] if tracked.kind == "control" else part
        title = label(named, str(self.endpoint or ""), detail)
        moves = (
            {**tracked.about.commands, **(moves or {})}
            if tracked.about.category == guarded(category, name)
            else moves
        )
        tracked.describe(
            DeviceRecord(title, guarded(category, name), label(location) or None, commands=moves or {})
        )
        return tracked


def value_of(message: Message) -> Any:
    """From `{"time": …, "value": …}`, a whole value object, or a bare value."""
    value = message.value()
    if isinstance(value, dict):
        return value.get("value")
    return "" if value in ("null", "undefined") else value.strip('"')
