"""An action's rules, and its changes that no rule explains yet."""

import math
from array import array
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from edgerec.home.automations.flapping import FlapDetector
from edgerec.home.automations.recent_changes import Lead, RecentChanges, Times, clusters, grain_of
from edgerec.home.automations.rules import InferredRule, weekday
from edgerec.home.automations.timing_fit import PROMPT, Timing
from edgerec.home.clock import DAY
from edgerec.home.devices.device import State

TOGETHER = 0.04  # seconds: too quick for a report to reach a hub and its command to come back
GROUP = 0.3  # seconds within which lamps on one switch report
# Of a change: time, local time, how long the state before had lasted, position in Recent, and the longest
# delay that it can be evidence of.
FIELDS = 5
_KEPT = 96
_SEARCHED = 64
_PAIRS = 1600


class RuleSearch:
    __slots__ = (
        "action",
        "automated",
        "changes",
        "cycle",
        "due",
        "flapping",
        "news",
        "rules",
        "searched",
        "searches",
        "seen",
        "stated",
    )

    def __init__(self, action: State) -> None:
        self.action = action
        self.rules: list[InferredRule] = []
        self.changes = array("d")
        self.cycle = 0.0  # for a device that runs by itself: the shortest time that it stays in a state
        self.due = 2  # further unexplained changes until the next search
        self.searches = self.news = 0  # `news`: unexplained changes since the last search
        self.searched = self.seen = 0.0
        self.stated = self.automated = False
        self.flapping = FlapDetector()

    def search(self, recent: RecentChanges, previous: State | None, time: float) -> list[InferredRule]:
        """New rules. The changes that they explain are struck off."""
        self.searches, self.news = self.searches + 1, 0
        self.due, self.searched = min(96, 1 + self.searches**2 // 3), time
        del self.changes[: -FIELDS * _KEPT]
        rows = np.array(self.changes).reshape(-1, FIELDS)
        grain = grain_of(recent.times[-24:].tolist())
        own = grain_of(rows[-24:, 0].tolist())
        grain = max(grain, own if len(rows) >= 8 else min(own, 1.0))
        found = []
        for lead in self._leads(rows, recent, previous, grain):
            weighed = self._weigh(lead, grain)
            if weighed and not _side_by_side(weighed[1], len(weighed[2]), recent, rows[:, 3]):
                found.append(weighed)
        rules = []
        explained: set[float] = set()
        for _, rule, moments in sorted(found, key=lambda entry: -entry[0]):
            if 2 * len(moments & explained) < len(moments):
                explained |= moments
                rules.append(rule)
                if rule.trigger is None:
                    rule.days = {weekday(local): at for at, local in rows[:, :2].tolist() if at in moments}
        if rules:
            self.changes = array("d", rows[[at not in explained for at in rows[:, 0].tolist()]].tobytes())
            self.searches //= 2
        return rules

    def _leads(
        self, rows: Times, recent: RecentChanges, previous: State | None, grain: float
    ) -> Iterator[Lead]:
        times, local, lasted, _, horizons = rows.T
        choice = math.log(len(times))
        of_day = local % DAY
        self.cycle = _cycle(of_day, lasted, times)
        free = horizons > DAY
        of_day = of_day[free]
        for centre in set(clusters(np.sort(of_day), None, grain)):
            yield Lead(
                None,
                centre,
                (of_day - (centre - DAY / 2)) % DAY + (centre - DAY / 2),
                times[free],
                5 + choice,
            )
        if previous is not None:
            ordered = np.sort(lasted)
            for centre in set(clusters(ordered, ordered, grain)):
                # A relay that bounces is nearly as even as one that gives a pulse.
                if (PROMPT if grain else 0) < centre < DAY / 1.5:
                    yield Lead(previous, centre, lasted, times, choice + (6 if centre > PROMPT else 16))
        # In turn, many changes and what came shortly before, or the latest few and much of what did.
        count = min(len(times), _SEARCHED if self.searches % 3 else 10)
        for lead in recent.leads(rows[-count:], min(400, _PAIRS // count), grain):
            own = lead.trigger is not None and lead.trigger.device is self.action.device
            if lead.trigger is not self.action and not (own and lead.centre <= PROMPT):
                yield lead

    def _weigh(self, lead: Lead, grain: float) -> tuple[float, InferredRule, set[float]] | None:
        daily, delays = lead.trigger is None, lead.delays
        own = lead.trigger is not None and lead.trigger.device is self.action.device
        timing = Timing(grain, daily, own, self.stated)
        near, far = timing.reach(lead.centre)
        within = ((delays >= near) & (delays <= far)).nonzero()[0]
        moments, close = lead.moments[within].tolist(), delays[within].tolist()
        if not daily and lead.centre <= PROMPT and len(set(moments)) < len(moments):
            # A busy sensor may have fired again meanwhile, which says nothing against the rule.
            pairs = sorted(zip(moments, close, strict=True), key=lambda pair: -abs(pair[1] - lead.centre))
            closest = dict(pairs)
            moments, close = list(closest), list(closest.values())
        found = timing.fit(sorted(close), lead.centre)
        if found is None:
            return None
        if found.evidence < lead.needed:
            if found.evidence > 0.6 * lead.needed:
                self.due = min(self.due, 1 + self.searches // 2)
            return None
        hits = sorted(
            at for at, delay in zip(moments, close, strict=True) if found.low <= delay <= found.high
        )
        # A burst of changes is one occasion, however alike they are.
        apart = DAY / 2 if daily else max(10, 0.9 * found.centre)
        occasions = 1 + sum(later - earlier > apart for earlier, later in pairwise(hits))
        if found.evidence * (occasions - 1) < lead.needed * (len(hits) - 1):
            return None
        rule = InferredRule(self.action, lead.trigger, timing, found, close, max(hits))
        return found.evidence - lead.needed, rule, set(hits)


def _side_by_side(rule: InferredRule, hits: int, recent: RecentChanges, positions: Times) -> bool:
    """Whether trigger and action only have the same cause: a plug and its meter, or lamps on one switch."""
    trigger = rule.trigger
    if (
        trigger is None
        or rule.centre > max(GROUP, rule.timing.grain)
        or trigger.device.momentary
        or rule.timing.stated
    ):
        return False
    if trigger.device.kind != "control":
        return rule.centre < (TOGETHER if trigger.band else 0 if rule.timing.grain else 0.002)
    if rule.centre < TOGETHER and not rule.timing.grain:
        return True
    return hits < 8 or 20 * recent.count_after(trigger, positions, max(GROUP, rule.timing.grain)) > hits


def _cycle(of_day: Times, lasted: Times, times: Times) -> float:
    """A fridge or a pump switches at all hours and at a steady pace. People sleep, and act in bursts."""
    count = len(times)
    if count < 16 or times[-1] - times[0] < DAY:
        return 0.0
    of_day = np.sort(of_day) / DAY
    # Several habits a day can be evenly spaced too, but they come back to the same few times.
    if np.minimum(np.diff(of_day, append=of_day[0] + 1), 1.5 / count).sum() < 0.68:
        return 0.0
    ahead = of_day - np.arange(count) / count
    if (ahead.max() - ahead.min()) * count**0.5 > 1.5:  # Kuiper's test
        return 0.0
    low, high = np.sort(lasted)[[count // 8, -1 - count // 8]]
    pace = np.sort(np.diff(times))
    steady = high < 9 * low and pace[-1 - count // 8] < 6 * pace[count // 8] and pace[count // 2] < DAY / 2
    return float(low / 8) if steady else 0.0
