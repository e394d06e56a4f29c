"""An action's rules, and its changes that no rule explains yet."""

from array import array
from collections.abc import Iterator

import numpy as np

from edgerec.home.clock import DAY
from edgerec.home.devices import State
from edgerec.home.precision import PROMPT, fit, reach
from edgerec.home.recent import Recent, Times, clusters
from edgerec.home.rules import Rule, weekday

_KEPT = 96
_SEARCHED = 48
TOGETHER = 0.04  # seconds: too quick for a report to reach a hub and its command to come back


class Suspect:
    __slots__ = ("action", "due", "moments", "rules", "searched", "searches", "seen", "stated")

    def __init__(self, action: State) -> None:
        self.action = action
        self.rules: list[Rule] = []
        self.moments = array("d")  # time, local time and how long the state before had lasted, in turn
        self.due = 2  # further unexplained changes until the next search
        self.searches = 0
        self.searched = self.seen = 0.0
        self.stated = False

    def search(self, recent: Recent, previous: State | None, time: float) -> list[Rule]:
        """New rules. The changes that they explain are struck off."""
        self.searches += 1
        self.due, self.searched = min(32, 1 + self.searches**2 // 4), time
        del self.moments[: -3 * _KEPT]
        rows = np.array(self.moments).reshape(-1, 3)
        grain = recent.grain()
        found = [
            weighed
            for candidate in self._candidates(rows, recent, previous, grain)
            if (weighed := self._weigh(*candidate, grain, time))
        ]
        rules = []
        explained: set[float] = set()
        for _, rule, moments in sorted(found, key=lambda entry: -entry[0]):
            if 2 * len(moments & explained) < len(moments):
                explained |= moments
                rules.append(rule)
                if rule.trigger is None:
                    rule.days = {weekday(local): at for at, local, _ in rows.tolist() if at in moments}
        if rules:
            self.moments = array("d", rows[~np.isin(rows[:, 0], list(explained))].tobytes())
            self.searches //= 2
        return rules

    def _candidates(
        self, rows: Times, recent: Recent, previous: State | None, grain: float
    ) -> Iterator[tuple[State | None, float, Times, Times, float]]:
        """Each with the evidence that it needs: more where there were more to choose from."""
        times, of_day, lasted = rows[:, 0], rows[:, 1] % DAY, rows[:, 2]
        for centre in set(clusters(np.sort(of_day), None, grain)):
            yield None, centre, (of_day - centre + DAY / 2) % DAY + centre - DAY / 2, times, 7
        if previous is not None:
            ordered = np.sort(lasted)
            for centre in set(clusters(ordered, ordered + 1, grain)):
                if centre > PROMPT:
                    yield previous, centre, lasted, times, 9
        for trigger, centre, delays, moments in recent.before(times[-_SEARCHED:], grain):
            if trigger is self.action:
                continue
            if centre > PROMPT:
                yield trigger, centre, delays, moments, 13
            elif centre >= TOGETHER or not (trigger.band or trigger.device.kind == "control"):
                yield trigger, centre, delays, moments, 5

    def _weigh(
        self,
        trigger: State | None,
        centre: float,
        delays: Times,
        moments: Times,
        needed: float,
        grain: float,
        time: float,
    ) -> tuple[float, Rule, set[float]] | None:
        near, far = reach(centre, grain, daily=trigger is None)
        close = delays[(delays >= near) & (delays <= far)].tolist()
        found = fit(sorted(close), centre, grain, daily=trigger is None, stated=self.stated)
        if found is None or found.evidence < needed:
            return None
        hits = moments[(delays >= found.low) & (delays <= found.high)].tolist()
        if max(hits) - min(hits) < (DAY / 2 if trigger is None else 60):
            return None
        rule = Rule(self.action, trigger, close, found, grain, max(hits))
        rule.stated = self.stated
        return found.evidence - needed, rule, set(hits)
