"""A history with its targets, split into the parts that train, validate and test."""

from array import array
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from edgerec.errors import TooLittleHistory
from edgerec.evaluation.action_log import ActionLog
from edgerec.home.action import Action
from edgerec.home.clock import whole_minute
from edgerec.home.habits.activity import SOON
from edgerec.home.presence import STILL
from edgerec.importers.history import History
from firmware_bridge.event import Event

if TYPE_CHECKING:
    from edgerec.engine import Engine


class Timeline(ActionLog):
    """What people did in one history. The first 70% of targets train, the next 10% validate."""

    def __init__(self, history: History, *, all_changes: bool = False) -> None:
        self.history, self.all_changes = history, all_changes
        super().__init__(history.events, history.zone, all_changes=all_changes)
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

    def events_skimming(self, start: float, end: float) -> Iterator[Event]:
        """The history, but between these two times without sensors' reports.

        Those would tell who made each change, so there the changes state the cause that was found for them.
        """
        sensors = {key for key, device in self.home.devices.by_key.items() if device.kind == "sensor"}
        actions = (action for action in self.controls if action.role != "accepted")
        action = next(actions, None)
        for event in self.history.events:
            if start < event.time < end and not (event.about or event.feedback):
                if event.device in sensors:
                    continue
                while action and action.time < event.time:
                    action = next(actions, None)
                if action and action.time == event.time and event.cause == "unknown":
                    event = replace(event, cause=action.role)
            yield event

    def minutes(self, first: int, last: int) -> NDArray[np.float64]:
        """The whole minutes from the target before `first` to the one before `last`.

        Those long after any change are left out: the home is at rest, and nothing is confident.
        """
        if last <= first:
            return np.zeros(0)
        start, end = self.targets[max(first - 1, 0)].time, self.targets[last - 1].time
        minutes = np.arange(whole_minute(start) + 60, end, 60.0)
        began, ended = np.array([0.0, *self.still_from]), np.array([0.0, *self.still_until])
        last_pause = began.searchsorted(minutes, "right") - 1
        awake: NDArray[np.float64] = minutes[
            (minutes - began[last_pause] <= STILL) | (minutes >= ended[last_pause])
        ]
        return awake

    def followed(self, now: float, action: Action | None = None) -> bool:
        """Whether a person takes this action, or any, within ten minutes."""
        times = self._times_of.get(action, ())
        index = bisect_right(times, now)
        return index < len(times) and times[index] <= now + SOON

    @cached_property
    def _times_of(self) -> dict[Action | None, "array[float]"]:
        times: dict[Action | None, array[float]] = defaultdict(lambda: array("d"))
        for change in self.people:
            times[None].append(change.time)
            times[change.state.action].append(change.time)
        return times
