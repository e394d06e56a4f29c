"""What would perform an action: an MQTT message, or a Home Assistant service. Nothing here sends either."""

from typing import NamedTuple

import msgspec

from edgerec.home.action import Action
from edgerec.home.devices.device import Device
from firmware_bridge.homeassistant.services import Data, service_for


class Publication(msgspec.Struct, gc=False, frozen=True):
    """An MQTT message that performs an action."""

    topic: str
    payload: str


class ServiceCall(NamedTuple):
    """A service such as `light.turn_on`, and its data without the entity."""

    service: str
    data: Data


def mqtt_command(device: Device, action: Action) -> Publication | None:
    """None if the device's record names no command for it."""
    command = device.about.commands.get(action.level or action.state) if device.about else None
    if command is None:
        return None
    payload = command.payload_for(action.level, float(action.value)) if action.level else command.payload
    return Publication(command.topic, payload)


def service_call(action: Action) -> ServiceCall | None:
    """None if the device is not named like an entity, or its domain has no such service."""
    found = service_for(action.device, action.value, action.level)
    return ServiceCall(*found) if found else None
