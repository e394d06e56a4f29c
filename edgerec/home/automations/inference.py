"""Infers automations from their precision: the same delay after a trigger, or the same time of day."""

import math
from collections.abc import Collection
from operator import attrgetter

from edgerec.home.automations.dusk import Dusk
from edgerec.home.automations.recent_changes import KEPT, RecentChanges
from edgerec.home.automations.rule_search import FIELDS, RuleSearch
from edgerec.home.automations.rulebook import Rulebook
from edgerec.home.automations.rules import InferredRule
from edgerec.home.clock import DAY, LocalClock
from edgerec.home.devices.device import State
from firmware_bridge.event import Cause

MAX_ACTIONS = 4096  # those unused for longest make room
MAX_RULES = 12  # an action
PRESS = 2.0  # seconds within which a change is a button's doing
BOUNCE = 3.0  # seconds: a state that lasted no longer says nothing about what the next one follows
ANSWER = 90.0  # seconds within which a person may be answering a change
REFLEX = 0.5  # seconds: nobody undoes an automation's change sooner


class AutomationInference:
    def __init__(self, clock: LocalClock) -> None:
        self._clock = clock
        self._recent = RecentChanges()
        self._book = Rulebook(clock)
        self._searches: dict[State, RuleSearch] = {}
        self._pressed = -math.inf
        self._unexplained = 0  # counts the changes with no known cause, but for flapping
        self._automated: tuple[State | None, float] = None, -math.inf  # the last change, if it was one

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
        if state in self._book.triggered:
            self._book.fire(state, time)

    def judge(self, state: State, previous: State | None, time: float, stated: Cause) -> bool:
        """Learn from a control's change, and say whether an automation made it."""
        search = self._searches.get(state) or self._admit(state)
        search.seen = time
        by_hand = stated == "person" or (stated == "unknown" and time - self._pressed <= PRESS)
        local = self._clock.local(time)
        lasted = time - previous.entered if previous and previous is not state else DAY
        rule = self._explain(search, time, local, lasted, by_hand) if search.rules else None
        automated = rule is not None and self._is_automation(rule)
        by_hand = by_hand or (rule is not None and not automated)
        if stated == "unknown" and not (automated or state.device.momentary):
            if search.flapping.flaps(time, self._unexplained):
                return True  # and it is not noted, since it would seem to come just before everything else
            self._unexplained += 1
        if not (automated or by_hand):
            search.stated = stated == "automation"
            dusk = self._book.dusks.get(state)
            automated = (dusk and dusk.takes(time)) or self._learn(search, previous, time, local, lasted)
            last, then = self._automated
            # Equal times may only be a coarse log's.
            automated = automated or (last is previous and 0 < time - then < REFLEX)
        automated = automated or stated == "automation"
        search.automated = automated
        if automated:
            self._automated = state, time
        self.note(state, time)
        return automated

    def imminent(self, now: float) -> Collection[State]:
        """The actions that an automation is about to take."""
        return self._book.imminent(now)

    def rules(self) -> list[InferredRule]:
        return [
            rule for search in self._searches.values() for rule in search.rules if self._is_automation(rule)
        ]

    def _explain(
        self, search: RuleSearch, time: float, local: float, lasted: float, by_hand: bool
    ) -> InferredRule | None:
        close = []
        for rule in search.rules:
            rule.otherwise += 1
        for rule in search.rules:
            if delays := rule.within_reach(time, local):
                for delay in () if by_hand else delays:
                    if rule.low <= delay <= rule.high and not rule.lapsed(time):
                        rule.hit(delays, time, local)
                        rule.otherwise -= 1
                        return rule
                close.append((rule, [math.inf] if by_hand else delays))
        for rule, delays in close:
            if rule.lapsed(time) or (lasted > BOUNCE and not rule.survives(delays)):
                self._drop(search, rule)
        return None

    def _is_automation(self, rule: InferredRule) -> bool:
        if not rule.may_be_by_hand():
            return True
        leader = rule.trigger and self._searches.get(rule.trigger)
        return leader is not None and leader.automated

    def _learn(
        self, search: RuleSearch, previous: State | None, time: float, local: float, lasted: float
    ) -> bool:
        """Keep a change that no rule explains, and now and then search those for a rule."""
        recent = self._recent
        # Somebody who answers an automation seems as punctual as it is, if measured from its trigger.
        answers = time - self._automated[1]
        horizon = 4 * answers if BOUNCE < answers < ANSWER else math.inf
        horizon = 0.0 if lasted <= BOUNCE else min(horizon, 4 * lasted) if lasted < ANSWER else horizon
        search.changes.extend((time, local, lasted, recent.dropped + len(recent.states), horizon))
        search.due -= 1
        search.news += 1
        # A daily automation that is new shows within a week, however long the action has been a person's.
        if search.due > 0 and (time - search.searched < 7 * DAY or search.news < 5):
            return 0 < search.cycle <= lasted
        for rule in [rule for rule in search.rules if rule.lapsed(time)]:
            self._drop(search, rule)
        if dusk := Dusk.find(search.changes[::FIELDS]):
            self._book.dusks[search.action] = dusk
        found = search.search(recent, previous, time)
        for rule in found:
            if len(search.rules) >= MAX_RULES:
                self._drop(search, min(search.rules, key=attrgetter("last_hit")))
            search.rules.append(rule)
            self._book.add(rule)
        return (
            bool(dusk)
            or any(rule.last_hit == time and self._is_automation(rule) for rule in found)
            or 0 < search.cycle <= lasted
        )

    def _admit(self, state: State) -> RuleSearch:
        if len(self._searches) >= MAX_ACTIONS:
            for old in sorted(self._searches.values(), key=attrgetter("seen"))[: MAX_ACTIONS // 8]:
                for rule in old.rules:
                    self._book.remove(rule)
                self._book.dusks.pop(old.action, None)
                del self._searches[old.action]
        search = self._searches[state] = RuleSearch(state)
        return search

    def _drop(self, search: RuleSearch, rule: InferredRule) -> None:
        search.rules.remove(rule)
        self._book.remove(rule)
