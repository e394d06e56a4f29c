from collections import Counter
from dataclasses import replace

import pytest

from edgerec.simulation.simulate import FAMILY, MONDAY, simulate, simulate_home
from firmware_bridge.domains import domain_of


def test_a_seed_gives_one_history_in_time_order():
    events = simulate(3, 4)
    assert events == simulate(3, 4) != simulate(4, 4)
    assert [event.time for event in events] == sorted(event.time for event in events)


def test_homes_vary():
    homes = [simulate(seed, 3) for seed in range(40)]
    domains = {domain_of(event.device) for events in homes for event in events}
    assert domains >= {"light", "cover", "climate", "media_player", "scene", "event", "person", "sensor"}
    assert {any(event.kind == "sensor" for event in events) for events in homes} == {True, False}
    assert {any(event.cause == "automation" for event in events) for events in homes} == {True, False}
    assert any(e.device.startswith("light") and e.state.isdigit() for events in homes for e in events)
    assert {any(event.user for event in events) for events in homes} == {True, False}
    assert {any(event.area for event in events) for events in homes} == {True, False}


@pytest.mark.parametrize("seed", range(3))
def test_the_family_lives_an_ordinary_life(seed):
    home = simulate_home(seed, 7, FAMILY)
    actions = [event for event in home.events if event.cause == "person"]
    assert 40 < len(actions) / 7 < 110
    assert max(Counter(event.device for event in actions).values()) / 7 < 25
    assert {event.user for event in actions} == {None, "resident_1", "resident_2"}
    assert all(event.area for event in actions)
    assert {key for event in actions for key in event.details or ()} >= {"brightness", "rgb_color", "source"}
    assert all(event.property for event in actions if event.state.isdigit())
    records = {event.device: event.about for event in home.records}
    assert records.keys() == {event.device for event in home.events}
    assert records["cover.kitchen_blind"].category == "blind"
    assert records["media_player.living_room_tv"].label == "Living room TV"
    assert records["person.resident_1"].user == "resident_1"


def test_a_lapse_is_a_step_that_was_possible_and_that_nobody_took():
    home = simulate_home(1, 30, FAMILY)
    assert len(home.lapses) > 10
    for lapse in home.lapses:
        reports = [event for event in home.events if event.device == lapse.device]
        assert [e.state for e in reports if e.time < lapse.time][-1:] != [lapse.state]
        assert lapse.state not in [e.state for e in reports if 0 <= e.time - lapse.time < 3600]
    assert not simulate_home(1, 30, replace(FAMILY, forgetful=0)).lapses


def test_nobody_acts_in_the_middle_of_a_holiday():
    homes = [simulate_home(seed, 40, FAMILY) for seed in range(6)]
    away = [(home, day) for home in homes for day in home.holidays if day - 1 in home.holidays]
    assert away
    for home, day in away:
        assert not [e for e in home.events if e.cause == "person" and (e.time - MONDAY) // 86_400 == day]
