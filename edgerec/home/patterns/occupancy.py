"""When people were at home: by their `person` entities if they have any, and by signs of life."""

import re
from array import array
from bisect import bisect_left, bisect_right
from functools import lru_cache

from edgerec.home.change import Change
from edgerec.home.devices.device import Device
from edgerec.home.patterns.days import HOUR, MINUTE

_MOVEMENT = re.compile(r"motion|occupancy|presence|door|(?<![a-z])pir(?![a-z])", re.IGNORECASE)
_AT_HOME = frozenset({"home", "on", "true", "1", "present"})
_MOVEMENT_PAUSE = 2 * MINUTE  # within which further movement is not noted
_MOST_TIMES = 30_000  # in each series
_SPANS = (HOUR, 3 * HOUR)  # over which signs of life are counted


class Occupancy:
    """The times of people's actions, of movement, and of the last leaving and the first coming back."""

    def __init__(self) -> None:
        self._actions, self._movement = array("d"), array("d")
        self.absences = array("d")  # the last person left, the first came back, the last left, and so on
        self._is_home: dict[Device, bool] = {}
        self._tracked_since: float | None = None

    def apply(self, change: Change) -> None:
        state, time, device = change.state, change.time, change.state.device
        if device.category == "person":
            self._is_home[device] = state.name.lower() in _AT_HOME
            self._tracked_since = self._tracked_since or time
            if any(self._is_home.values()) == self.all_out:
                self.absences.append(time)
        elif change.role in ("person", "accepted"):
            if not self._actions or time - self._actions[-1] >= 1:  # which bounds a day's entries
                self._actions.append(time)
        elif (
            change.role == "context"
            and not (state.resting or state.band)
            and not (self._movement and time - self._movement[-1] < _MOVEMENT_PAUSE)
            and (device.kind == "button" or _shows_movement(device.key, device.category))
        ):
            self._movement.append(time)

    @property
    def all_out(self) -> bool:
        return len(self.absences) % 2 == 1

    def was_empty(self, time: float) -> bool:
        """Whether the `person` entities said that everybody was out."""
        return bisect_right(self.absences, time) % 2 == 1

    def was_tracked(self, time: float) -> bool:
        return self._tracked_since is not None and self._tracked_since <= time

    def had_life(self, start: float, end: float) -> bool:
        return _count(self._actions, start, end) + _count(self._movement, start, end) > 0

    def liveliness(self, time: float, *, less_actions: int = 0) -> list[int]:
        """How many actions, and how much movement, the last hour and the last three hours held."""
        actions = [_count(self._actions, time - span, time) - less_actions for span in _SPANS]
        return actions + [_count(self._movement, time - span, time) for span in _SPANS]

    def drop_before(self, time: float) -> None:
        for times in (self._actions, self._movement):
            del times[: max(bisect_left(times, time), len(times) - _MOST_TIMES)]
        old = max(bisect_left(self.absences, time), len(self.absences) - _MOST_TIMES)
        del self.absences[: old - old % 2]


def _count(times: "array[float]", start: float, end: float) -> int:
    return bisect_right(times, end) - bisect_left(times, start)


@lru_cache(maxsize=2048)
def _shows_movement(key: str, category: str | None) -> bool:
    return bool(_MOVEMENT.search(f"{key} {category}"))
