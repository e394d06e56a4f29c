"""What would perform an action: an MQTT message, or a Home Assistant service. Nothing here sends either."""

from string import Template
from typing import NamedTuple

import msgspec

from edgerec.home.action import Action
from edgerec.home.details import COLOURS, RANGE
from edgerec.home.devices.device import Device
from firmware_bridge.device_record import Command
from firmware_bridge.event import Details, DetailValue
from firmware_bridge.homeassistant.services import service_for
from firmware_bridge.numbers import as_number

_LIGHT_KEYS = {"brightness": "brightness_pct", **{key: key for key in COLOURS}}
_object = msgspec.json.Decoder(dict[str, object]).decode


class Publication(msgspec.Struct, gc=False, frozen=True):
    """An MQTT message that performs an action."""

    topic: str
    payload: str


class ServiceCall(NamedTuple):
    """A service such as `light.turn_on`, and its data without the entity."""

    service: str
    data: Details


def mqtt_command(device: Device, action: Action, details: Details | None = None) -> Publication | None:
    """None if the device's record names no command for it. It carries the details that `sendable` admits."""
    commands = device.about.commands if device.about else {}
    command = commands.get(action.level or action.state)
    if command is None:
        return None
    payload = command.payload_for(action.level, float(action.value)) if action.level else command.payload
    for key, value in (details or {}).items():
        if key in commands and commands[key].topic == command.topic:
            payload = _merged(payload, _filled(commands[key], key, value)) or payload
    return Publication(command.topic, payload)


def sendable(device: Device, action: Action, details: Details | None) -> Details | None:
    """The details that an action's command or service carries, so that a label promises no others."""
    commands = device.about.commands if device.about else {}
    command = commands.get(action.level or action.state)
    if not details or command is None:
        return details
    kept = {
        key: value
        for key, value in details.items()
        if key in commands
        and commands[key].topic == command.topic
        and _merged(command.payload, _filled(commands[key], key, value))
    }
    return kept or None


def service_calls(
    action: Action, details: Details | None = None, device: Device | None = None
) -> list[ServiceCall]:
    """The calls that perform an action, in order. Empty if there is no such entity or service.

    The `device` tells which services its entity supports.
    """
    features = device.about.features if device and device.about else None
    found = service_for(action.device, action.value, action.level, features)
    if found is None:
        return []
    service, data, details = found[0], dict[str, DetailValue](found[1]), details or {}
    domain = service.partition(".")[0]
    if service == "light.turn_on":
        data |= {_LIGHT_KEYS[key]: value for key, value in details.items() if key in _LIGHT_KEYS}
    elif service == "climate.set_temperature" and all(key in details for key in RANGE):
        data = {key: details[key] for key in RANGE}
    calls = [ServiceCall(service, data)]
    if domain == "media_player" and "source" in details:
        # A player must be on to choose a source, and have one to play.
        place = 1 if service == "media_player.turn_on" else 0
        calls.insert(place, ServiceCall("media_player.select_source", {"source": details["source"]}))
    return calls


def _filled(command: Command, key: str, value: DetailValue) -> str:
    if isinstance(value, list):
        fields = dict(zip(("red", "green", "blue"), value, strict=False))
    elif not (number := as_number(value)):
        return ""
    elif key == "brightness":
        return command.payload_for(key, number)
    else:
        fields = {"kelvin": round(number), "mired": round(1e6 / number)}
    return Template(command.payload).safe_substitute(fields)


def _merged(one: str, other: str) -> str | None:
    """Two JSON objects as one. None if either is something else."""
    try:
        return msgspec.json.encode(_joined(_object(one), _object(other))).decode()
    except msgspec.DecodeError:
        return None


def _joined(one: dict[str, object], other: dict[str, object]) -> dict[str, object]:
    """Objects within the two are joined too: an RPC call has its values under `params`."""
    inner = {
        key: _joined(ours, theirs)
        for key, ours in one.items()
        if isinstance(ours, dict) and isinstance(theirs := other.get(key), dict)
    }
    return one | other | inner
