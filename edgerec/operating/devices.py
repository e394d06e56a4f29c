"""The home's devices as an owner sees them: level and why, area, and what was chosen for each."""

import msgspec

from edgerec.home.devices.device import Device
from edgerec.home.tracker import HomeTracker
from edgerec.home.trust.classes import TrustLevel
from edgerec.home.wording import device_name
from edgerec.recommend.trust import Trust, is_hidden
from firmware_bridge.event import Kind


class DeviceRow(msgspec.Struct):
    """One device. Only a control has a level."""

    device: str
    name: str
    kind: Kind
    category: str | None
    route: str | None
    area: str | None
    level: TrustLevel | None
    why: str | None
    hidden: bool
    choices: dict[str, str]  # an owner's
    actions: int  # by people


def device_rows(home: HomeTracker, trust: Trust) -> list[DeviceRow]:
    """Each device once, controls first, then by name."""
    rows = [device_row(home, trust, device) for device in home.devices.distinct() if not device.retired]
    return sorted(rows, key=lambda row: (row.kind != "control", row.name.casefold(), row.device))


def device_row(home: HomeTracker, trust: Trust, device: Device) -> DeviceRow:
    level, why = trust.judge_device(home, device) if device.kind == "control" else (None, None)
    chosen = {
        name: value
        for form in reversed(device.with_links())
        for name, value in home.choices.by_device.get(form, {}).items()
    }
    name = device_name(device.key, device.label)
    return DeviceRow(
        device.key,
        name,
        device.kind,
        device.category,
        device.route,
        device.area,
        level,
        why,
        is_hidden(home, device),
        {str(key): value for key, value in chosen.items()},
        device.uses,
    )
