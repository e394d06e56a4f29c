"""The counters: how often each action was taken when it was possible, under each context.

Two online learners sit beside the counts, both moved against their own error at each target:

- Each cell holds a weight, and the present contexts' weights add up to a score. Counts treat ten
  sensors that always fire together as ten pieces of evidence; the weights do not.
- A blend weighs that score and each kind of context by how well it has predicted in this home.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgerec.home.clock import DAY
from edgerec.home.habits.contexts import AGES, OVERALL, OWN, OWN_ROWS, PLAIN, SHARED, HabitContext
from edgerec.home.habits.count_table import CHANCES, HITS, WEIGHTS, CountTable
from edgerec.home.habits.cues import Cues
from edgerec.home.habits.recent_states import SLOTS

# These were chosen on simulated homes, and on the first 80% of four real ones.
HALF_LIFE = 21 * DAY
MOST_FORGOTTEN = 0.05  # at one visit, so that a rare context keeps what little it knows
SMOOTHING = 4.0  # a context's rate starts from this many chances at the action's overall rate
WEIGHT_RATE = 6.0  # shared among the present contexts
BLEND_RATE = 0.035
_PRIOR_HITS = 0.3  # added to an action's overall hits
_PRIOR_STEPS = 4  # a weight's steps shrink with the root of its hits plus this
# After so many targets, every third one is enough to keep the blend right, and to bring a full table
# new contexts that combine several things.
_SETTLED = 1500
_NOVELTY_RATE = 0.02  # so the share of new actions is that of the last 50 targets or so
_FADED = 0.995  # the counts of the `OWN` contexts are faded all at once, when this much is due
AGE_SCALE = 0.3  # brings the log of an age to the size of a lift

COUNTED = OWN + SHARED
BLENDED = ("score", "rate", *AGES, *(f"lift:{context}" for context in COUNTED))
_LIFTS = len(BLENDED) - len(COUNTED)

# A weight moves faster the more recently its device changed; one value for each of its state's ages.
_AGE_PACE = np.array([5, 4, 2.5, 1.4, 0.8, 0.5, 0.4], np.float32)
_ONES = np.ones(len(COUNTED) + SLOTS, np.float32)
_NO_ROWS = np.zeros(len(OWN), np.intp)

Floats = NDArray[np.float32]


class Evidence(NamedTuple):
    """What the counters say in one context. Each array has a column for each action."""

    blended: Floats  # a row for each of `BLENDED`
    device_lifts: Floats  # a row for each followed device
    chances: Floats  # a row for each of `COUNTED`


@dataclass(slots=True)
class Lesson:
    """A target, and the context of the list that it is scored on."""

    time: float
    column: int
    context: HabitContext
    possible: NDArray[np.bool_]
    settled: float  # when a drag or a travel can no longer amend it, nor Undo take it back
    pressed: bool  # picked from a list
    taken_back: bool = False


class HabitCounters:
    """Learns from each target of a scope, and gives the evidence for each action in a context."""

    def __init__(self, width: int, most_cells: int) -> None:
        self.table = CountTable(width, most_cells)
        self.cues = Cues(width)
        self.lessons = 0
        self.novelty = 0.5  # the recent share of targets that no list could offer, being new
        self.blend: Floats = np.zeros(len(BLENDED), np.float32)
        self.blend[:2] = 0.6, 0.2  # at first it goes mostly by the score and the overall rate
        self.blend[_LIFTS:] = 0.03
        self._blend_errors: Floats = np.full(len(BLENDED), 5, np.float32)
        self._own: Floats = np.zeros((3, OWN_ROWS, width), np.float32)
        self._own_kept = 1.0  # the fading that `_own` still lacks
        self._columns = np.arange(width)

    def clear_column(self, column: int, width: int, now: float) -> None:
        """Make room for a new action."""
        if width > len(self._columns):
            self.table.widen(width, now)
            self._own = np.pad(self._own, ((0, 0), (0, 0), (0, width - len(self._columns))))
            self._columns = np.arange(width)
        self.table.clear_column(column)
        self.cues.clear_column(column, width)
        self._own[:, :, column] = 0

    def read(self, context: HabitContext) -> tuple[Floats, NDArray[np.uint16]]:
        """The cells of a context's rows, and the plain contexts' outcome codes."""
        rows = self.table.find(context.shared + context.devices.tolist())
        cells = self._gather(rows, self._own_cells(context.own))
        return cells, self.table.outcomes.of(context.shared[: len(PLAIN)])

    def learn(self, lesson: Lesson) -> None:
        """Count a target in each of its contexts, and move the online learners against their errors."""
        table, column, context = self.table, lesson.column, lesson.context
        own, ages, possible = context.own, context.ages, lesson.possible
        if missing := len(self._columns) - len(possible):  # a new action has widened the table since
            padding = ((0, 0), (0, missing))
            own, ages, possible = np.pad(own, padding), np.pad(ages, padding), np.pad(possible, padding[1])
        was_possible, possible[column] = possible[column], True
        plain, combined = context.shared[: len(PLAIN)], context.shared[len(PLAIN) :]
        thorough = self.lessons < _SETTLED or self.lessons % 3 == 0
        if table.full and not thorough:  # most new ones would be dropped before they came up again
            combined = table.known(combined)
        rows = table.claim(plain + combined + context.devices.tolist(), lesson.time)
        own_cells = self._own_cells(own)
        cells = self._gather(rows, own_cells)
        if was_possible and thorough:
            blended = weigh(cells[:, : len(COUNTED)], cells[WEIGHTS], ages).blended
            scores = self.blend.dot(blended)
            self._move_blend(blended.dot(_error(scores, possible, column)))
            if context.background:
                cued = self.cues.scores(context.background)
                self.cues.move_gain(float(cued.dot(_error(scores + self.cues.gain * cued, possible, column))))
        if context.background:
            self.cues.count(context.background, column)
        error = _error(score(cells[WEIGHTS]), possible, column)

        kept = np.exp2((table.visited.take(rows) - lesson.time) / HALF_LIFE, dtype=np.float32)
        np.maximum(kept, 1 - MOST_FORGOTTEN, out=kept)
        table.visited[rows] = lesson.time
        cells[:WEIGHTS, len(OWN) :] *= kept[:, None]
        cells[HITS, :, column] += 1
        cells[CHANCES] += possible.astype(np.float32)
        pace = _AGE_PACE.take(context.devices % len(_AGE_PACE))
        error *= WEIGHT_RATE / (len(COUNTED) + len(pace))
        steps = cells[HITS] + _PRIOR_STEPS  # worked on in place: in a large home, each copy would show
        np.divide(error, np.sqrt(steps, out=steps), out=steps)
        steps[len(steps) - len(pace) :] *= pace[:, None]
        cells[WEIGHTS] += steps
        table.cells[:, rows] = cells[:, len(OWN) :]
        for plane, values in zip(self._own.reshape(3, -1), cells[:, : len(OWN)], strict=True):
            plane[own_cells] = values
        self._own_kept *= kept.item(OVERALL)
        if self._own_kept < _FADED:
            self._own[:WEIGHTS] *= self._own_kept
            self._own_kept = 1.0

        table.outcomes.record(plain, possible, column)
        self.lessons += 1
        self.novelty += max(2 / (self.lessons + 3), _NOVELTY_RATE) * ((not was_possible) - self.novelty)

    def _move_blend(self, gradient: Floats) -> None:
        """An AdaGrad step, with a memory of some 2,000 targets so that it never stops moving."""
        self._blend_errors *= 0.9995
        self._blend_errors += gradient * gradient + 0.001
        self.blend += BLEND_RATE * gradient / np.sqrt(self._blend_errors)

    def _own_cells(self, own: NDArray[np.intp]) -> NDArray[np.intp]:
        cells = own * len(self._columns)
        cells += self._columns
        return cells

    def _gather(self, rows: NDArray[np.intp], own_cells: NDArray[np.intp]) -> Floats:
        """Cells [3, own + shared + device contexts, actions]."""
        cells = self.table.cells.take(np.concatenate((_NO_ROWS, rows)), 1)
        cells[:, : len(OWN)] = self._own.reshape(3, -1).take(own_cells, 1)
        return cells


def weigh(cells: Floats, weights: Floats, ages: Floats) -> Evidence:
    """A lift is the log of a context's smoothed hit rate over the action's overall rate."""
    hits, chances = cells[HITS], cells[CHANCES] + SMOOTHING
    rate = (hits[len(OWN) + OVERALL] + _PRIOR_HITS) / chances[len(OWN) + OVERALL]
    rows = np.empty((_LIFTS + len(hits), hits.shape[1]), np.float32)
    rows[0] = score(weights)
    np.log(rate, out=rows[1])
    np.multiply(ages, AGE_SCALE, out=rows[2:_LIFTS])
    lifts = np.divide(hits, rate, out=rows[_LIFTS:])
    lifts += SMOOTHING
    lifts /= chances
    np.log(lifts, out=lifts)
    return Evidence(rows[: len(BLENDED)], rows[len(BLENDED) :], chances[: len(COUNTED)])


def score(weights: Floats) -> Floats:
    """For each action, the sum of its weights in the present contexts."""
    scores: Floats = _ONES[: len(weights)].dot(weights)  # quicker than a sum along this axis
    return scores


def softmax(scores: Floats, possible: NDArray[np.bool_], total: int = 1) -> Floats:
    """Shares of `total` for the possible actions, and 0 for the others."""
    shares: Floats = np.where(possible, scores, -np.inf)
    shares -= shares[shares.argmax()]
    np.exp(shares, out=shares)
    shares /= total * np.add.reduce(shares)
    return shares


def _error(scores: Floats, possible: NDArray[np.bool_], column: int) -> Floats:
    """What happened, less the softmax of the possible actions' scores."""
    error = softmax(scores, possible, -1)
    error[column] += 1
    return error
