import random
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from msgspec.structs import replace

from edgerec.home.action import Action
from edgerec.home.clock import DAY
from edgerec.importers.history import load_history
from edgerec.simulation.simulate import MONDAY
from firmware_bridge.device_record import DeviceRecord
from tests.support.automation_runner import run_automation, steps_of
from tests.support.habit_cases import (
    HOUR,
    analysed,
    arrivals,
    in_order,
    mornings,
    overridden_nights,
    sentences,
)
from tests.support.habit_homes import CONDITIONAL, PLAIN, HabitHome
from tests.support.helpers import at

BERLIN = ZoneInfo("Europe/Berlin")


def recorded(name):
    return load_history(Path(__file__).parent / "histories" / f"{name}.csv", BERLIN).events


def test_a_habit_gets_the_hours_that_make_it_right():
    [offer] = analysed(arrivals()).offers()
    assert offer.sentence.startswith("Turn on Hall when Front door opens, between 16:")
    assert (offer.runs, offer.wanted, offer.unwanted_per_week) == (14, 14, 0)
    assert offer.tested_to - offer.tested_from == 14 * DAY


@pytest.mark.parametrize("seed", [0, 1])
def test_planted_habits_are_found_and_an_interpreter_agrees_with_each_back_test(seed):
    kinds = (*PLAIN, *CONDITIONAL)[seed::2]
    home = HabitHome(seed, 70, kinds, lamps=3, stated=True)
    offers = analysed(home.events).offers()
    offered = {step for offer in offers for step in steps_of(offer.config)}
    assert sum((habit.device, habit.state) in offered for habit in home.habits) >= len(kinds) - 1
    assert all("planted" in device for device, _ in offered)
    for offer in offers:
        runs = run_automation(offer.config, home.events, offer.tested_from, offer.tested_to)
        assert (sum(run.changes for run in runs), sum(run.wanted for run in runs)) == (
            offer.runs,
            offer.wanted,
        )
        assert offer.wanted >= 0.8 * offer.runs and offer.unwanted_per_week <= 1


@pytest.mark.parametrize(("seed", "days"), [(0, 14), (1, 28), (2, 56)])
def test_a_home_without_habits_gets_no_offer(seed, days):
    assert sentences(HabitHome(seed, days, stated=True).events) == []


def test_a_habit_keeps_to_its_hours_even_if_no_run_at_others_was_unwanted():
    """The blind is still open when the kitchen light goes on in the evening, so that run does nothing."""
    rng, events = random.Random(0), []
    for day in range(28):
        morning, evening = (day * DAY + rng.uniform(*hours) * HOUR for hours in ((6, 9), (17, 19)))
        events += [at(time, "light.kitchen", "on") for time in (morning, evening)]
        events += [at(time + rng.uniform(1, 3) * HOUR, "light.kitchen", "off") for time in (morning, evening)]
        events.append(at(morning + rng.uniform(10, 60), "cover.blind", "open"))
        events.append(at(day * DAY + rng.uniform(19.5, 24) * HOUR, "cover.blind", "closed"))
    [offer] = analysed(events).offers()
    [hours] = offer.config["conditions"]
    assert "05:00:00" <= hours["after"] <= "06:00:00" and "09:00:00" <= hours["before"] <= "10:00:00"


def test_opposite_habits_on_one_trigger_are_not_both_offered():
    analysis = analysed(recorded("routine"), BERLIN)
    [door] = [offer for offer in analysis.offers() if offer.config["triggers"][0]["trigger"] == "state"]
    assert steps_of(door.config) == [("light.hall", "on")] and door.sentence.endswith("if Hall is off")
    assert any("would undo" in habit.why_not_offered for habit in analysis.described())
    told = " ".join(one.sentence for one in (*analysis.offers(), *analysis.described()))
    assert "Kitchen light" in told and "Kitchen fan" in told and "Unlock" not in told


def test_a_habit_about_midnight_runs_on_the_right_nights():
    events = recorded("midnight")
    [offer] = analysed(events, BERLIN).offers()
    runs = run_automation(offer.config, events, events[0].time, events[-1].time, BERLIN)
    assert {datetime.fromtimestamp(run.time - 6 * HOUR, BERLIN).weekday() for run in runs} == set(range(5))


def test_a_habit_in_the_small_hours_is_worded_by_its_nights():
    rng, events = random.Random(0), []
    for day in range(42):
        off = 24.6 + rng.gauss(0, 0.1) if day % 7 < 5 else rng.uniform(26, 30)
        events += [
            at(day * DAY + hour * HOUR, "light.bed", s)
            for hour, s in ((rng.uniform(18, 23), "on"), (off, "off"))
        ]
    [offer] = analysed(events).offers()
    assert offer.config["conditions"][0]["weekday"] == ["tue", "wed", "thu", "fri", "sat"]
    assert offer.sentence.endswith("on Monday to Friday nights")


def test_a_habit_with_a_wait_gets_a_delay():
    [offer] = analysed(recorded("delay"), BERLIN).offers()
    assert "00:01:00" <= offer.config["actions"][0]["delay"] <= "00:01:55"


def test_a_timed_habit_follows_the_clock_into_summer_time():
    start = datetime(2026, 3, 9, tzinfo=BERLIN)
    local = [replace(e, time=e.time - mornings("light.a")[0].time + 7 * HOUR) for e in mornings("light.a")]
    shift = lambda time: time + start.timestamp() - HOUR * (time > 20 * DAY + 2 * HOUR)  # noqa: E731
    [offer] = analysed([replace(event, time=shift(event.time)) for event in local], BERLIN).offers()
    assert offer.wanted == offer.runs and offer.runs + offer.needless == 14


def test_a_routine_is_one_automation_with_its_details():
    rng, events = random.Random(0), arrivals()
    for event in [event for event in events if (event.device, event.state) == ("light.hall", "on")]:
        time = event.time + rng.uniform(10, 50)
        sofa = replace(
            event, device="light.sofa", time=time, details={"brightness": 40, "color_temp_kelvin": 2700}
        )
        events += [sofa, replace(event, device="light.sofa", state="off", time=time + rng.uniform(600, 9000))]
    [offer] = analysed(events).offers()
    assert offer.sentence.startswith("Turn on Hall and turn on Sofa (40%, warm white), when Front door opens")
    assert offer.config["actions"][1]["data"] == {"brightness_pct": 40, "color_temp_kelvin": 2700}


@pytest.mark.parametrize("all_changes", [False, True])
@pytest.mark.parametrize("wait", [(0.1, 1.9), (30, 30.2)])
def test_what_already_happens_by_itself_is_not_offered(wait, all_changes):
    assert sentences(arrivals(wait=wait), all_changes=all_changes) == []


def test_a_lamp_that_blinks_each_night_is_not_offered():
    rng, events = random.Random(0), []
    for day in range(42):
        time = day * DAY + 600 + rng.gauss(0, 200)
        events += [at(time, "light.a", "on"), at(time + rng.uniform(100, 260), "light.a", "off")]
    assert sentences(events, all_changes=True) == []


def test_changes_that_a_log_catches_up_on_are_not_cue_and_action():
    def after_gaps(spacing):
        rng, events = random.Random(0), []
        for number in range(84):
            time = (number + rng.uniform(0, 0.7)) * DAY / 3
            for device in (
                "binary_sensor.a",
                "binary_sensor.b",
                "binary_sensor.c",
                "binary_sensor.d",
                "light.e",
            ):
                time += rng.uniform(*spacing)
                events.append(at(time, device, ("on", "off")[number % 2], cause="person"))
        return events

    assert sentences(after_gaps((2.5, 4.5))) == []
    assert sentences(after_gaps((10, 40))) != []


def test_undoing_an_automation_is_no_habit_to_automate():
    assert sentences(overridden_nights(84)) == []
    assert sentences(recorded("overridden"), zone=BERLIN) == []


def test_offers_that_would_set_each_other_off_are_not_both_made():
    rng, events = random.Random(0), []
    for number in range(84):
        time = (number + rng.uniform(0, 0.5)) * DAY / 3
        for state, pair in (("on", "ab"), ("off", "ba")):
            for lamp in pair:
                events.append(at(time := time + rng.uniform(5, 40), f"light.{lamp}", state, cause="person"))
            time += rng.uniform(900, 9000)
    analysis = analysed(events)
    assert len(analysis.offers()) == 1
    assert any("set each other off" in habit.why_not_offered for habit in analysis.described())


def test_a_habit_that_was_given_up_is_only_described_and_a_new_one_is_offered():
    old = mornings("light.old", days=70) + mornings("light.clock", days=84, hour=12, cause="automation")
    new = [event for event in mornings("light.new", days=84, hour=18) if event.time > old[0].time + 57 * DAY]
    analysis = analysed(old + new)
    assert [steps_of(offer.config) for offer in analysis.offers()] == [[("light.new", "on")]]
    assert analysis.described()[0].sentence.startswith("Turn on Old at 0")


def test_a_short_history_describes_a_habit_but_offers_none():
    analysis = analysed(mornings("light.bed", days=6))
    [habit] = analysis.described()
    assert not analysis.offers() and not habit.tested and "14 days" in habit.why_not_offered


def test_an_id_stays_as_the_history_grows():
    ids = [
        [o.id for o in analysed(arrivals(days) + mornings("light.bed", days=days)).offers()]
        for days in (28, 40)
    ]
    assert len(ids[0]) == 2 and sorted(ids[0]) == sorted(ids[1])


@pytest.mark.parametrize("all_changes", [False, True])
@pytest.mark.parametrize(
    ("device", "states"),
    [
        ("lock.front", ("unlocked", "locked")),
        ("cover.garage", ("open", "closed")),
        ("switch.relay", ("on", "off")),
    ],
)
def test_only_an_owner_gets_an_automation_for_what_is_not_free(device, states, all_changes):
    events = mornings(device, states)
    assert sentences(events, all_changes=all_changes) == []
    assert len(sentences(events, allow=[device], all_changes=all_changes)) == 1


def test_a_step_that_is_not_free_stays_out_of_a_routine():
    events = mornings("light.bed")
    events += [
        replace(event, device="switch.heater", time=event.time + 10 + i % 17)
        for i, event in enumerate(events)
    ]
    offers = analysed(events).offers()
    assert offers and "heater" not in str([offer.config for offer in offers])


@pytest.mark.parametrize("all_changes", [False, True])
def test_what_is_hidden_or_answered_with_never_is_not_offered(all_changes):
    events = mornings("light.bed")
    start = in_order(events).events[0].time
    hidden = at(0, "light.bed", "", about=DeviceRecord(hidden=True))
    never = Action("light.bed", "state", "on").answered("never", start + DAY)
    assert len(sentences(events, all_changes=all_changes)) == 1
    for extra, patterns in (([hidden], []), ([never], []), ([], ["light.*"])):
        analysis = analysed(events + extra, never=patterns, all_changes=all_changes)
        assert analysis.offers() == analysis.described() == []


def test_a_run_that_a_guessed_automation_answered_speaks_neither_way():
    """For a week the lamp is wired to the door. Before and after, people switch it."""
    wired = [event for event in arrivals(42, wait=(0.2, 0.25)) if 31 <= (event.time - MONDAY) // DAY < 38]
    events = [event for event in arrivals(42) if not 31 <= (event.time - MONDAY) // DAY < 38] + wired
    analysis = analysed(events)
    [offer] = analysis.offers()
    assert offer.needless == analysis.automated_actions()[0].runs > 0 and offer.wanted == offer.runs


def test_a_lamp_that_goes_on_at_any_time_of_the_evening_has_no_timed_habit():
    """A run late in its hours is always needless or wanted."""
    rng, events = random.Random(0), []
    for lamp in range(8):
        for day in range(84):
            time = day * DAY + rng.uniform(18, 21) * HOUR
            events += [
                at(time, f"light.l{lamp}", "on"),
                at(time + rng.uniform(1, 5) * HOUR, f"light.l{lamp}", "off"),
            ]
    assert sentences(events) == []
