"""The inferred automations, arranged to tell quickly which are about to run."""

from edgerec.home.automations.dusk import Dusk
from edgerec.home.automations.rules import InferredRule, weekday
from edgerec.home.clock import DAY, LocalClock
from edgerec.home.devices.device import State

SOON = 300.0  # seconds
_RESTARTS = 30.0  # a longer delay is taken to be called off when its trigger ends, as a motion time-out is


class Rulebook:
    def __init__(self, clock: LocalClock) -> None:
        self._clock = clock
        self.triggered: dict[State, list[InferredRule]] = {}
        self.dusks: dict[State, Dusk] = {}
        self._daily: dict[
            int, list[InferredRule]
        ] = {}  # by the slots of `SOON` in which they may be imminent
        self._running: dict[InferredRule, None] = {}  # triggered, and not yet due
        self._running_until = 0.0

    def add(self, rule: InferredRule) -> None:
        if rule.trigger is not None:
            self.triggered.setdefault(rule.trigger, []).append(rule)
            return
        for step in range(-2, 2):
            self._daily.setdefault(int((rule.centre + step * SOON) % DAY // SOON), []).append(rule)

    def remove(self, rule: InferredRule) -> None:
        self._running.pop(rule, None)
        if rule.trigger is not None:
            self.triggered[rule.trigger].remove(rule)
            if not self.triggered[rule.trigger]:
                del self.triggered[rule.trigger]
            return
        for slot, rules in list(self._daily.items()):
            if rule in rules:
                rules.remove(rule)
                if not rules:
                    del self._daily[slot]

    def fire(self, trigger: State, time: float) -> None:
        if time > self._running_until:
            self._running.clear()
        for rule in self.triggered[trigger]:
            if rule.fire(time):
                self._running[rule] = None
                self._running_until = max(self._running_until, time + rule.high)
            else:
                self._running.pop(rule, None)

    def imminent(self, now: float) -> list[State]:
        actions = []
        if now <= self._running_until:
            for rule in self._running:
                if rule.waiting and rule.low - SOON <= now - rule.fired[-1] <= rule.high:
                    trigger = rule.trigger
                    if rule.centre < _RESTARTS or (trigger and trigger.device.state is trigger):
                        actions.append(rule.action)
        if self._daily:
            local = self._clock.local(now)
            for rule in self._daily.get(int(local % DAY // SOON), ()):
                delay = rule.since_midnight(local)
                due = rule.low - SOON <= delay <= rule.high and now - rule.last_hit > 2 * SOON
                if due and rule.runs_on(weekday(local - delay), now):
                    actions.append(rule.action)
        for action, dusk in self.dusks.items():
            if 0 <= dusk.last + dusk.period - now <= SOON:
                actions.append(action)
        return actions
