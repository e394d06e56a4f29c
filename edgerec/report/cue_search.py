"""Finds what an action follows, and by how long."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from edgerec.home.action import Action
from edgerec.home.devices.device import RESTING
from edgerec.report.backtest import AFTER_CUE, Period
from edgerec.report.change_index import ChangeIndex
from edgerec.report.coincidence import REACTION, CueLog
from edgerec.report.course import Times, first_from
from edgerec.report.habit import Cue, Habit, Step

_LONGEST_WAIT = 3600.0  # seconds from a cue to its action
_LOOK_BACK = 150  # changes before each action that are searched; it bounds the time in a busy home
_LATEST = 200  # times of an action that are searched, for the same reason
_CUES = 6  # the most that are tried for one action
_WORTH_TRYING = 8.0  # the evidence for that; of thousands of unrelated cues, few reach it
_EARLY = 0.1  # the automation runs when this share of people would have acted, so that it saves them the step
_PROMPT = 45.0  # seconds; what people turn on sooner than this needs no delay
_ENDS = RESTING | {"paused", "not_home"}


def likely_cues(
    log: CueLog, action: Action, done: Times, period: Period, least: int
) -> list[tuple[float, Cue]]:
    """The cues that the action followed by a like wait at least `least` times, each after its evidence."""
    done = done[-_LATEST:]
    near = log.before(done, _LONGEST_WAIT - 1, _LOOK_BACK)
    numbers, rows = np.unique(near.cue, return_inverse=True)
    # Each cue's best five minutes, on a grid of half that.
    bins = int(2 * _LONGEST_WAIT / AFTER_CUE)
    cells = rows * bins + (2 * near.wait // AFTER_CUE).astype(int)
    counts = np.bincount(cells, minlength=len(numbers) * bins).reshape(-1, bins)
    hits = (counts[:, 1:] + counts[:, :-1]).max(1, initial=0)
    first, last = log.times.searchsorted(period)
    rates = np.bincount(log.numbers[first:last], minlength=len(log.cues))[numbers].clip(1)
    by_chance = len(done) * -np.expm1(-AFTER_CUE * rates / (period.stop - period.start))
    evidence = np.where(
        hits >= np.maximum(least, by_chance), hits * np.log(hits / by_chance) - hits + by_chance, 0
    )
    ranked = [(float(evidence[row]), log.cues[numbers[row]]) for row in np.argsort(-evidence)[: 2 * _CUES]]
    return [(worth, cue) for worth, cue in ranked if worth >= _WORTH_TRYING and _may_lead(cue, action)][
        :_CUES
    ]


def habits_after(
    index: ChangeIndex, cue: Cue, action: Action, done: Times, period: Period
) -> Iterator[Habit]:
    """The ways to time the action after the cue: at once, after a delay, or once the cue has lasted."""
    entered, stayed = index.log.courses[cue.device].stays(cue.state)
    waits = first_from(done, entered) - entered
    usable = (entered >= period.start) & (waits <= _LONGEST_WAIT) & index.would_change(action, entered)
    habit, own = Habit(cue, (Step(action),)), cue.device == action.device
    delay, held = _wait_for(action, waits[usable]), _wait_for(action, waits[usable & (waits <= stayed)])
    ways = [] if delay is None or (own and (delay or not action.level)) else [replace(habit, delay=delay)]
    if held and not index.device(cue.device).momentary:
        # Of equals, the first is taken: "no motion for 5 minutes", but "a minute after motion".
        ways.insert(0 if cue.state in _ENDS else 1, replace(habit, trigger=replace(cue, held=held)))
    yield from ways


def _may_lead(cue: Cue, action: Action) -> bool:
    """A device's own change can start a timer that turns it off, or be followed by its level."""
    if cue.device != action.device:
        return True
    return cue.state not in _ENDS and (action.state in _ENDS or action.level not in (None, "position"))


def _wait_for(action: Action, waits: Times) -> int | None:
    """How long an automation should wait, given how long people did. None if they make no habit."""
    if not len(waits):
        return None
    waits = np.sort(waits)
    ends = waits.searchsorted(waits + AFTER_CUE, "right")
    first = int((ends - np.arange(len(waits))).argmax())
    usual = waits[first : ends[first]]
    if usual[len(usual) // 2] <= REACTION:
        return None
    early = usual[int(_EARLY * len(usual))]
    if early < _PROMPT and action.state not in _ENDS:
        return 0
    unit = 5 if early < 120 else 30 if early < 600 else 60
    return int(early // unit * unit)
