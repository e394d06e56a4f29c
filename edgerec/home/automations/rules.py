"""One inferred automation: an action that follows a trigger, or midnight, by a fixed time."""

import math
from bisect import bisect_left, bisect_right

from edgerec.home.automations.timing_fit import PROMPT, Fit, Timing
from edgerec.home.clock import DAY, weekday_of
from edgerec.home.devices.device import State

_KEPT = 64  # delays
_FIRINGS = 16


class InferredRule:
    __slots__ = (
        *("action", "centre", "days", "delays", "far", "fired", "high", "hits", "last_hit", "low"),
        *("lost", "missed", "otherwise", "near", "rate", "timing", "trigger", "waiting"),
    )

    def __init__(
        self,
        action: State,
        trigger: State | None,
        timing: Timing,
        found: Fit,
        delays: list[float],
        time: float,
    ) -> None:
        self.action, self.trigger = action, trigger  # without a trigger, delays count from local midnight
        self.timing, self.delays = timing, delays[-_KEPT:]
        self.fired = [trigger.entered if trigger else -math.inf]
        self.waiting = False  # the trigger has fired, and the action was possible
        self.rate = 0.6  # how often the action has lately followed then
        self.otherwise = self.lost = self.hits = self.missed = (
            0  # `missed` counts the chances since the last hit
        )
        self.last_hit = time
        self.days: dict[int, float] = {}  # for a time of day: the last hit on each weekday
        self._place(found)

    def fire(self, time: float) -> bool:
        """The trigger came. Says whether the action is now to be expected."""
        if self.waiting and time - self.fired[-1] > self.high:
            self.missed += 1
            self.lost += 1
            self.rate *= 0.75
        self.fired.append(time)
        if len(self.fired) > _FIRINGS:
            del self.fired[0]
        device = self.action.device
        self.waiting = device.momentary or device.state is not self.action
        return self.waiting and self.rate > 0.5

    def since_midnight(self, local: float) -> float:
        """From the midnight that brings it closest to the rule's time of day."""
        return (local - self.centre + DAY / 2) % DAY + self.centre - DAY / 2

    def within_reach(self, time: float, local: float) -> list[float]:
        """The delays that speak for or against the rule, if the action comes now."""
        if self.trigger is None:
            delay = self.since_midnight(local)
            return [delay] if self.near <= delay <= self.far else []
        fired = self.fired
        if time - fired[-1] > self.far:
            return []
        # Some automations start again when their trigger repeats, and some run on.
        start, stop = bisect_left(fired, time - self.far), bisect_right(fired, time - self.near)
        delays = [time - at for at in fired[start:stop]]
        if len(delays) > 1 and self.centre <= PROMPT:
            return [min(delays, key=lambda delay: abs(delay - self.centre))]
        return delays

    def hit(self, delays: list[float], time: float, local: float) -> None:
        self.delays += delays
        self.last_hit, self.missed, self.waiting = time, 0, False
        self.rate += 0.25 * (1 - self.rate)
        if self.trigger is None:
            self.days[weekday(local - delays[0])] = time
        self.hits += 1
        if self.hits in (4, 12) or self.hits % _KEPT == 0:
            self.survives([])

    def survives(self, delays: list[float]) -> bool:
        """The action came at about the rule's time, but not by the rule."""
        self.delays += delays
        del self.delays[:-_KEPT]
        found = self.timing.fit(sorted(self.delays), self.centre)
        if found is None:
            return False
        self._place(found)
        return True

    def may_be_by_hand(self) -> bool:
        """Whether one movement of a person's would explain both the trigger and the action."""
        trigger, action = self.trigger, self.action
        if trigger is None or self.centre > 30 or self.timing.stated or trigger.device is action.device:
            return False
        at_once = self.centre < 0.045
        if trigger.device.kind != "control":
            return at_once and self.lost > 0.4 * self.hits and self.otherwise > 0.6 * self.hits
        if trigger.device.category != action.device.category or trigger.device.momentary:
            return False
        if self.centre <= 2.5 and self.lost > 2 + 0.15 * self.hits:
            return True
        return trigger.name == action.name and self.otherwise + 2 <= 2 * self.lost

    def lapsed(self, time: float) -> bool:
        """Whether the automation seems to have been removed. One with a condition may rest for some days."""
        return time - self.last_hit > (60 if self.missed < 20 else 7 if self.hits else 1) * DAY

    def runs_on(self, day: int, now: float) -> bool:
        """Whether a time of day is expected on this weekday."""
        missed = sum(
            now - time > 7 * DAY + 7200 for time in self.days.values() if time + 7 * DAY > self.last_hit
        )
        if missed > 1 or now - self.last_hit > 8 * DAY:
            return False
        if day in self.days:
            return now - self.days[day] < 15 * DAY
        return (
            self.hits < 5
            and now - self.last_hit < 2 * DAY
            and any((other > 4) == (day > 4) for other in self.days)
        )

    def _place(self, found: Fit) -> None:
        self.centre, self.low, self.high = found.centre, found.low, found.high
        self.near, self.far = self.timing.reach(found.centre)


def weekday(local: float) -> int:
    return weekday_of(int(local // DAY))
