"""What routines and reminders would have done for a history: presses saved, and reminders a week."""

import heapq
from array import array
from bisect import bisect_right
from collections.abc import Iterator
from typing import Any, NamedTuple

from edgerec.engine import Engine
from edgerec.evaluation.timeline import Timeline
from edgerec.home.action import Action
from edgerec.home.change import LEAD
from edgerec.home.clock import DAY
from edgerec.home.patterns.learnt_routines import OFFERED_FOR
from edgerec.home.viewer import HOUSEHOLD
from edgerec.recommend.lists import Reminder, Routine
from edgerec.recommend.reminders import reminders_for
from edgerec.recommend.routines import routines_for

_CHECKED_EVERY = 300.0  # seconds between looks at the reminders, besides one before each action
_LONGEST_SILENCE = 7 * DAY  # of a longer one, the rest can bring nothing new
_SAME_OFFER = 1800.0  # a routine that was on a list this lately is not counted again


class Shown(NamedTuple):
    """The routines and reminders of the household's list at one moment."""

    time: float
    routines: list[Routine]
    reminders: list[Reminder]


def shown_in(timeline: Timeline, start: float) -> Iterator[Shown]:
    """From `start` on: what a person saw just before each action, and what is there every five minutes."""
    engine, stops = timeline.engine(), ((now, None) for now in _moments(timeline, start))
    return (_shown(engine, now) for now, _ in engine.stop_at(timeline.history.events, stops))


def assistance(timeline: Timeline, start: float) -> dict[str, Any]:
    """The figures from `start` on, from a replay of their own."""
    tally = Assistance(timeline, start)
    for shown in shown_in(timeline, start):
        tally.count(shown)
    return tally.figures()


class Assistance:
    """Counts what routines and reminders do from `start` on. In a replay, call `look` at each of `moments`.

    A routine is followed if it is on the list just before one of its steps, and people take at least two,
    and more than half, of its steps within five minutes.
    It then saves a press for each step taken but one, and costs one for each step that was not wanted.
    """

    def __init__(self, timeline: Timeline, start: float) -> None:
        self._timeline, self._start = timeline, start
        self._times, self._actions = array("d"), list[Action]()
        for change in timeline.people:
            if change.time > start:
                self._times.append(change.time)
                self._actions.append(change.state.action)
        self._offered_at: dict[str, float] = {}
        self._pressed: set[int] = set()  # the actions that a followed routine has performed
        self._followed_until: dict[str, float] = {}
        self._standing: set[str] = set()  # reminders
        self._offers = self._followed = self._saved = self._reminders = 0

    def moments(self) -> Iterator[float]:
        return _moments(self._timeline, self._start)

    def look(self, engine: Engine, now: float) -> None:
        self.count(_shown(engine, now))

    def count(self, shown: Shown) -> None:
        ids = {reminder.id for reminder in shown.reminders}
        self._reminders, self._standing = self._reminders + len(ids - self._standing), ids
        for routine in shown.routines:
            self._count_routine(routine, shown.time)

    def figures(self) -> dict[str, Any]:
        weeks = max(self._timeline.last_time - self._start, DAY) / (7 * DAY)
        routines = {"offers": self._offers, "followed": self._followed, "presses_saved": self._saved}
        return {
            "routines": {"actions": len(self._actions), **routines},
            "reminders": {"count": self._reminders, "per_week": round(self._reminders / weeks, 2)},
        }

    def _count_routine(self, routine: Routine, now: float) -> None:
        times = self._times
        self._offers += now - self._offered_at.get(routine.id, -_SAME_OFFER) >= _SAME_OFFER
        self._offered_at[routine.id] = now
        soon = range(bisect_right(times, now), bisect_right(times, now + OFFERED_FOR))
        coming = {self._actions[i].id: i for i in reversed(soon) if i not in self._pressed}
        taken = [coming[step.id] for step in routine.steps if step.id in coming]
        unwanted = len(routine.steps) - len(taken)
        begins = len(taken) >= 2 and times[min(taken)] - now < 2 * LEAD
        if begins and len(taken) > unwanted and now > self._followed_until.get(routine.id, 0):
            self._followed += 1
            self._saved += len(taken) - 1 - unwanted
            self._followed_until[routine.id] = now + _SAME_OFFER
            self._pressed.update(taken)


def _shown(engine: Engine, now: float) -> Shown:
    asked = engine.home, now, engine.trust, HOUSEHOLD
    return Shown(now, routines_for(*asked), reminders_for(*asked))


def _moments(timeline: Timeline, start: float) -> Iterator[float]:
    before_actions = (change.time - LEAD for change in timeline.people if change.time - LEAD >= start)
    return iter(heapq.merge(before_actions, _ticks(timeline, max(start, timeline.first_time))))


def _ticks(timeline: Timeline, start: float) -> Iterator[float]:
    pauses = zip(timeline.still_from, timeline.still_until, strict=True)
    silences = [(began + _LONGEST_SILENCE, end) for began, end in pauses if end - began > _LONGEST_SILENCE]
    for stop, resume in (*silences, (timeline.last_time, 0.0)):
        for tick in range(int(start // _CHECKED_EVERY) + 1, int(stop // _CHECKED_EVERY) + 1):
            yield tick * _CHECKED_EVERY
        start = max(start, resume)


def assistance_text(figures: dict[str, Any]) -> str:
    routines, reminders = figures["routines"], figures["reminders"]
    share = routines["presses_saved"] / max(routines["actions"], 1)
    return (
        f"Routines: {routines['offers']} offered and {routines['followed']} followed, which would have saved "
        f"{routines['presses_saved']} of {routines['actions']} presses ({share:.0%})\n"
        f"Reminders: {reminders['count']}, or {reminders['per_week']:.1f} a week"
    )
