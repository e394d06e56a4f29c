"""Counts whether anybody acts soon: at moments sampled around the clock, and after each event."""

from bisect import bisect
from collections import OrderedDict, deque
from collections.abc import Hashable
from math import log, log1p

import numpy as np
from numpy.typing import NDArray

from edgerec.home.clock import DAY, LocalClock
from edgerec.home.habits.contexts import GAP_EDGES, QUIET_EDGES
from edgerec.home.habits.recent_states import RecentStates
from edgerec.home.habits.window import Window

SOON = 600.0  # seconds
_TICK = 200.0  # seconds between sampled moments
_SILENCE = 2 * DAY  # a longer time without a change teaches nothing more, and is skipped
# These were chosen on simulated homes.
_HALF_LIFE = 10 * DAY
_LONG_ABSENCE, _KEPT_AFTER_ABSENCE = 1.5 * DAY, 0.9  # a rare context loses no more than this at a visit
_PRIOR_HITS, _PRIOR_MISSES = 0.2, 1.5
_MOST_SAMPLED_CONTEXTS, _MOST_EVENT_CONTEXTS = 2000, 1000

_CONTEXTS = (
    *("overall", "ten_minutes", "hour_weekend", "gap_quiet", "action_gap", "place_quiet", "3h_gap"),
    *("event", "event_action"),
)
FEATURES = (
    *(f"soon_{what}:{context}" for context in _CONTEXTS for what in ("odds", "evidence")),
    *("since_action", "since_event", "since_place"),
)
_UNSEEN = (0.0, 0.0, 0.0)


class _Rates:
    """For each context, how often an action followed within `SOON`."""

    def __init__(self, most: int) -> None:
        self.open: deque[tuple[float, list[Hashable]]] = deque()  # samples whose outcome is not known yet
        self._cells: OrderedDict[Hashable, tuple[float, float, float]] = OrderedDict()
        self._most = most

    def close_first(self, last_action: float) -> None:
        """Count the oldest sample, whose outcome must be known by now."""
        time, keys = self.open.popleft()
        cells, hit = self._cells, last_action > time
        for key in keys:
            hits, chances, visited = cells.pop(key, _UNSEEN)
            away = time - visited
            kept = 0.5 ** (away / _HALF_LIFE) if away < _LONG_ABSENCE else _KEPT_AFTER_ABSENCE
            cells[key] = (hits * kept + hit, chances * kept + 1, time)
        while len(cells) > self._most:
            cells.popitem(last=False)

    def read(self, keys: list[Hashable]) -> list[float]:
        values: list[float] = []
        for key in keys:
            hits, chances, _ = self._cells.get(key, _UNSEEN)
            values += (log((hits + _PRIOR_HITS) / (chances - hits + _PRIOR_MISSES)), log1p(chances))
        return values


class Activity:
    """The counters behind the `activity` input, from which a model tells whether anybody acts soon."""

    def __init__(self, clock: LocalClock, window: Window, recent_states: RecentStates) -> None:
        self._clock, self._window, self._recent_states = clock, window, recent_states
        self._sampled, self._after_events = _Rates(_MOST_SAMPLED_CONTEXTS), _Rates(_MOST_EVENT_CONTEXTS)
        self._next = 0.0
        self.paused = False

    def note_event(self) -> None:
        self._after_events.open.append((self._recent_states.event_time, self._event_keys()))

    def advance(self, now: float) -> None:
        """Call this before each change, so that no outcome is judged by a later action."""
        sampled = self._sampled
        while (tick := self._next) <= now:
            if self._window.time and tick - self._recent_states.time < _SILENCE and not self.paused:
                sampled.open.append((tick, self._keys(tick)))
                self._next = tick + _TICK
            else:
                self.skip_to(now)
        for rates in (sampled, self._after_events):
            while rates.open and rates.open[0][0] + SOON <= now:
                rates.close_first(self._window.time)

    def skip_to(self, now: float) -> None:
        """Sample no moment up to then."""
        self._next = now // _TICK * _TICK + _TICK

    def features(self, now: float) -> NDArray[np.float32]:
        values = self._sampled.read(self._keys(now)) + self._after_events.read(self._event_keys())
        for then in (self._window.time, self._recent_states.event_time, self._recent_states.place_time):
            values.append(log1p(min(now - then, _SILENCE)))
        return np.array(values, np.float32)

    def _keys(self, now: float) -> list[Hashable]:
        weekday, minute = self._clock.weekday_and_minute(now)
        # Few samples fall just after an event, so the first bins of each scale are joined.
        gap = bisect(GAP_EDGES, now - self._window.time, 3)
        quiet = bisect(QUIET_EDGES, now - self._recent_states.event_time, 1)
        return [
            (0,),
            (1, minute // 10),
            (2, minute // 60, weekday > 4),
            (3, gap, quiet),
            (4, self._window.tokens[0], gap),
            (5, self._recent_states.places[0], quiet),
            (6, minute // 180, gap, quiet > 3),
        ]

    def _event_keys(self) -> list[Hashable]:
        return [self._recent_states.events[0], (self._recent_states.events[0], self._window.tokens[0])]
