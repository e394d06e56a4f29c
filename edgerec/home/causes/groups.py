"""Makes one action of a group that is switched with no call to be seen, as by a bound remote."""

from collections.abc import Collection

from edgerec.home.change import Change
from edgerec.home.devices.device import Device, State
from edgerec.home.devices.inventory import Devices

TOGETHER = 0.5  # seconds within which two members were switched as one; a person needs longer for two


def in_place_of(action: Change, change: Change) -> Change:
    """Make `change` the action that was first counted under another device's name."""
    change.role, change.user = action.role, action.user
    change.amends, change.amends_target = action.state, action.target or action.amends_target
    return change


class Groups:
    """The members of each group: those that its record lists, and those that were seen to follow it."""

    def __init__(self, devices: Devices) -> None:
        self._devices = devices
        self._learned_members: dict[Device, list[Device]] = {}
        self._learned_groups: dict[Device, list[Device]] = {}

    def learn(self, group: Device, member: Device) -> None:
        known = self._learned_members.get(group, [])
        # A group also follows a member that is called, which does not make that member a group.
        if member in known or group.listed_members or group in self._members(member):
            return
        self._learned_members[group] = [*known, member]
        self._learned_groups.setdefault(member, []).append(group)

    def member_names(self, group: Device) -> Collection[str]:
        learned = self._learned_members.get(group)
        return [member.key for member in learned] if learned else group.listed_members

    def join(self, change: Change, action: Change) -> Change | None:
        """What `change` comes to if it is of one group with `action`, which was counted just before."""
        device, first, name = change.state.device, action.state.device, change.state.name
        if not device.momentary and first in self._members(device):
            change.role = "effect"  # the group's own state follows its members'
            return change
        shared = [group for group in self._groups(device) if group in self._groups(first)]
        if name != action.state.name or not shared:
            return None
        change.role = "effect"
        whole = [group for group in shared if self._is_whole(group, change.state)]
        if not whole:
            return change
        group = min(whole, key=lambda group: len(self._members(group)))
        previous, group.state = group.state, self._devices.state(group, name)
        group.state.entered = change.time
        return in_place_of(action, Change(change.time, group.state, previous, action.role, effect=change))

    def _is_whole(self, group: Device, state: State) -> bool:
        members = self._members(group)
        enough = len(members) > 1 and not state.level
        return enough and not any(member.allows(state.name) for member in members)

    def _members(self, group: Device) -> Collection[Device]:
        listed = map(self._devices.by_key.get, group.listed_members)
        return [member for member in listed if member] or self._learned_members.get(group, ())

    def _groups(self, member: Device) -> list[Device]:
        return self._devices.groups_of(member) + self._learned_groups.get(member, [])
