"""People who keep regular hours are not taken for automations."""

import random
from pathlib import Path

import pytest

from firmware_bridge.event import Event
from tests.support.helpers import ok
from tests.support.punctual_people import (
    HABITS,
    MIDNIGHT,
    SPREADS,
    TIME_STEPS,
    bedside_lamp,
    history,
    lamp_left_on_for_a_steady_time,
    taken_for_automations,
)

INPUTS = Path(__file__).parent / "inputs"


@pytest.mark.parametrize(
    ("name", "zone", "actions"), [("bedtime.csv", "UTC", 121), ("routine.csv", "Europe/Berlin", 532)]
)
def test_a_home_without_automations_has_none(name, zone, actions):
    assert f"{actions} actions by people, 0 by automations" in ok(
        "inspect", INPUTS / name, "--timezone", zone
    )


@pytest.mark.parametrize("step", TIME_STEPS)
@pytest.mark.parametrize("habit", HABITS)
def test_somebody_who_varies_by_five_minutes_stays_a_person(habit, step):
    for spread in SPREADS:
        verdicts = taken_for_automations(history(habit, spread, step, days=60, seed=0))
        assert sum(verdicts) <= 0.02 * len(verdicts), spread


@pytest.mark.parametrize("habit", HABITS)
def test_a_device_logged_in_whole_minutes_among_finer_ones_stays_a_persons(habit):
    rng = random.Random(0)
    events = history(habit, "within 5 minutes", 60, days=60, seed=0)
    for i in range(3000):
        events.append(
            Event(MIDNIGHT + (i + rng.random()) * 1728, "binary_sensor.printer", ("on", "off")[i % 2])
        )
    verdicts = taken_for_automations(sorted(events, key=lambda event: event.time))
    assert sum(verdicts) <= 0.02 * len(verdicts)


@pytest.mark.parametrize("step", TIME_STEPS)
@pytest.mark.parametrize("habit", [bedside_lamp, lamp_left_on_for_a_steady_time])
def test_years_of_a_habit_do_not_add_up_to_an_automation(habit, step):
    verdicts = taken_for_automations(history(habit, "within 5 minutes", step, days=3 * 365, seed=0))
    assert sum(verdicts) <= 0.005 * len(verdicts)
