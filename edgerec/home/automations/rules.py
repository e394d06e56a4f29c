"""One inferred automation: an action that follows a trigger, or midnight, by a fixed time.

"Tuned" marks values chosen on the tuning seeds of benchmarks/automations.py.
"""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right

from edgerec.home.automations.timing_fit import PROMPT, Fit, Timing
from edgerec.home.clock import DAY, around_the_clock, weekday_of
from edgerec.home.devices.device import State

_KEPT_DELAYS, _KEPT_TRIGGERS = 64, 16  # bound memory
_EARLY_REFITS = (4, 12)  # hits after which the window is fitted again; later, after every `_KEPT_DELAYS`

# `follow_rate` is a running average, set by hand so that one miss makes a new rule unexpected.
_FIRST_RATE, _RATE_WEIGHT, _EXPECTED_RATE = 0.6, 0.25, 0.5

# Days without a hit after which a rule has lapsed. Set by hand: one with a condition may rest for weeks.
_RESTING_DAYS = 60
_MANY_MISSES, _MISSING_DAYS, _NEVER_HIT_DAYS = 20, 7, 1  # after many missed chances in a row

# On which days a time of day is expected. Set by hand.
_WEEK = 7 * DAY
_CLOCK_CHANGE = 7200.0  # seconds of slack, for daylight saving
_NEW_RULE_HITS = 5  # until then it is expected on days that it has not run on yet
_FRIDAY = 4

# When trigger and action may both be a person's doing. Tuned.
_MAX_REPORT_LAG = 30.0  # seconds by which a device may report late
_AT_ONCE = 0.045  # seconds
_AT_ONCE_MISSES, _AT_ONCE_UNTRIGGERED = 0.4, 0.4  # for each hit
_ONE_MOVEMENT, _ONE_MOVEMENT_MISSES = 0.1, 0.15  # seconds in which a hand works two rockers; for each hit
_HUB_LAG = 0.6  # seconds within which a hub mostly makes one lamp follow another
_SHARED_LAG_MISSES = 0.01  # for each hit, where the timing leaves a shared switch in doubt
_SAME_LAG = 0.1  # seconds by which a device's lag may differ between its states
SAME_SWITCH = 0.3  # seconds within which lamps on one switch report, in any order
REVERSED_ONE_IN = 20  # how seldom an automation's action may come just before its trigger
_REACTION = 0.6  # seconds: a later window is loose, as a reaction is,
_LOOSE_SECONDS, _LOOSE_SHARE = 0.3, 0.25  # if it is wider than so many seconds plus a share of the delay
_LOOSE_MISSES, _LOOSE_UNTRIGGERED = 0.07, 0.25  # for each hit, in a loose window
_SELDOM_MISSES, _SELDOM_UNTRIGGERED = 2, 3.5  # for each hit
_UNTRIGGERED_A_MISS = 2  # an automation's lamp is worked by itself at least this often for each miss
_SLACK = 2  # misses or changes that show nothing yet


class InferredRule:
    """An automation as its timing shows it: `action` comes `centre` seconds after `trigger`.

    Without a trigger, the seconds count from local midnight. A change that keeps to the rule is a hit.
    """

    __slots__ = (
        *("action", "centre", "delays", "far", "follow_rate", "high", "hits", "last_hit", "loose", "low"),
        *("misses", "misses_in_a_row", "near", "reports_late", "reversals"),
        *("timing", "trigger", "triggered", "untriggered", "waiting", "weekdays"),
    )

    def __init__(
        self, action: State, trigger: State | None, timing: Timing, fit: Fit, delays: list[float], time: float
    ) -> None:
        self.action, self.trigger = action, trigger
        self.timing, self.delays = timing, delays[-_KEPT_DELAYS:]
        self.triggered = [trigger.entered if trigger else -math.inf]  # the trigger's latest times
        self.waiting = False  # the trigger has come, and the action was possible
        self.follow_rate = _FIRST_RATE  # how often the action has lately followed then
        self.hits = 0
        self.misses = self.misses_in_a_row = 0  # times that the action was possible and did not follow
        self.untriggered = 0  # times that the action came in some other way
        self.reversals = 0  # times that the action came just before the trigger
        self.reports_late = False  # another of the device's rules shares this one's lag
        self.last_hit = time
        self.weekdays: dict[int, float] = {}  # for a time of day: the last hit on each weekday
        self._take_fit(fit)

    def fire(self, time: float) -> bool:
        """Note that the trigger came, and say whether the action is now to be expected."""
        if self.waiting and time - self.triggered[-1] > self.high:
            self.misses += 1
            self.misses_in_a_row += 1
            self.follow_rate *= 1 - _RATE_WEIGHT
        self.triggered.append(time)
        if len(self.triggered) > _KEPT_TRIGGERS:
            del self.triggered[0]
        device = self.action.device
        self.waiting = device.momentary or device.state is not self.action
        if not self.waiting and time - self.action.entered <= SAME_SWITCH:
            self.reversals += 1
        return self.waiting and self.follow_rate > _EXPECTED_RATE

    def since_midnight(self, local: float) -> float:
        """Seconds from the midnight that brings `local` closest to the rule's time of day."""
        return self.centre + around_the_clock(local - self.centre)

    def within_reach(self, time: float, local: float) -> list[float]:
        """The delays that speak for or against the rule, if the action comes now."""
        if self.trigger is None:
            delay = self.since_midnight(local)
            return [delay] if self.near <= delay <= self.far else []
        triggered = self.triggered
        if time - triggered[-1] > self.far:
            return []
        # Some automations start again when their trigger repeats, and some run on.
        start, stop = bisect_left(triggered, time - self.far), bisect_right(triggered, time - self.near)
        delays = [time - at for at in triggered[start:stop]]
        if len(delays) > 1 and self.centre <= PROMPT:
            return [min(delays, key=lambda delay: abs(delay - self.centre))]
        return delays

    def hit(self, delays: list[float], time: float, local: float) -> None:
        """Note that the action came as the rule says."""
        self.delays += delays
        self.last_hit, self.misses_in_a_row, self.waiting = time, 0, False
        self.follow_rate += _RATE_WEIGHT * (1 - self.follow_rate)
        if self.trigger is None:
            self.weekdays[weekday(local - delays[0])] = time
        self.hits += 1
        if self.hits in _EARLY_REFITS or self.hits % _KEPT_DELAYS == 0:
            self.refit([])

    def stand_by(self) -> None:
        """Another rule made the action, which says nothing against this one."""
        self.waiting = False
        self.untriggered -= 1

    def refit(self, near_misses: list[float]) -> bool:
        """Fit the window again with these further delays, and say whether the evidence still holds."""
        self.delays += near_misses
        del self.delays[:-_KEPT_DELAYS]
        fit = self.timing.fit(sorted(self.delays), self.centre)
        if fit is not None:
            self._take_fit(fit)
        return fit is not None

    def may_be_by_hand(self) -> bool:
        """Whether a person's movements would explain both the trigger and the action."""
        trigger = self.trigger
        if trigger is None or self.centre > _MAX_REPORT_LAG or self.timing.stated:
            return False
        device, hits, misses = trigger.device, self.hits, self.misses - _SLACK
        if device is self.action.device:
            return False
        otherwise = _LOOSE_UNTRIGGERED if self.loose else _SELDOM_UNTRIGGERED
        if misses > _SELDOM_MISSES * hits and self.untriggered > otherwise * hits:
            return True  # among many passers-by, some reach the switch after much the same time
        if device.momentary:
            return False
        # People are this even between two switches, and in a rounded log after a sensor too.
        if self.loose and (device.kind == "control" or self.timing.step) and misses > _LOOSE_MISSES * hits:
            return True
        if device.kind != "control":
            # A hand on the switch while the door opens: at the same instant, but often one without the other.
            return (
                self.centre < _AT_ONCE
                and self.misses > _AT_ONCE_MISSES * hits
                and self.untriggered > _AT_ONCE_UNTRIGGERED * hits
            )
        return device.category == self.action.device.category and self._may_share_switch(trigger)

    def _may_share_switch(self, trigger: State) -> bool:
        """Whether the action's lamp and the trigger's may be worked by one switch, or in one movement."""
        hits, misses = self.hits, self.misses - _SLACK
        same_state = trigger.name == self.action.name
        if self.timing.step and self.centre > _HUB_LAG and same_state and misses > _SHARED_LAG_MISSES * hits:
            return True  # a rounded log hides whether the lag is the same both ways
        if self.centre <= _HUB_LAG + self.timing.step:
            return (
                (self.reports_late and misses > _SHARED_LAG_MISSES * hits)
                or (self.centre <= _ONE_MOVEMENT and misses > _ONE_MOVEMENT_MISSES * hits)
                or REVERSED_ONE_IN * (self.reversals - _SLACK) > hits
            )
        if self.reports_late:
            return True
        # An automation makes one lamp follow another without fail. With a shared switch, either goes alone.
        return same_state and self.untriggered + _SLACK <= _UNTRIGGERED_A_MISS * self.misses

    def shares_lag_with(self, other: InferredRule) -> bool:
        """Whether two rules for one device's states show only that it reports late, on a shared switch."""
        return (
            other.action is not self.action
            and abs(self.centre - other.centre) <= _SAME_LAG + self.timing.step
            and self._may_be_lag()
            and other._may_be_lag()
        )

    def _may_be_lag(self) -> bool:
        trigger, device = self.trigger, self.action.device
        if trigger is None or trigger.device is device or trigger.device.category != device.category:
            return False
        return bool(self.timing.step) or not self.loose

    def lapsed(self, time: float) -> bool:
        """Whether the automation seems to have been removed."""
        if self.misses_in_a_row < _MANY_MISSES:
            return time - self.last_hit > _RESTING_DAYS * DAY
        return time - self.last_hit > (_MISSING_DAYS if self.hits else _NEVER_HIT_DAYS) * DAY

    def runs_on(self, day: int, now: float) -> bool:
        """Whether a time of day is expected on this weekday."""
        skipped = sum(
            now - time > _WEEK + _CLOCK_CHANGE
            for time in self.weekdays.values()
            if time + _WEEK > self.last_hit
        )
        if skipped > 1 or now - self.last_hit > _WEEK + DAY:
            return False
        if day in self.weekdays:
            return now - self.weekdays[day] < 2 * _WEEK + DAY
        # A new rule that has just run is expected on the other working days, or on the other weekend day.
        is_new = self.hits < _NEW_RULE_HITS and now - self.last_hit < 2 * DAY
        return is_new and any((other > _FRIDAY) == (day > _FRIDAY) for other in self.weekdays)

    def _take_fit(self, fit: Fit) -> None:
        self.centre, self.low, self.high = fit.centre, fit.low, fit.high
        step = self.timing.step
        widest = _LOOSE_SECONDS + _LOOSE_SHARE * fit.centre + step
        self.loose = fit.centre > _REACTION + step and fit.high - fit.low > widest
        self.near, self.far = self.timing.reach(fit.centre)


def weekday(local: float) -> int:
    """The weekday of a local time in seconds, with Monday as 0."""
    return weekday_of(int(local // DAY))
