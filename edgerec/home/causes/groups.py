"""Makes one action of a group that is switched with no call to be seen, as by a bound remote."""

from edgerec.home.change import ACTIONS, Change
from edgerec.home.devices.device import Device
from edgerec.home.devices.inventory import Devices

_TOGETHER = 0.5  # seconds


def join_group(change: Change, action: Change | None, devices: Devices) -> Change | None:
    """What `change` comes to, if it and the latest `action` are of one group."""
    if action is None or action.role not in ACTIONS or change.time - action.time >= _TOGETHER:
        return None
    device, first = change.state.device, action.state.device
    if device.about and first.key in device.about.members and not device.momentary:
        change.role = "effect"  # the group's own state follows its members'
        return change
    if change.state.name != action.state.name:
        return None
    shared = [group for group in devices.groups_of(device) if group in devices.groups_of(first)]
    if not shared:
        return None
    change.role = "effect"
    whole = [group for group in shared if _all_in(group, change.state.name, devices)]
    if not whole or change.state.level:
        return change
    group = min(whole, key=lambda group: len(group.about.members) if group.about else 0)
    previous, group.state = group.state, devices.state(group, change.state.name)
    group.state.entered = change.time
    amends_target = action.target or action.amends_target
    return Change(
        change.time,
        group.state,
        previous,
        action.role,
        amends=action.state,
        amends_target=amends_target,
        effect=change,
        user=action.user,
    )


def _all_in(group: Device, name: str, devices: Devices) -> bool:
    members = map(devices.by_key.get, group.about.members if group.about else ())
    return all(member is None or not member.allows(name) for member in members)
