"""What routines and reminders would have done for a history: presses saved, and reminders a week."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from edgerec.evaluation.timeline import Timeline
from edgerec.home.change import LEAD
from edgerec.home.clock import DAY
from edgerec.home.patterns.learnt_routines import OFFERED_FOR
from edgerec.home.viewer import HOUSEHOLD
from edgerec.recommend.lists import Reminder, Routine
from edgerec.recommend.reminders import reminders_for
from edgerec.recommend.routines import routines_for

_CHECKED_EVERY = 300.0  # seconds between looks at the reminders, besides one before each action
_SAME_OFFER = 1800.0  # a routine that was on a list this lately is not counted again


class Shown(NamedTuple):
    """The routines and reminders of the household's list at one moment."""

    time: float
    routines: list[Routine]
    reminders: list[Reminder]


def shown_in(timeline: Timeline, start: float) -> Iterator[Shown]:
    """From `start` on: what a person saw just before each action, and what is there every five minutes."""
    events = timeline.history.events
    moments = [change.time - LEAD for change in timeline.people if change.time - LEAD >= start]
    for before, after in pairwise(events):
        # Of a long silence, only the first week can bring anything new.
        first, last = max(before.time, start), min(after.time, before.time + 7 * DAY)
        ticks = range(int(first // _CHECKED_EVERY) + 1, int(last // _CHECKED_EVERY) + 1)
        moments += [tick * _CHECKED_EVERY for tick in ticks]
    engine = timeline.engine()
    home, trust = engine.home, engine.trust
    for index in engine.walk(events, moments):
        now = moments[index]
        yield Shown(
            now, routines_for(home, now, trust, HOUSEHOLD), reminders_for(home, now, trust, HOUSEHOLD)
        )


def assistance(timeline: Timeline, start: float | None = None) -> dict[str, Any]:
    """The figures from `start` on. By default that is the first of the last 20% of the targets.

    A routine is followed if it is on the list just before one of its steps, and people take at least two,
    and more than half, of its steps within five minutes.
    It then saves a press for each step taken but one, and costs one for each step that was not wanted.
    """
    if start is None:
        start = timeline.targets[timeline.test_start].time - LEAD
    actions = [change for change in timeline.people if change.time > start]
    times = [change.time for change in actions]
    offered_at: dict[str, float] = {}
    pressed: set[int] = set()  # the actions that a followed routine has performed
    followed_until: dict[str, float] = {}
    offers = followed = saved = reminders = 0
    standing: set[str] = set()
    for now, routines, due in shown_in(timeline, start):
        ids = {reminder.id for reminder in due}
        reminders, standing = reminders + len(ids - standing), ids
        soon = range(bisect_right(times, now), bisect_right(times, now + OFFERED_FOR)) if routines else ()
        for routine in routines:
            offers += now - offered_at.get(routine.id, -_SAME_OFFER) >= _SAME_OFFER
            offered_at[routine.id] = now
            coming = {actions[i].state.action.id: i for i in reversed(soon) if i not in pressed}
            taken = [coming[step.id] for step in routine.steps if step.id in coming]
            unwanted = len(routine.steps) - len(taken)
            begins = len(taken) >= 2 and times[min(taken)] - now < 2 * LEAD
            if begins and len(taken) > unwanted and now > followed_until.get(routine.id, 0):
                followed, saved = followed + 1, saved + len(taken) - 1 - unwanted
                followed_until[routine.id] = now + _SAME_OFFER
                pressed.update(taken)
    weeks = max(timeline.history.events[-1].time - start, DAY) / (7 * DAY)
    return {
        "routines": {"actions": len(actions), "offers": offers, "followed": followed, "presses_saved": saved},
        "reminders": {"count": reminders, "per_week": round(reminders / weeks, 2)},
    }


def assistance_text(figures: dict[str, Any]) -> str:
    routines, reminders = figures["routines"], figures["reminders"]
    share = routines["presses_saved"] / max(routines["actions"], 1)
    return (
        f"Routines: {routines['offers']} offered and {routines['followed']} followed, which would have saved "
        f"{routines['presses_saved']} of {routines['actions']} presses ({share:.0%})\n"
        f"Reminders: {reminders['count']}, or {reminders['per_week']:.1f} a week"
    )
