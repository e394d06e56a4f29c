"""Searches one action's unexplained changes for the rules that would explain them.

"Tuned" marks values chosen on the tuning seeds of benchmarks/automations.py.
"""

import math
from array import array
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from edgerec.home.automations.cycles import NO_DURATIONS, own_durations
from edgerec.home.automations.flapping import FlapDetector
from edgerec.home.automations.recent_changes import (
    MAX_DEPTH,
    NEEDED_FOR_DELAY,
    RecentChanges,
    RuleCandidate,
    Times,
    clusters,
    rounding_step,
)
from edgerec.home.automations.rules import REVERSED_ONE_IN, SAME_SWITCH, InferredRule, weekday
from edgerec.home.automations.timing_fit import PROMPT, Timing
from edgerec.home.clock import DAY, around_the_clock
from edgerec.home.devices.device import State

# The numbers kept for each change: its time, its local time, how long the state before had lasted, its
# position in `RecentChanges`, and the longest delay that it can be evidence of.
FIELDS = 5

# These bound memory and the time of a search.
_KEPT = 96  # changes; also the most that pass between two searches
_MANY, _FEW = 64, 10  # changes whose triggers are searched for, in a broad search and in a deep one
_DEEP_EVERY = 3  # searches
_MAX_PAIRS = 1600  # of a change and an earlier change
_SLOWING = 3  # the n-th search is followed by n * n / _SLOWING changes without one

_STEP_SAMPLE = 24  # latest times that show how the log is rounded
_MAX_OWN_DELAY = 16 * 3600.0  # seconds after the device's own last change

# The evidence that a candidate needs, beside the logarithm of the number of changes. Tuned.
_NEEDED_FOR_TIME_OF_DAY = 5.0
_NEEDED_FOR_PULSE = 16.0  # a relay that bounces is nearly as even as one that gives a pulse
_PROMISING = 0.6  # with this share of it, the next search comes sooner
_OCCASION_SECONDS, _OCCASION_SHARE = 10.0, 0.9  # closer hits are one occasion: seconds, or share of the delay

# Devices that only have the same cause report this many seconds apart. Tuned.
_SAME_MESSAGE = 0.002
_TOO_QUICK_FOR_A_HUB = 0.04  # for a report to reach it and its command to come back
_ORDER_SAMPLE = 8  # hits that show a fixed order


class RuleSearch:
    """One action's inferred rules, and its latest changes that no rule explains."""

    __slots__ = (
        "action",
        "automated",
        "bounce_rate",
        "changes",
        "changes_since_search",
        "changes_until_search",
        "flapping",
        "last_change",
        "last_search",
        "own_durations",
        "rules",
        "searches",
        "stated",
    )

    def __init__(self, action: State) -> None:
        self.action = action
        self.rules: list[InferredRule] = []
        self.changes = array("d")  # `FIELDS` numbers for each
        self.own_durations = NO_DURATIONS  # what `own_durations` last found
        self.bounce_rate = 0.0  # how often the device has lately left this state and come straight back
        self.flapping = FlapDetector()
        self.changes_until_search = 2
        self.searches = self.changes_since_search = 0
        self.last_search = self.last_change = 0.0
        self.stated = False  # the source said that the last unexplained change was an automation's
        self.automated = False  # the verdict on the last change

    def is_own_doing(self, lasted: float) -> bool:
        """Whether the device's cycle or timer would end the state before after so many seconds."""
        shortest, longest = self.own_durations
        return shortest <= lasted <= longest

    def search(self, recent: RecentChanges, previous: State | None, time: float) -> list[InferredRule]:
        """Find new rules, and forget the changes that they explain."""
        self.searches, self.changes_since_search, self.last_search = self.searches + 1, 0, time
        self.changes_until_search = min(_KEPT, 1 + self.searches**2 // _SLOWING)
        del self.changes[: -FIELDS * _KEPT]
        rows = np.array(self.changes).reshape(-1, FIELDS)
        # This device's times may be rounded although other devices' are not.
        own_step = rounding_step(rows[-_STEP_SAMPLE:, 0].tolist())
        if own_step and previous is not None and previous.entered % own_step:
            own_step = 1.0  # only this action keeps to whole minutes, as a timer's does
        step = max(own_step, rounding_step(recent.times[-_STEP_SAMPLE:].tolist()))
        found = []
        for candidate in self._candidates(rows, recent, previous, step):
            weighed = self._weigh(candidate, step)
            if weighed and not _has_common_cause(weighed[1], len(weighed[2]), recent, rows[:, 3]):
                found.append(weighed)
        rules = []
        explained: set[float] = set()
        # The strongest first. A further rule must mostly explain other changes.
        for _, rule, hits in sorted(found, key=lambda entry: -entry[0]):
            if 2 * len(hits & explained) < len(hits):
                explained |= hits
                rules.append(rule)
                if rule.trigger is None:
                    rule.weekdays = {weekday(local): at for at, local in rows[:, :2].tolist() if at in hits}
        if rules:
            self.changes = array("d", rows[[at not in explained for at in rows[:, 0].tolist()]].tobytes())
            self.searches //= 2
        return rules

    def _candidates(
        self, rows: Times, recent: RecentChanges, previous: State | None, step: float
    ) -> Iterator[RuleCandidate]:
        """Times of day, delays after the device's own last change, and delays after other changes."""
        times, local, lasted, _, max_delays = rows.T
        for_choice = math.log(len(times))
        of_day = local % DAY
        self.own_durations = own_durations(self.action.device, of_day, lasted, times, step)
        unprompted = max_delays > DAY
        of_day = of_day[unprompted]
        for centre in set(clusters(np.sort(of_day), None, step)):
            unwrapped = centre + around_the_clock(of_day - centre)
            yield RuleCandidate(
                None, centre, unwrapped, times[unprompted], _NEEDED_FOR_TIME_OF_DAY + for_choice
            )
        if previous is not None:
            ordered = np.sort(lasted)
            for centre in set(clusters(ordered, ordered, step)):
                if (PROMPT if step else 0) < centre < _MAX_OWN_DELAY:
                    needed = NEEDED_FOR_DELAY if centre > PROMPT else _NEEDED_FOR_PULSE
                    yield RuleCandidate(previous, centre, lasted, times, needed + for_choice)
        # A broad search looks a short way back from many changes, and a deep one far back from a few.
        count = min(len(times), _MANY if self.searches % _DEEP_EVERY else _FEW)
        for candidate in recent.candidates(rows[-count:], min(MAX_DEPTH, _MAX_PAIRS // count), step):
            own = candidate.trigger is not None and candidate.trigger.device is self.action.device
            if candidate.trigger is not self.action and not (own and candidate.centre <= PROMPT):
                yield candidate

    def _weigh(self, candidate: RuleCandidate, step: float) -> tuple[float, InferredRule, set[float]] | None:
        """If the candidate is a rule: its evidence to spare, the rule, and the times that it explains."""
        trigger, centre, needed = candidate.trigger, candidate.centre, candidate.needed
        daily, own = trigger is None, trigger is not None and trigger.device is self.action.device
        timing = Timing(step, daily, own, self.stated)
        near, far = timing.reach(centre)
        within = ((candidate.delays >= near) & (candidate.delays <= far)).nonzero()[0]
        times, delays = candidate.times[within].tolist(), candidate.delays[within].tolist()
        if not daily and centre <= PROMPT and len(set(times)) < len(times):
            # A busy sensor may have fired again meanwhile, so only each change's best delay counts.
            best = dict(sorted(zip(times, delays, strict=True), key=lambda pair: -abs(pair[1] - centre)))
            times, delays = list(best), list(best.values())
        fit = timing.fit(sorted(delays), centre)
        if fit is None:
            return None
        if fit.evidence < needed:
            if fit.evidence > _PROMISING * needed:
                self.changes_until_search = min(self.changes_until_search, 1 + self.searches // 2)
            return None
        hits = sorted(at for at, delay in zip(times, delays, strict=True) if fit.low <= delay <= fit.high)
        # A burst of changes is one occasion, however alike they are.
        apart = DAY / 2 if daily else max(_OCCASION_SECONDS, _OCCASION_SHARE * fit.centre)
        occasions = 1 + sum(later - earlier > apart for earlier, later in pairwise(hits))
        if fit.evidence * (occasions - 1) < needed * (len(hits) - 1):
            return None
        rule = InferredRule(self.action, trigger, timing, fit, delays, max(hits))
        return fit.evidence - needed, rule, set(hits)


def _has_common_cause(rule: InferredRule, hits: int, recent: RecentChanges, positions: Times) -> bool:
    """Whether trigger and action only have the same cause: a plug and its meter, or lamps on one switch."""
    trigger, step = rule.trigger, rule.timing.step
    together = max(SAME_SWITCH, step)
    if trigger is None or rule.centre > together or trigger.device.momentary or rule.timing.stated:
        return False
    if trigger.device.kind != "control":
        return rule.centre < (_TOO_QUICK_FOR_A_HUB if trigger.band else 0 if step else _SAME_MESSAGE)
    if rule.centre < _TOO_QUICK_FOR_A_HUB and not step:
        return True
    # Lamps on one switch report in any order, and an automation's action never comes before its trigger.
    return hits < _ORDER_SAMPLE or REVERSED_ONE_IN * recent.count_after(trigger, positions, together) > hits
