"""A flapping relay's changes are nobody's actions, and a much used switch is not flapping."""

import random

import pytest

from edgerec.home.clock import DAY
from firmware_bridge.event import Event
from tests.support.punctual_people import HOUR, MIDNIGHT, taken_for_automations


def toggles(times, **fields):
    return [
        Event(time=MIDNIGHT + time, device="switch.pump", state=("on", "off")[i % 2], **fields)
        for i, time in enumerate(sorted(times))
    ]


def at_random(rng, start, seconds, count):
    return [start + rng.uniform(0, seconds) for _ in range(count)]


@pytest.mark.parametrize("step", [0.001, 1, 60])
@pytest.mark.parametrize(("gap", "most"), [(0.5, 24), (15, 30), (60, 100), (150, 100), (280, 100)])
def test_few_changes_of_a_flapping_relay_count(gap, most, step):
    count = min(6000, int(DAY / gap))
    times = [time // step * step for time in at_random(random.Random(1), 0, count * gap, count)]
    verdicts = taken_for_automations(toggles(times))
    assert len(verdicts) == count
    assert verdicts.count(False) <= most


def test_a_fault_that_comes_back_every_day_is_known_sooner():
    rng = random.Random(1)
    times = [time for day in range(10) for time in at_random(rng, day * DAY, HOUR, 240)]
    assert taken_for_automations(toggles(times)).count(False) <= 100


def test_a_switch_that_chatters_while_an_appliance_is_used_does_not_flap():
    rng = random.Random(1)
    times = [time for day in range(10) for time in at_random(rng, day * DAY + rng.random() * HOUR, 150, 40)]
    assert not any(taken_for_automations(toggles(times)))


def test_a_repaired_relay_is_a_persons_again():
    rng = random.Random(1)
    by_hand = [time for day in range(1, 11) for time in at_random(rng, day * DAY + 7 * HOUR, 15 * HOUR, 6)]
    verdicts = taken_for_automations(toggles(at_random(rng, 0, DAY, 5000) + by_hand))
    assert not any(verdicts[5000:])


def test_a_light_that_is_switched_a_hundred_times_a_day_stays_a_persons():
    rng = random.Random(1)
    times = [time for day in range(30) for time in at_random(rng, day * DAY + 7 * HOUR, 16 * HOUR, 100)]
    assert sum(taken_for_automations(toggles(times))) <= 0.01 * len(times)


def test_a_stated_person_is_believed_at_any_rate():
    times = at_random(random.Random(1), 0, HOUR, 240)
    assert not any(taken_for_automations(toggles(times, cause="person")))
