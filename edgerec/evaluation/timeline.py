"""Finds a history's targets, and replays it up to the moments that matter."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from edgerec.errors import TooLittleHistory
from edgerec.home.causes.classifier import Causes
from edgerec.home.change import ACTIONS, LEAD, Change
from edgerec.home.clock import LocalClock, whole_minute
from edgerec.home.devices.device import Action, Device
from edgerec.home.habits.activity import SOON
from edgerec.home.home import Home, list_time
from edgerec.home.presence import STILL
from edgerec.importers.history import History

QUIET = 300.0


@dataclass(slots=True)
class Target:
    time: float
    listed: float  # when the list that it is scored on was published
    action: Action
    after_quiet: bool  # the first action for five minutes
    undoes: bool  # puts the device of the action before back where it was


class Timeline:
    """What people did in one history. The first 70% of targets train, the next 10% validate."""

    def __init__(self, history: History, *, all_changes: bool = False) -> None:
        self.history, self.all_changes = history, all_changes
        self.causes = Causes(LocalClock(history.zone), all_changes=all_changes)
        self.controls: list[Change] = []  # people's and automations' actions
        self.people: list[Change] = []
        self.targets: list[Target] = []
        self._change_times: list[float] = []
        self._latest: dict[Device, tuple[Change, Target | None]] = {}  # what a drag or a travel may amend
        for event in history.events:
            if change := self.causes.judge(event):
                self.note(change)
        self.validation_start = int(len(self.targets) * 0.7)
        self.test_start = int(len(self.targets) * 0.8)

    def require(self, needed: int, purpose: str) -> None:
        if len(self.targets) < needed:
            raise TooLittleHistory(
                f"{self.history.name} holds {len(self.targets)} usable actions in {len(self.history.events)} "
                f"events, and {purpose} needs at least {needed}. `edgerec inspect` shows what was understood"
            )

    def walk(self, moments: Sequence[float]) -> Iterator[tuple[int, Home]]:
        """Each moment's index, in time order, with Home as a list published then would find it."""
        home = Home(self.history.zone, all_changes=self.all_changes)
        events, position = self.history.events, 0
        for index in sorted(range(len(moments)), key=moments.__getitem__):
            now = moments[index]
            while position < len(events) and events[position].time <= now:
                home.step(events[position])
                position += 1
            home.advance(now)
            yield index, home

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
        if change.amends:
            action, target = self._latest[change.state.device] = self._latest[change.amends.device]
            action.state = change.state
            if target:
                target.action = change.state.action
        elif change.role in ACTIONS:
            target = self._target(change) if change.target else None
            if target:
                self.targets.append(target)
            # A copy, since a slider drag alters it, and `Causes` still holds the original.
            copy = Change(change.time, change.state, change.previous, change.role, change.target)
            self.controls.append(copy)
            self._latest[change.state.device] = (copy, target)
            if change.role == "person":
                self.people.append(copy)
        self._change_times.append(change.time)

    def _target(self, change: Change) -> Target:
        seen = bisect_right(self._change_times, change.time - LEAD)
        listed = list_time(change.time, self._change_times[seen - 1] if seen else 0.0)
        last = self.people[-1] if self.people else None
        after_quiet = last is None or change.time - last.time >= QUIET
        undoes = last is not None and last.previous is change.state and not change.state.device.momentary
        return Target(change.time, listed, change.state.action, after_quiet, undoes)
