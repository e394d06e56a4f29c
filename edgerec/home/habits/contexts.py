"""The contexts under which habits are counted."""

from bisect import bisect
from collections.abc import Hashable
from functools import cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgerec.home.clock import LocalClock
from edgerec.home.devices.device import Device
from edgerec.home.habits.action_columns import CHANGES_THEN, DEVICE_CHANGED, ActionColumns
from edgerec.home.habits.recent_states import RecentStates
from edgerec.home.habits.window import Window

# Contexts that differ from one candidate to the next.
OWN = ("dwell", "dwell_quiet", "dwell_daypart", "recency_gap")
# Contexts that all candidates share, in the order of `context_at`. A reason can quote the plain ones.
PLAIN = ("action", "place", "hour", "hour_weekend", "overall")
SHARED = (
    *PLAIN,
    *("ten_minutes", "weekday_3h", "action_gap", "two_actions", "three_actions"),
    *("event_quiet", "two_events", "two_places", "three_places", "action_place", "place_3h"),
    *("setting", "setting_place", "gap_quiet"),
)

OVERALL = SHARED.index("overall")
# What a full table keeps. In a large home each last action comes up seldom and still says most, so the
# plain contexts stay, and those that combine several things are dropped first.
_PRIORITIES = [30.0 if name == "place" else 1e4 if name in PLAIN else 0.1 for name in SHARED]

# Bins of the seconds since the last action (the gap), and since the last event of any kind (the quiet).
GAP_EDGES = (1.0, 8.0, 25.0, 70.0, 180.0, 600.0, 1800.0, 7200.0, 21600.0)
QUIET_EDGES = (1.0, 30.0, 120.0, 600.0, 3600.0)

AGES = ("since_device_change", "since_done", "changes_since", "events_since")

# Each of `OWN` bins one of the candidate's ages, and combines that with something that all candidates share.
# A line holds: which age, bins for each unit of its log, the number of bins, and the number of shared values.
_BINNING = (
    (DEVICE_CHANGED, 2, 24, 1),
    (DEVICE_CHANGED, 1, 12, 6),
    (DEVICE_CHANGED, 1, 12, 6),
    (CHANGES_THEN, 1.9, 6, 10),
)
_SCALE = np.array([np.eye(len(AGES))[age] * scale for age, scale, _, _ in _BINNING], np.float32)
_LAST_BIN = np.array([[bins - 1] for _, _, bins, _ in _BINNING], np.float32)
*_STARTS, OWN_ROWS = accumulate((bins * shared for _, _, bins, shared in _BINNING), initial=0)


@cache
def _first_rows(*shared: int) -> NDArray[np.intp]:
    rows = zip(_STARTS, shared, _BINNING, strict=True)
    return np.array([[start + value * bins] for start, value, (_, _, bins, _) in rows], np.intp)


class HabitContext(NamedTuple):
    """The contexts of one moment, as keys and rows of the counters."""

    shared: list[Hashable]  # a key for each of `SHARED`
    devices: NDArray[np.int64]  # see `RecentStates.keys`
    own: NDArray[np.intp]  # [len(OWN), actions]: a row for each candidate
    ages: NDArray[np.float32]  # log(1 + x) of what has passed since each of `ActionColumns.stamps`
    background: tuple[Device, ...]  # see `RecentStates.background`


def plain_contexts(weekday: int, minute: int, window: Window, recent_states: RecentStates) -> list[Hashable]:
    """The keys of `PLAIN`. Like every shared key, each starts with its place in `SHARED`."""
    nearest_hour = (minute + 30) // 60 % 24
    return [
        (0, window.tokens[0]),
        (1, recent_states.places[0]),
        (2, minute // 60),
        (3, nearest_hour, weekday > 4),
        (4,),
    ]


def context_at(
    now: float, clock: LocalClock, window: Window, recent_states: RecentStates, actions: ActionColumns
) -> HabitContext:
    weekday, minute = clock.weekday_and_minute(now)
    hour, part = minute // 60, minute // 180
    gap, quiet = bisect(GAP_EDGES, now - window.time), bisect(QUIET_EDGES, now - recent_states.event_time)
    a1, a2, a3 = window.tokens
    e1, e2 = recent_states.events
    p1, p2, p3 = recent_states.places
    shared: list[Hashable] = [
        *plain_contexts(weekday, minute, window, recent_states),
        (5, minute // 10),
        (6, weekday, part),
        (7, a1, gap),
        (8, a1, a2),
        (9, a1, a2, a3),
        (10, e1, quiet),
        (11, e1, e2),
        (12, p1, p2),
        (13, p1, p2, p3),
        (14, a1, p1),
        (15, p1, part),
        (16, actions.setting),
        (17, actions.setting, p1),
        (18, gap, quiet),
    ]
    passed = np.array((now, now, actions.changes, recent_states.count), float)[:, None] - actions.stamps
    ages = np.log1p(np.abs(passed.astype(np.float32)))
    own = np.minimum(_SCALE.dot(ages), _LAST_BIN)
    rows = own.astype(np.intp)
    rows += _first_rows(0, quiet, hour // 4, gap)
    return HabitContext(shared, recent_states.keys(now), rows, ages, tuple(recent_states.background))


def priority(key: Hashable) -> float:
    """The factor on a context's counts when a full table chooses what to keep. A device's state has 1."""
    return _PRIORITIES[key[0]] if isinstance(key, tuple) else 1.0
