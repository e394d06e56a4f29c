"""Changes that only look like a person's habit: what happens by itself, and what a log catches up on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgerec.home.action import Action
from edgerec.report.change_index import ChangeIndex
from edgerec.report.course import Mask, Times
from edgerec.report.habit import Cue

REACTION = 2.0  # seconds; a person takes longer to answer a cue, so what comes sooner is wired to it
_WIRED_TIMES, _WIRED_SHARE = 3, 0.2  # how often an action must come that soon after one cue
_WIRED_REACH = 30.0  # seconds; most of the actions this soon after that cue must be within `REACTION`
_GAP = 600.0  # seconds of silence after which a burst may be the log catching up
# Such a burst, as the least number of devices and the most seconds from one to the next. Somebody who comes
# home sets off a door, a motion sensor and a lamp too, but not this many this fast.
_BURSTS = ((3, 2.0), (5, 5.0))


class Neighbours(NamedTuple):
    """For each of some moments, the latest change into each state shortly before it."""

    moment: NDArray[np.intp]  # its index
    cue: NDArray[np.intp]  # an index into `CueLog.cues`
    wait: Times  # seconds from the change to the moment


class CueLog:
    """Every change that could set off an automation, in time order."""

    def __init__(self, index: ChangeIndex, devices: Sequence[str]) -> None:
        courses = index.log.courses
        self.cues = [Cue(key, name) for key in devices for name in courses[key].names]
        entered = [courses[cue.device].stays(cue.state)[0] for cue in self.cues]
        numbers = np.repeat(np.arange(len(entered), dtype=np.int32), [len(part) for part in entered])
        times = np.concatenate([np.zeros(0), *entered])
        del entered  # each of these arrays may take 10 MiB
        order = times.argsort(kind="stable")
        times.sort()
        self.times, self.numbers = times, numbers[order]
        self._index = index

    def before(self, moments: Times, reach: float, most: int) -> Neighbours:
        """Looks back `reach` seconds from each moment, and through `most` changes at the most."""
        at = self.times.searchsorted(moments, "right")[:, None] - 1 - np.arange(most)
        moment, back = np.nonzero((at >= 0) & (at >= self.times.searchsorted(moments - reach)[:, None]))
        at = at[moment, back]
        _, latest = np.unique(moment * len(self.cues) + self.numbers[at], return_index=True)
        moment, at = moment[latest], at[latest]
        return Neighbours(moment, self.numbers[at].astype(np.intp), moments[moment] - self.times[at])

    def by_itself(self, action: Action, times: Times) -> Mask:
        """Which of an action's times are wired to another device's change."""
        near, wired = self.before(times, _WIRED_REACH, most=16), np.zeros(len(times), bool)
        prompt = near.wait <= REACTION
        counts = np.bincount(near.cue[prompt], minlength=len(self.cues))
        often = counts >= max(_WIRED_TIMES, _WIRED_SHARE * len(times))
        for number in np.flatnonzero(often & (2 * counts >= np.bincount(near.cue, minlength=len(counts)))):
            other = self._index.device(self.cues[number].device)
            # Somebody who is known to have worked two switches may well have been that quick.
            by_hand = other.kind == "control" and action.device in self._index.log.by_people
            if other.key != action.device and not by_hand:
                wired[near.moment[prompt & (near.cue == number)]] = True
        return wired

    def catch_ups(self) -> tuple[Times, Times]:
        """The start and end of each burst of changes that follows a silence."""
        spans = []
        for first in np.flatnonzero(np.diff(self.times, prepend=-np.inf) >= _GAP).tolist():
            for least, spacing in _BURSTS:
                last = first
                while last + 1 < len(self.times) and self.times[last + 1] - self.times[last] <= spacing:
                    last += 1
                if len({self.cues[number].device for number in self.numbers[first : last + 1]}) >= least:
                    spans.append((self.times[first], self.times[last]))
        starts, ends = np.array(sorted(spans)).reshape(-1, 2).T
        return starts, ends


def within(spans: tuple[Times, Times], times: Times) -> Mask:
    """Whether each time lies in one of the spans, which are given as sorted starts and their ends."""
    starts, ends = spans
    inside: Mask = times <= np.append(-np.inf, ends)[starts.searchsorted(times, "right")]
    return inside
