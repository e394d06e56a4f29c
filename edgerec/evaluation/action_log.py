"""Finds the actions and targets in a history, in one pass and in little memory."""

from array import array
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import tzinfo
from operator import attrgetter

from edgerec.evaluation.packed_log import PackedLog
from edgerec.home.action import Action
from edgerec.home.change import ACTIONS, Change, Role
from edgerec.home.devices.device import Device, State
from edgerec.home.habits.scope import taken_back
from edgerec.home.list_times import ListTimes
from edgerec.home.presence import STILL
from edgerec.home.tracker import HomeTracker
from edgerec.importers.spool import in_parts
from firmware_bridge.event import Event

QUIET = 300.0  # seconds without an action, after which the next one starts something new


@dataclass(slots=True)
class Target:
    """A person's action that a list could have offered, and so is scored on."""

    time: float
    listed: float  # when the list that it is scored on was published
    action: Action
    after_quiet: bool  # the first action for five minutes
    user: str | None  # who acted, if the source tells
    area: str | None  # the device's room at that time
    undoes: bool  # puts the device of the action before back where it was


_OF_TARGET = attrgetter("time", "listed", "action", "after_quiet", "user", "area", "undoes")
_OF_ACTION = attrgetter("time", "state", "previous", "role", "target", "user")


def _action(
    time: float, state: State, previous: State | None, role: Role, target: bool, user: str | None
) -> Change:
    return Change(time, state, previous, role, target, user=user)


class ActionLog:
    """What people and automations did. `home` is the tracker as the last event left it."""

    def __init__(self, events: Iterable[Event], zone: tzinfo, *, all_changes: bool = False) -> None:
        self.home = HomeTracker(zone, all_changes=all_changes)
        self.controls = PackedLog(_OF_ACTION, _action, 1)  # people's and automations' actions
        self.people = PackedLog(_OF_ACTION, _action, 1)
        self.targets = PackedLog(_OF_TARGET, Target, 2)
        self.event_count, self.first_time, self.last_time = 0, 0.0, 0.0
        # The changes on either side of each time in which nothing changed for longer than `STILL`.
        self.still_from, self.still_until = array("d"), array("d")
        self._changed = 0.0  # the time of the last change
        self._list_times = ListTimes()
        self._latest: dict[Device, tuple[Change, Target | None]] = {}  # what a drag or a travel may amend
        for part in in_parts(events):
            if not self.event_count:
                self.first_time = part[0].time
            self.event_count, self.last_time = self.event_count + len(part), part[-1].time
            for change in filter(None, map(self.home.step, part)):
                self.note(change)

    def note(self, change: Change) -> None:
        """Record the tracker's next change."""
        time = change.time
        self._list_times.note_change(time)
        if time - self._changed > STILL:
            self.still_from.append(self._changed)
            self.still_until.append(time)
        self._changed = time
        if state := taken_back(change):
            action, target = self._latest.pop(state.device, (None, None))
            self.controls.remove_recent(action)
            self.people.remove_recent(action)
            self.targets.remove_recent(target)
        elif change.amends:
            if change.amends.device not in self._latest:  # that action was taken back
                return
            action, target = self._latest[change.state.device] = self._latest[change.amends.device]
            action.state = change.state
            if target:
                target.action = change.state.action
        elif change.role in ACTIONS:
            target = self._target(change) if change.target else None
            if target:
                self.targets.append(target)
            # A copy, since a slider drag alters it, and the tracker still holds the original.
            copy = _action(*_OF_ACTION(change))
            self.controls.append(copy)
            self._latest[change.state.device] = (copy, target)
            if change.role == "person":
                self.people.append(copy)

    def _target(self, change: Change) -> Target:
        listed = self._list_times.seen_at_last_change()
        last = self.people.last
        after_quiet = last is None or change.time - last.time >= QUIET
        undoes = last is not None and last.previous is change.state and not change.state.device.momentary
        area = change.state.device.area
        return Target(change.time, listed, change.state.action, after_quiet, change.user, area, undoes)
