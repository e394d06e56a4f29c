"""Finds a history's targets, and replays it up to the moments that matter."""

from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from edgerec.errors import TooLittleHistory
from edgerec.home.action import Action
from edgerec.home.change import ACTIONS, LEAD, Change
from edgerec.home.clock import whole_minute
from edgerec.home.devices.device import Device
from edgerec.home.habits.activity import SOON
from edgerec.home.habits.scope import taken_back
from edgerec.home.home import list_time
from edgerec.home.presence import STILL
from edgerec.home.tracker import HomeTracker
from edgerec.importers.history import History

if TYPE_CHECKING:
    from edgerec.engine import Engine

QUIET = 300.0  # seconds without an action, after which the next one starts something new
_RECENT = 200  # actions among which one that is taken back is looked for; it is seconds old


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


def _remove_recent(items: list[Any], item: object) -> None:
    """Remove this very object, if it is among the latest."""
    for index in range(len(items))[-_RECENT:]:
        if items[index] is item:
            del items[index]
            return


class Timeline:
    """What people did in one history. The first 70% of targets train, the next 10% validate."""

    def __init__(self, history: History, *, all_changes: bool = False) -> None:
        self.history, self.all_changes = history, all_changes
        self.home = HomeTracker(history.zone, all_changes=all_changes)
        self.controls: list[Change] = []  # people's and automations' actions
        self.people: list[Change] = []
        self.targets: list[Target] = []
        self._change_times: list[float] = []
        self._latest: dict[Device, tuple[Change, Target | None]] = {}  # what a drag or a travel may amend
        for event in history.events:
            if change := self.home.step(event):
                self.note(change)
        self.validation_start = int(len(self.targets) * 0.7)
        self.test_start = int(len(self.targets) * 0.8)

    def require(self, needed: int, purpose: str) -> None:
        if len(self.targets) < needed:
            raise TooLittleHistory(
                f"{self.history.name} holds {len(self.targets)} usable actions in {len(self.history.events)} "
                f"events, and {purpose} needs at least {needed}. `edgerec inspect` shows what was understood"
            )

    def engine(self, top_k: int = 5) -> "Engine":
        """A new engine for this history, which has taken none of its events in yet."""
        from edgerec.engine import Engine  # it loads onnxruntime, which `inspect` has no use for

        return Engine(None, self.history.zone, top_k=top_k, all_changes=self.all_changes)

    def minutes(self, first: int, last: int) -> NDArray[np.float64]:
        """The whole minutes from the target before `first` to the one before `last`.

        Those long after any change are left out: the home is at rest, and nothing is confident.
        """
        if last <= first:
            return np.zeros(0)
        start, end = self.targets[max(first - 1, 0)].time, self.targets[last - 1].time
        minutes = np.arange(whole_minute(start) + 60, end, 60.0)
        changes = np.array(self._change_times)
        awake: NDArray[np.float64] = minutes[
            minutes - changes[changes.searchsorted(minutes, "right") - 1] <= STILL
        ]
        return awake

    def followed(self, now: float, action: Action | None = None) -> bool:
        """Whether a person takes this action, or any, within ten minutes."""
        times = self._times_of.get(action, ())
        index = bisect_right(times, now)
        return index < len(times) and times[index] <= now + SOON

    @cached_property
    def _times_of(self) -> dict[Action | None, list[float]]:
        times: dict[Action | None, list[float]] = defaultdict(list)
        for change in self.people:
            times[None].append(change.time)
            times[change.state.action].append(change.time)
        return times

    def note(self, change: Change) -> None:
        """Record the tracker's next change."""
        if state := taken_back(change):
            self._take_back(state.device)
        elif change.amends and change.amends.device in self._latest:  # else that action was taken back
            action, target = self._latest[change.state.device] = self._latest[change.amends.device]
            action.state = change.state
            if target:
                target.action = change.state.action
        elif change.role in ACTIONS:
            target = self._target(change) if change.target else None
            if target:
                self.targets.append(target)
            # A copy, since a slider drag alters it, and the tracker still holds the original.
            copy = Change(
                change.time, change.state, change.previous, change.role, change.target, user=change.user
            )
            self.controls.append(copy)
            self._latest[change.state.device] = (copy, target)
            if change.role == "person":
                self.people.append(copy)
        self._change_times.append(change.time)

    def _take_back(self, device: Device) -> None:
        action, target = self._latest.pop(device, (None, None))
        for items, item in ((self.controls, action), (self.people, action), (self.targets, target)):
            _remove_recent(items, item)

    def _target(self, change: Change) -> Target:
        seen = bisect_right(self._change_times, change.time - LEAD)
        listed = list_time(change.time, self._change_times[seen - 1] if seen else 0.0)
        last = self.people[-1] if self.people else None
        after_quiet = last is None or change.time - last.time >= QUIET
        undoes = last is not None and last.previous is change.state and not change.state.device.momentary
        area = change.state.device.area
        return Target(change.time, listed, change.state.action, after_quiet, change.user, area, undoes)
