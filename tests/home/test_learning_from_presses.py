"""What is learnt from a press on the list, and what Undo takes back."""

from datetime import UTC

import numpy as np
import pytest

from edgerec.engine import Engine
from edgerec.evaluation.timeline import Timeline
from edgerec.home.action import Action
from edgerec.home.clock import DAY
from edgerec.simulation.simulate import MONDAY
from tests.support.helpers import at, daily, engine_after, history, home_after
from tests.support.pressing import live_through_the_list

DESK_ON = Action("light.desk", "state", "on")


def hit_rate_from(day, events, answer):
    """People use their switches for two weeks, and from then on give this answer."""
    hits = live_through_the_list(Engine(None, UTC), events, MONDAY + 14 * DAY, answer)
    return np.mean([hit for time, hit in hits if time >= MONDAY + day * DAY])


def test_two_months_of_presses_keep_the_accuracy():
    events = daily(74, "light.hall")
    assert hit_rate_from(60, events, "press") >= hit_rate_from(60, events, None) > 0.95


def test_a_habit_that_changes_after_two_months_of_presses_wins_within_two_weeks():
    events = daily(74, "light.hall") + daily(21, "light.desk", 74)
    assert hit_rate_from(88, events, "press") > 0.95 > hit_rate_from(88, events, "accept")


@pytest.mark.parametrize("another_acts", [False, True])
def test_an_undone_press_teaches_nothing(another_acts):
    start = 3 * DAY
    past = [at(0, "light.desk", "off", seed=True, area="Study"), *daily(3, "light.hall")]
    press = [DESK_ON.answered("press", MONDAY + start, "ann"), at(start + 1, "light.desk", "on")]
    between = [at(start + 5, "light.bath", "on", cause="person")] * another_acts
    undo = [DESK_ON.answered("undo", MONDAY + start + 9, "ann"), at(start + 10, "light.desk", "off")]
    later = [at(start + 100, "binary_sensor.front_door", "on")]
    never, undone, kept = (past + some + later for some in (between, press + between + undo, press + between))

    def learnt(events):
        home = home_after(events)
        return home.habits.lessons, home.window.count, len(Timeline(history(events)).targets)

    assert learnt(undone) == learnt(never)
    assert learnt(kept)[0] == learnt(never)[0] + 1
    engine = engine_after(undone)
    for viewer in ({}, {"person": "ann"}, {"area": "Study"}):
        entries = engine.recommend(engine.home.time, **viewer).recommendations
        assert entries and "light.desk" not in [entry.device for entry in entries]
    assert [scope.counters.lessons for scope in engine.home.viewers.all] == [0, 0]
