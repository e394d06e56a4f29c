import random
from datetime import UTC, datetime
from itertools import pairwise
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgerec.home import home as home_module
from edgerec.home.action import Action
from edgerec.home.clock import LocalClock
from edgerec.home.devices import inventory
from edgerec.home.devices.bands import Bands
from edgerec.home.habits import outcomes
from edgerec.home.habits.features import candidates
from edgerec.home.home import Home
from edgerec.home.tracker import HomeTracker
from edgerec.recommend.reasons import reasons
from edgerec.simulation.simulate import MONDAY
from tests.support.helpers import at, daily, home_after


def roles(*events, **options):
    tracker = HomeTracker(UTC, **options)
    return [change and change.role for change in map(tracker.step, events)]


def possible(home):
    return {home.actions.states[column].action.name for column in home.actions.possible.nonzero()[0]}


def test_kinds_and_causes():
    events = (
        at(0, "light.a", "on"),
        at(10, "sensor.b", "x"),
        at(20, "event.c", "single"),
        at(21, "event.c", "single"),
        at(30, "light.a", "off", cause="automation"),
        at(40, "door", "on", kind="sensor"),
        at(50, "door", "off"),
    )
    assert roles(*events) == ["person", "context", "context", "context", "automation", "context", "context"]
    assert roles(*events, all_changes=True)[4] == "person"


def test_going_offline_and_back_is_no_action_and_nothing_is_offered_meanwhile():
    events = [
        at(0, "light.a", "off"),
        at(10, "light.a", "on"),
        at(20, "light.a", "unavailable"),
        at(30, "light.a", "on"),
    ]
    assert roles(*events)[2:] == ["status", "status"]
    assert possible(home_after(events[:3])) == set()
    assert possible(home_after(events)) == {("light.a", "off")}


def test_late_and_retained_reports_do_not_undo_a_state():
    assert roles(at(10, "a", "on"), at(5, "a", "off"), at(20, "a", "off", seed=True)) == [
        "person",
        None,
        None,
    ]
    assert roles(at(10, "a", "on", seed=True)) == ["status"]


def test_a_scene_is_always_possible():
    home = home_after(
        [at(0, "scene.film", "2026-01-05T00:00:00Z"), at(60, "scene.film", "2026-01-05T00:01:00Z")]
    )
    assert home.window.count == 2
    assert possible(home) == {("scene.film", "on")}


def test_a_slider_drag_is_one_action_with_its_last_value():
    drag = [at(i * 0.8, "light.a", str(level)) for i, level in enumerate((10, 20, 30, 40, 50))]
    home = home_after([*drag, at(60, "light.a", "off")])
    assert [entry.state.name for entry in home.window.entries] == ["50", "off"]
    assert possible(home) == {("light.a", "50")}
    assert reasons(home, MONDAY + 61, [Action("light.a", "state", "50")])[0].startswith("1 of 1 time ")
    assert home_after(drag, all_changes=True).window.count == 5


def test_what_only_automations_do_is_not_offered():
    home = home_after(
        [at(0, "a", "on", cause="automation"), at(9, "a", "off"), at(20, "b", "on", cause="automation")]
    )
    assert possible(home) == set()


def test_habits_are_counted_against_what_a_person_could_have_seen():
    events = []
    for start in range(0, 5000, 1000):
        events += [at(start, "sensor.early", "on"), at(start + 1, "sensor.early", "off")]
        events += [
            at(start + 9, "sensor.late", "on"),
            at(start + 10, "a", "on", cause="person"),
            at(start + 11, "sensor.late", "off"),
        ]
        events += [at(start + 500, "a", "off"), at(start + 600, "b", "on"), at(start + 700, "b", "off")]
    home = home_after(events)

    def hits_after(sensor):
        (codes,) = home.habits.table.outcomes.of([(1, home.devices.by_key[sensor].states["on"].token)])
        return outcomes.HITS[codes[home.column(Action("a", "state", "on"))]]

    assert (hits_after("sensor.early"), hits_after("sensor.late")) == (5, 0)


def test_a_reason_quotes_exact_counts():
    events = daily(7, "light.hall") + daily(2, "light.desk", 7) + daily(1, "light.hall", 9)[:4]
    home = home_after(events)
    # Since it was first used, "hall on" was possible at 9 arrivals, and at 2 of them "desk on" was chosen.
    reason = reasons(home, events[-1].time, [Action("light.hall", "state", "on")])[0]
    assert reason == "7 of 9 times after Kettle turned off"
    # With motion after each arrival, the door has the same counts, and it is the later of the two.
    events += [
        at(e.time - MONDAY + 30, "sensor.motion", e.state)
        for e in events[4:-4]
        if e.device in ("light.hall", "light.desk")
    ]
    home = home_after(sorted(events, key=lambda event: event.time))
    assert reasons(home, home.time, [Action("light.hall", "state", "on")]) == [
        "7 of 9 times after Front door opened"
    ]


@given(st.lists(st.booleans(), max_size=40))
def test_outcome_codes_hold_the_last_twelve(results):
    recorded = outcomes.Outcomes(2)
    for hit in results:
        recorded.record(["context"], np.ones(2, bool), int(hit))
    code = recorded.of(["context"])[0, 1]
    assert (outcomes.HITS[code], outcomes.CHANCES[code]) == (sum(results[-12:]), len(results[-12:]))


@pytest.mark.parametrize("zone", ["Europe/Berlin", "Australia/Lord_Howe", "Asia/Kathmandu"])
def test_local_time_follows_daylight_saving(zone):
    clock = LocalClock(ZoneInfo(zone))
    for time in np.arange(MONDAY, MONDAY + 365 * 86400, 1777.0).tolist():
        local = datetime.fromtimestamp(time, clock.zone)
        assert clock.weekday_and_minute(time) == (local.weekday(), local.hour * 60 + local.minute)


def test_bands_are_few_and_stable():
    rng, bands = random.Random(0), Bands()
    times = range(0, 6 * 86400, 60)
    names = [
        bands.read(21 + 3 * np.sin(time / 86400 * 2 * np.pi) + rng.gauss(0, 0.1), time) for time in times
    ][-4320:]
    assert set(names) == {"low", "medium", "high"}
    assert sum(a != b for a, b in pairwise(names)) <= 3 * 4 + 1


def test_a_sensor_that_writes_0_and_1_keeps_its_states():
    home = home_after(at(i * 10, "sensor.door", str(i % 2)) for i in range(50))
    assert set(home.devices.by_key["sensor.door"].states) == {"0", "1"}


def test_tables_stay_bounded_and_keep_what_matters(monkeypatch):
    monkeypatch.setattr(home_module, "MAX_CELLS", 80_000)
    monkeypatch.setattr(home_module, "MAX_ACTIONS", 80)
    rng, home = random.Random(0), Home(UTC)
    for i in range(1500):
        home.step(at(i * 100, "meter", f"x{rng.random():.6f}"))
        home.step(at(i * 100 + 20, f"light.{rng.randrange(300)}", "on" if rng.random() < 0.5 else "off"))
        home.step(at(i * 100 + 40, "light.steady", "on", cause="person"))
        home.step(at(i * 100 + 60, "light.steady", "off", cause="person"))
    assert home.habits.table.cells[0].size <= 80_000
    assert len(home.actions.states) == 80
    assert len(home.devices.by_key["meter"].states) == inventory.MAX_STATES
    home.step(at(150_000, "light.steady", "on", cause="person"))
    assert reasons(home, MONDAY + 150_000, [Action("light.steady", "state", "off")])[0].startswith(
        "12 of 12 times"
    )


@given(st.lists(st.floats(0, 1), max_size=30))
def test_how_often_time_is_advanced_makes_no_difference(pauses):
    events = daily(3, "light.hall")
    plain, paused = home_after(events), Home(UTC)
    for i, event in enumerate(events):
        if 0 < i < len(pauses):
            paused.advance(events[i - 1].time + pauses[i] * (event.time - events[i - 1].time))
        paused.step(event)
    now = events[-1].time + 100
    for home in (plain, paused):
        home.advance(now)
    assert np.array_equal(
        candidates(plain.household, now).features, candidates(paused.household, now).features
    )
    assert np.array_equal(plain.activity.features(now), paused.activity.features(now))
