"""One inferred automation: an action that follows a trigger, or midnight, by a fixed time."""

import math

from edgerec.home.clock import DAY
from edgerec.home.devices import State
from edgerec.home.precision import Fit, fit, reach

_KEPT = 64  # delays
_DOUBT = 2.0  # the evidence below which a rule is dropped
_SILENCE = 60 * DAY


class Rule:
    __slots__ = (
        *("action", "centre", "days", "delays", "earlier", "far", "fired", "grain", "high", "hits"),
        *("last_hit", "low", "missed", "near", "rate", "stated", "trigger", "waiting"),
    )

    def __init__(
        self, action: State, trigger: State | None, delays: list[float], found: Fit, grain: float, time: float
    ) -> None:
        self.action, self.trigger = action, trigger  # without a trigger, delays count from local midnight
        self.delays, self.grain = delays[-_KEPT:], grain
        self.stated = False
        self.fired = self.earlier = -math.inf  # the trigger's last two times
        self.waiting = False  # the trigger has fired, and the action was possible
        self.rate = 0.7  # how often the action has lately followed then
        self.hits = self.missed = 0  # `missed` counts the chances since the last hit
        self.last_hit = time
        self.days: dict[int, float] = {}  # for a time of day: the last hit on each weekday
        self._place(found)

    def _place(self, found: Fit) -> None:
        self.centre, self.low, self.high = found.centre, found.low, found.high
        self.near, self.far = reach(found.centre, self.grain, daily=self.trigger is None)

    def delay(self, time: float, local: float) -> float:
        if self.trigger is None:
            return (local - self.centre + DAY / 2) % DAY + self.centre - DAY / 2
        # Some automations start again when their trigger repeats, and some run on.
        return time - (self.earlier if time - self.fired < self.low else self.fired)

    def hit(self, delay: float, time: float, local: float) -> None:
        self.delays.append(delay)
        self.last_hit, self.missed, self.waiting = time, 0, False
        self.rate += 0.25 * (1 - self.rate)
        if self.trigger is None:
            self.days[weekday(local - delay)] = time
        self.hits += 1
        if self.hits in (4, 12) or self.hits % _KEPT == 0:
            self._refit()

    def survives(self, delay: float) -> bool:
        """The action came at about the rule's time, but not by the rule."""
        self.delays.append(delay)
        return self._refit()

    def _refit(self) -> bool:
        del self.delays[:-_KEPT]
        found = fit(
            sorted(self.delays), self.centre, self.grain, daily=self.trigger is None, stated=self.stated
        )
        if found is None or found.evidence < _DOUBT:
            return False
        self._place(found)
        return True

    def lapsed(self, time: float) -> bool:
        """Whether the automation seems to have been removed. One with a condition may rest for a day."""
        silence = time - self.last_hit
        return silence > _SILENCE or (silence > 7 * DAY and self.missed > 50)

    def runs_on(self, day: int, now: float) -> bool:
        """Whether a time of day is expected on this weekday."""
        if now - self.last_hit > (3.5 if day in (1, 2, 3, 4) else 7.5) * DAY:
            return False
        if day in self.days:
            return now - self.days[day] < 15 * DAY
        return self.hits < 5 and any((other > 4) == (day > 4) for other in self.days)


def weekday(local: float) -> int:
    return int(local // DAY + 3) % 7
