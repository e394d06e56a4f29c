"""The inferred automations, arranged to tell quickly which are about to run."""

from edgerec.home.automations.rules import InferredRule, weekday
from edgerec.home.automations.sun_schedule import SunSchedule
from edgerec.home.clock import DAY, LocalClock
from edgerec.home.devices.device import State

# Both are set by hand.
SOON = 300.0  # seconds before its run from which an automation's action is not worth suggesting
_TIME_OUT = 30.0  # seconds: a longer delay is called off when its trigger ends, as a motion time-out is


class Rulebook:
    """All the inferred rules of a home, indexed by trigger and by time of day."""

    def __init__(self, clock: LocalClock) -> None:
        self._clock = clock
        self.by_trigger: dict[State, list[InferredRule]] = {}
        self.sun_schedules: dict[State, SunSchedule] = {}
        # The day is cut into slots of `SOON` seconds. A rule is in each slot in which it may be imminent.
        self._daily: dict[int, list[InferredRule]] = {}
        self._running: dict[InferredRule, None] = {}  # triggered, and not yet due
        self._running_until = 0.0

    def add(self, rule: InferredRule) -> None:
        if rule.trigger is not None:
            self.by_trigger.setdefault(rule.trigger, []).append(rule)
            return
        for step in range(-2, 2):
            self._daily.setdefault(int((rule.centre + step * SOON) % DAY // SOON), []).append(rule)

    def remove(self, rule: InferredRule) -> None:
        self._running.pop(rule, None)
        if rule.trigger is not None:
            self.by_trigger[rule.trigger].remove(rule)
            if not self.by_trigger[rule.trigger]:
                del self.by_trigger[rule.trigger]
            return
        for slot, rules in list(self._daily.items()):
            if rule in rules:
                rules.remove(rule)
                if not rules:
                    del self._daily[slot]

    def fire(self, trigger: State, time: float) -> None:
        """Start the rules of a trigger that is in `by_trigger`."""
        if time > self._running_until:
            self._running.clear()
        for rule in self.by_trigger[trigger]:
            if rule.fire(time):
                self._running[rule] = None
                self._running_until = max(self._running_until, time + rule.high)
            else:
                self._running.pop(rule, None)

    def imminent(self, now: float) -> list[State]:
        """The actions that a rule is expected to take within `SOON` seconds."""
        actions = []
        if now <= self._running_until:
            for rule in self._running:
                if rule.waiting and rule.low - SOON <= now - rule.triggered[-1] <= rule.high:
                    trigger = rule.trigger
                    if rule.centre < _TIME_OUT or (trigger and trigger.device.state is trigger):
                        actions.append(rule.action)
        if self._daily:
            local = self._clock.local(now)
            for rule in self._daily.get(int(local % DAY // SOON), ()):
                delay = rule.since_midnight(local)
                due = rule.low - SOON <= delay <= rule.high and now - rule.last_hit > 2 * SOON
                if due and rule.runs_on(weekday(local - delay), now):
                    actions.append(rule.action)
        for action, schedule in self.sun_schedules.items():
            if 0 <= schedule.last + schedule.period - now <= SOON:
                actions.append(action)
        return actions
