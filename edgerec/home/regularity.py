"""Infers automations from their precision: the same delay after a trigger, or the same time of day."""

import math
from collections.abc import Collection
from operator import attrgetter

from edgerec.home.clock import DAY, LocalClock
from edgerec.home.devices import State
from edgerec.home.recent import KEPT, Recent
from edgerec.home.rules import Rule, weekday
from edgerec.home.suspects import Suspect
from firmware_bridge.event import Cause

MAX_ACTIONS = 4096  # those unused for longest make room
MAX_RULES = 12  # an action
PRESS = 2.0  # seconds within which a change is a button's doing
SOON = 300.0  # seconds


class Regularity:
    def __init__(self, clock: LocalClock) -> None:
        self._clock = clock
        self._recent = Recent()
        self._suspects: dict[State, Suspect] = {}
        self._triggered: dict[State, list[Rule]] = {}
        self._daily: dict[int, list[Rule]] = {}  # by the slots of `SOON` in which they may be imminent
        self._running: dict[Rule, None] = {}  # triggered, and not yet due
        self._running_until = 0.0
        self._pressed = -math.inf

    def note(self, state: State, time: float) -> None:
        """A sensor changed, or a button was pressed."""
        if state.device.kind == "button":
            self._pressed = time
            return
        recent = self._recent
        recent.times.append(time)
        recent.tokens.append(state.token)
        recent.states.append(state)
        if len(recent.states) > KEPT:
            recent.trim()
        if state in self._triggered:
            self._fire(state, time)

    def judge(self, state: State, previous: State | None, time: float, stated: Cause) -> bool:
        """Learn from a control's change, and say whether an automation made it."""
        suspect = self._suspects.get(state) or self._admit(state)
        suspect.seen = time
        by_hand = stated == "person" or (stated == "unknown" and time - self._pressed <= PRESS)
        local = self._clock.local(time)
        explained = bool(suspect.rules) and self._explain(suspect, time, local, by_hand)
        if not (explained or by_hand):
            suspect.stated = stated == "automation"
            suspect.moments.extend((time, local, time - previous.entered if previous else 0.0))
            suspect.due -= 1
            if suspect.due <= 0 or (time - suspect.searched > 4 * DAY and len(suspect.moments) > 9):
                for rule in suspect.search(self._recent, previous, time):
                    self._add(suspect, rule)
                    explained = explained or rule.last_hit == time
        self.note(state, time)
        return explained or stated == "automation"

    def imminent(self, now: float) -> Collection[State]:
        """The actions that an automation is about to take."""
        actions = []
        if now <= self._running_until:
            for rule in self._running:
                trigger = rule.trigger
                due = rule.waiting and rule.low - SOON <= now - rule.fired <= rule.high
                if due and trigger and (rule.centre < 30 or trigger.device.state is trigger):
                    actions.append(rule.action)
        if self._daily:
            local = self._clock.local(now)
            for rule in self._daily.get(int(local % DAY // SOON), ()):
                delay = rule.delay(now, local)
                if rule.low - SOON <= delay <= rule.high and rule.runs_on(weekday(local - delay), now):
                    actions.append(rule.action)
        return actions

    def rules(self) -> list[Rule]:
        return [rule for suspect in self._suspects.values() for rule in suspect.rules]

    def _fire(self, trigger: State, time: float) -> None:
        if time > self._running_until:
            self._running.clear()
        for rule in self._triggered[trigger]:
            if rule.waiting and time - rule.fired > rule.high:
                rule.missed += 1
                rule.rate *= 0.75
            rule.earlier, rule.fired = rule.fired, time
            device = rule.action.device
            rule.waiting = device.momentary or device.state is not rule.action
            if rule.waiting and rule.rate > 0.5:
                self._running[rule] = None
                self._running_until = max(self._running_until, time + rule.high)
            else:
                self._running.pop(rule, None)

    def _explain(self, suspect: Suspect, time: float, local: float, by_hand: bool) -> bool:
        close = []
        for rule in suspect.rules:
            delay = rule.delay(time, local)
            if rule.near <= delay <= rule.far:
                if not by_hand and rule.low <= delay <= rule.high and not rule.lapsed(time):
                    rule.hit(delay, time, local)
                    return True
                close.append((rule, math.inf if by_hand else delay))
        for rule, delay in close:
            if rule.lapsed(time) or not rule.survives(delay):
                self._drop(suspect, rule)
        return False

    def _admit(self, state: State) -> Suspect:
        if len(self._suspects) >= MAX_ACTIONS:
            for old in sorted(self._suspects.values(), key=attrgetter("seen"))[: MAX_ACTIONS // 8]:
                for rule in old.rules[:]:
                    self._drop(old, rule)
                del self._suspects[old.action]
        suspect = self._suspects[state] = Suspect(state)
        return suspect

    def _add(self, suspect: Suspect, rule: Rule) -> None:
        if len(suspect.rules) >= MAX_RULES:
            self._drop(suspect, min(suspect.rules, key=attrgetter("last_hit")))
        suspect.rules.append(rule)
        if rule.trigger is not None:
            rule.fired = rule.trigger.entered
            self._triggered.setdefault(rule.trigger, []).append(rule)
        else:
            for step in range(-2, 2):
                self._daily.setdefault(int((rule.centre + step * SOON) % DAY // SOON), []).append(rule)

    def _drop(self, suspect: Suspect, rule: Rule) -> None:
        suspect.rules.remove(rule)
        self._running.pop(rule, None)
        if rule.trigger is not None:
            self._triggered[rule.trigger].remove(rule)
            if not self._triggered[rule.trigger]:
                del self._triggered[rule.trigger]
        else:
            left = {
                slot: [other for other in rules if other is not rule] for slot, rules in self._daily.items()
            }
            self._daily = {slot: rules for slot, rules in left.items() if rules}
