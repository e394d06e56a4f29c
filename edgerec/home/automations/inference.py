"""Infers automations from their precision: the same delay after a trigger, or the same time of day."""

import math
from collections.abc import Collection
from operator import attrgetter

from edgerec.home.automations.cycles import ROUND_TRIP
from edgerec.home.automations.recent_changes import MAX_CHANGES, RecentChanges
from edgerec.home.automations.rule_search import FIELDS, RuleSearch
from edgerec.home.automations.rulebook import Rulebook
from edgerec.home.automations.rules import InferredRule
from edgerec.home.automations.sun_schedule import SunSchedule
from edgerec.home.clock import DAY, LocalClock
from edgerec.home.devices.device import State
from firmware_bridge.event import Cause

# These bound memory.
MAX_ACTIONS = 4096  # the eighth that was unused for longest makes room
MAX_RULES = 12  # for each action

# Seconds, chosen on the tuning seeds of benchmarks/automations.py.
_PRESS = 2.0  # a change this soon after a button's press is the button's doing
_BOUNCE = 3.0  # a state that lasted no longer is a bounce, and the next change is evidence of nothing
_ANSWER = 90.0  # a change this soon after another may be a person's answer to it
_REFLEX = 2.0  # people seldom undo an automation's change sooner
_ANSWER_FACTOR = 4  # an answer is evidence only of delays up to this many times the time that it took
_BOUNCY, _BOUNCE_WEIGHT = 0.15, 0.03  # the running share of bounces from which a device is known for them
_LAG_HITS = 8  # a rule's delay is compared with its device's other rules after every so many hits

# However seldom searches have become, a week with this many changes brings one, to find a new daily rule.
_SEARCH_SECONDS, _SEARCH_CHANGES = 7 * DAY, 5


class AutomationInference:
    """Tells which changes of a home's controls are an automation's, from their timing alone.

    Give it every change in time order: those of controls to `judge`, and all others to `note`.
    """

    def __init__(self, clock: LocalClock) -> None:
        self._clock = clock
        self._recent = RecentChanges()
        self._book = Rulebook(clock)
        self._searches: dict[State, RuleSearch] = {}
        self._pressed = -math.inf  # the time of the last press of any button
        self._unexplained = 0  # counts the changes with no known cause, but for flapping
        self._automated: tuple[State | None, float] = None, -math.inf  # the last change by an automation

    def note(self, state: State, time: float) -> None:
        """A sensor changed, or a button was pressed."""
        if state.device.kind == "button":
            self._pressed = time
            return
        recent = self._recent
        recent.times.append(time)
        recent.tokens.append(state.token)
        recent.states.append(state)
        if len(recent.states) > MAX_CHANGES:
            recent.trim()
        if state in self._book.by_trigger:
            self._book.fire(state, time)

    def judge(self, state: State, previous: State | None, time: float, stated: Cause) -> bool:
        """Learn from a control's change, and say whether an automation or a fault made it.

        `stated` is the cause that the source gives, which is always believed.
        """
        search = self._searches.get(state) or self._admit(state)
        is_back, search.last_change = time - search.last_change <= ROUND_TRIP, time
        search.bounce_rate += _BOUNCE_WEIGHT * (is_back - search.bounce_rate)
        by_hand = stated == "person" or (stated == "unknown" and time - self._pressed <= _PRESS)
        local = self._clock.local(time)
        lasted = time - previous.entered if previous and previous is not state else DAY
        rule = self._explain(search, time, local, lasted, by_hand) if search.rules else None
        automated = rule is not None and self._is_automation(rule)
        if rule is not None:
            by_hand = not automated
            if rule.hits % _LAG_HITS == 0:
                self._compare_lags(rule, previous)
            for other in search.rules if automated else ():
                if other is not rule:
                    other.stand_by()
        if stated == "unknown" and not (automated or state.device.momentary):
            if search.flapping.flaps(time, self._unexplained):
                return True  # and it is not noted, since it would seem to come just before everything else
            self._unexplained += 1
        if not (automated or by_hand):
            search.stated = stated == "automation"
            sun = self._book.sun_schedules.get(state)
            automated = (sun and sun.explains(time)) or self._learn(search, previous, time, local, lasted)
            if not automated and lasted <= ROUND_TRIP and previous:
                automated = self._bounces_from_automation(search, previous, lasted, is_back)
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
        """The automations that are known now."""
        return [
            rule for search in self._searches.values() for rule in search.rules if self._is_automation(rule)
        ]

    def _explain(
        self, search: RuleSearch, time: float, local: float, lasted: float, by_hand: bool
    ) -> InferredRule | None:
        """The rule that the change keeps to. If there is none, those that it nearly met are refitted."""
        close = []
        for rule in search.rules:
            rule.untriggered += 1
        for rule in search.rules:
            if delays := rule.within_reach(time, local):
                for delay in () if by_hand else delays:
                    if rule.low <= delay <= rule.high and not rule.lapsed(time):
                        rule.hit(delays, time, local)
                        rule.untriggered -= 1
                        return rule
                # A change by hand at about the rule's time speaks against the rule, whatever its delay.
                close.append((rule, [math.inf] if by_hand else delays))
        for rule, delays in close:
            if rule.lapsed(time) or (lasted > _BOUNCE and not rule.refit(delays)):
                self._drop(search, rule)
        return None

    def _is_automation(self, rule: InferredRule) -> bool:
        """Where one movement could explain trigger and action, the action has the trigger's cause."""
        if not rule.may_be_by_hand():
            return True
        leader = self._searches.get(rule.trigger) if rule.trigger else None
        return leader is not None and leader.automated and not rule.loose

    def _compare_lags(self, rule: InferredRule, previous: State | None) -> None:
        """Find out whether the device follows another lamp just as late into its state before."""
        before = self._searches.get(previous) if previous else None
        for other in before.rules if before else ():
            if rule.shares_lag_with(other):
                rule.reports_late = other.reports_late = True

    def _bounces_from_automation(
        self, search: RuleSearch, previous: State, lasted: float, is_back: bool
    ) -> bool:
        """Whether a device that is known to bounce does so now, after an automation changed it."""
        before = self._searches.get(previous)
        if before is None or max(search.bounce_rate, before.bounce_rate) < _BOUNCY:
            return False
        # Equal times don't count: the log may be rounded.
        return (is_back and search.automated) or (before.automated and 0 < lasted < _REFLEX)

    def _learn(
        self, search: RuleSearch, previous: State | None, time: float, local: float, lasted: float
    ) -> bool:
        """Keep a change that no rule explains, and now and then search those for a rule.

        Says whether a new rule or the device's own cycle explains it.
        """
        recent = self._recent
        # Somebody who answers an automation seems as punctual as it is, if measured from its trigger.
        since_automation = time - self._automated[1]
        max_delay = _ANSWER_FACTOR * since_automation if _BOUNCE < since_automation < _ANSWER else math.inf
        if lasted < _ANSWER:
            max_delay = 0.0 if lasted <= _BOUNCE else min(max_delay, _ANSWER_FACTOR * lasted)
        search.changes.extend((time, local, lasted, recent.dropped + len(recent.states), max_delay))
        search.changes_until_search -= 1
        search.changes_since_search += 1
        if search.changes_until_search > 0 and (
            time - search.last_search < _SEARCH_SECONDS or search.changes_since_search < _SEARCH_CHANGES
        ):
            return search.is_own_doing(lasted)
        for rule in [rule for rule in search.rules if rule.lapsed(time)]:
            self._drop(search, rule)
        if sun := SunSchedule.find(search.changes[::FIELDS]):
            self._book.sun_schedules[search.action] = sun
        found = search.search(recent, previous, time)
        for rule in found:
            if len(search.rules) >= MAX_RULES:
                self._drop(search, min(search.rules, key=attrgetter("last_hit")))
            search.rules.append(rule)
            self._book.add(rule)
            self._compare_lags(rule, previous)
        return (
            bool(sun)
            or any(rule.last_hit == time and self._is_automation(rule) for rule in found)
            or search.is_own_doing(lasted)
        )

    def _admit(self, state: State) -> RuleSearch:
        """Start to follow a new action."""
        if len(self._searches) >= MAX_ACTIONS:
            for old in sorted(self._searches.values(), key=attrgetter("last_change"))[: MAX_ACTIONS // 8]:
                for rule in old.rules:
                    self._book.remove(rule)
                self._book.sun_schedules.pop(old.action, None)
                del self._searches[old.action]
        search = self._searches[state] = RuleSearch(state)
        return search

    def _drop(self, search: RuleSearch, rule: InferredRule) -> None:
        search.rules.remove(rule)
        self._book.remove(rule)
