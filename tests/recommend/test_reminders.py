import random
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from msgspec.structs import replace

from edgerec.engine import Engine
from edgerec.home.action import Action
from edgerec.home.answers import entry_answered
from edgerec.home.clock import DAY
from edgerec.home.viewer import HOUSEHOLD
from edgerec.recommend.reminders import reminders_for
from edgerec.simulation.simulate import MONDAY
from firmware_bridge.event import Event
from tests.support.helpers import at, engine_after
from tests.support.regular_home import HOMECOMING, HOUR, regular_day, regular_days

LOCK = ("lock.front", "locked")


def due(engine, day, hour, **viewer):
    listed = engine.recommend(MONDAY + day * DAY + hour * HOUR, **viewer)
    return [(reminder.device, reminder.state) for reminder in listed.reminders]


def ever_due(events, start, end, **options):
    """Each action that was reminded between two times, with the first time."""
    engine, first = Engine(None, "UTC", **options), {}
    moments = [start + 60 * minute for minute in range(0, int(end - start) // 60, 2)]
    for index in engine.walk(sorted(events, key=lambda event: event.time), moments):
        for reminder in reminders_for(engine.home, moments[index], engine.trust, HOUSEHOLD):
            first.setdefault((reminder.device, reminder.state), moments[index])
    return first


def unlocked_night(days=16, **options):
    return engine_after([*regular_days(days, **options), *regular_day(days, without=[LOCK], **options)])


@pytest.mark.parametrize("tracked", [False, True])
@pytest.mark.parametrize("step", [LOCK, ("light.sofa", "off"), *(step[:2] for step in HOMECOMING[:3])])
def test_a_left_out_step_is_reminded_within_45_minutes(step, tracked):
    (time,) = [event.time for event in regular_day(16) if (event.device, event.state) == step]
    events = [*regular_days(16, tracked=tracked), *regular_day(16, without=[step], tracked=tracked)]
    found = ever_due(events, MONDAY + 16 * DAY, time + 45 * 60)
    assert list(found) == [step] and found[step] > time


def test_a_step_is_reminded_by_its_company_when_bedtime_varies_widely():
    for day in (22, 23, 24):
        events = [*regular_days(day, minutes=35), *regular_day(day, without=[LOCK], minutes=35)]
        assert LOCK in ever_due(events, events[-1].time, events[-1].time + 30 * 60)


def test_reminders_that_were_heeded_do_not_make_the_habit_look_unsteady():
    events = []
    for day in range(35):
        events += regular_day(day, without=[LOCK] if day % 8 == 2 else [], minutes=35)
        if day % 8 == 2 and day < 34:
            events.append(Event(events[-1].time + 25 * 60, *LOCK, cause="person"))
    assert LOCK in ever_due(events, events[-1].time, events[-1].time + 30 * 60)


def test_an_unfailing_step_counts_though_its_lamp_is_also_used_at_other_times():
    rng, step = random.Random(0), ("light.sofa", "off")
    events = [*regular_days(21), *regular_day(21, without=[step])]
    for day in range(21):
        for device in ("light.sofa", "light.hall", "light.counter"):
            time = day * DAY + rng.uniform(9, 17) * HOUR
            events += [at(time, device, "on", cause="person"), at(time + 900, device, "off", cause="person")]
    assert list(ever_due(events, MONDAY + 21 * DAY, MONDAY + 21 * DAY + 23.5 * HOUR)) == [step]


def test_a_timer_at_about_the_same_time_does_not_delay_a_reminder():
    events = []
    for day in range(21):
        night = day * DAY + 22.5 * HOUR
        events += [at(night - 14 * HOUR, "lock.front", "unlocked", cause="person")]
        events += [at(night, "fan.attic", "on", cause="automation"), at(night + HOUR, "fan.attic", "off")]
        events += [at(night + (day * 7 % 17 - 7) * 60, *LOCK, cause="person")] * (day < 20)
    night = MONDAY + 20 * DAY + 22.5 * HOUR
    engine = engine_after(sorted(events, key=lambda event: event.time)[:-1])
    (reminder,) = engine.recommend(night + 34 * 60).reminders
    assert reminder.reason.startswith("Usually done by")


def test_a_lone_habit_is_reminded_by_the_clock_after_a_change_to_summer_time():
    zone, rng, events = ZoneInfo("Europe/Berlin"), random.Random(0), []
    for day in range(5, 31):
        for hour, state in ((8, "unlocked"), (22, "locked")):
            time = datetime(2026, 3, day, hour, tzinfo=zone).timestamp() + rng.gauss(0, 400)
            events.append(Event(time, "lock.front", state, cause="person"))
    engine = Engine(None, zone)
    for event in events[:-1]:
        engine.observe(event)
    assert engine.recommend(datetime(2026, 3, 30, 22, 5)).reminders == []
    (reminder,) = engine.recommend(datetime(2026, 3, 30, 22, 40)).reminders
    assert (reminder.label, reminder.button, reminder.confirm) == ("Lock Front", True, False)
    assert reminder.reason.startswith("Usually done by 22:")


@pytest.mark.parametrize("all_changes", [False, True])
def test_kept_habits_bring_no_reminder(all_changes):
    assert ever_due(regular_days(30), MONDAY, MONDAY + 30 * DAY, all_changes=all_changes) == {}


def test_it_stays_through_the_night_until_it_is_done():
    engine = unlocked_night()
    assert due(engine, 16, 23.5) == due(engine, 17, 3) == due(engine, 17, 6) == [LOCK]
    engine.observe(at(17 * DAY + 6 * HOUR, *LOCK))
    assert due(engine, 17, 6) == []
    engine.observe(at(17 * DAY + 6.1 * HOUR, "lock.front", "unlocked"))
    assert due(engine, 17, 6.2) == []


def test_it_is_pointless_once_the_door_is_usually_unlocked_again():
    assert due(unlocked_night(), 17, 9) == []


@pytest.mark.parametrize(("answer", "next_time"), [("dismiss", [LOCK]), ("never", [])])
def test_an_answer_hides_it_from_that_person(answer, next_time):
    engine, now = unlocked_night(), MONDAY + 16 * DAY + 23.5 * HOUR
    engine.step(entry_answered(engine.recommend(now).reminders[0].id, answer, now, "a"))
    assert due(engine, 17, 5, person="a") == [] and due(engine, 17, 5, person="b") == [LOCK]
    for event in [*regular_day(17), *regular_day(18, without=[LOCK])]:
        engine.step(event)
    assert due(engine, 18, 23.5, person="a") == next_time


@pytest.mark.parametrize(
    "event", [Event(0, "", "", feedback="pause"), Action(*LOCK[:1], "state", LOCK[1]).answered("never", 0)]
)
def test_a_pause_or_never_on_the_action_silences_it(event):
    engine = unlocked_night()
    engine.step(replace(event, time=engine.home.time))
    assert due(engine, 16, 23.5) == []


def test_a_room_is_reminded_of_its_own_devices_and_of_locks():
    engine = engine_after([*regular_days(16), *regular_day(16, without=[LOCK, ("light.sofa", "off")])])
    assert due(engine, 16, 23.5, area="Kitchen") == [LOCK]
    assert sorted(due(engine, 16, 23.5, area="Living room")) == [("light.sofa", "off"), LOCK]


@pytest.mark.parametrize("all_changes", [False, True])
@pytest.mark.parametrize(("tracked", "leaves"), [(True, 9), (False, 9), (False, 0)])
def test_none_comes_during_a_holiday_and_habits_outlast_it(tracked, leaves, all_changes):
    start = MONDAY + 21 * DAY + leaves * HOUR
    events = [event for event in regular_days(22, tracked=tracked) if event.time < start]
    events += [Event(start, "lock.front", "locked")]
    for day in range(33):  # these go on in the empty home
        events += [
            at(day * DAY + 17.5 * HOUR, "light.porch", "on"),
            at(day * DAY + 23 * HOUR, "light.porch", "off"),
        ]
        events += [
            at(day * DAY + hour * HOUR, "binary_sensor.pump", ("off", "on")[hour % 2]) for hour in range(24)
        ]
    events += [*regular_day(31, tracked=tracked), *regular_day(32, without=[LOCK], tracked=tracked)]
    found = ever_due(events, start, MONDAY + 33 * DAY, all_changes=all_changes)
    assert list(found) == [LOCK] and found[LOCK] > MONDAY + 32 * DAY


def test_a_habit_of_working_days_is_not_expected_at_the_weekend():
    events = regular_days(28)
    for day in (day for day in range(25) if day % 7 < 5):
        time = day * DAY + 7.5 * HOUR + day * 97 % 500
        events += [
            at(time, "fan.bath", "on", cause="person"),
            at(time + 600, "fan.bath", "off", cause="person"),
        ]
    found = ever_due(events, MONDAY, MONDAY + 28 * DAY)
    assert found.keys() == {("fan.bath", "on")} and found["fan.bath", "on"] // DAY == MONDAY // DAY + 25


def test_a_habit_that_is_given_up_is_soon_let_go():
    events = [*regular_days(21), *regular_days(7, first=21, without=[HOMECOMING[3][:2]])]
    assert ever_due(events, MONDAY + 21 * DAY + 5 * HOUR, MONDAY + 22 * DAY)
    assert ever_due(events, MONDAY + 24 * DAY + 5 * HOUR, MONDAY + 26 * DAY) == {}


def test_a_light_that_is_on_with_everybody_out_stays_until_somebody_is_back():
    today = regular_day(10, tracked=True)
    events = [
        *regular_days(10, tracked=True),
        *today[:2],
        at(10 * DAY + 7.8 * HOUR, "light.sofa", "on"),
        *today[2:5],
    ]
    engine = engine_after(events)
    assert due(engine, 10, 8.1) == []
    assert due(engine, 10, 8.5) == due(engine, 10, 16) == [("light.sofa", "off")]
    engine.observe(at(10 * DAY + 16 * HOUR, "person.a", "home"))
    assert due(engine, 10, 16) == []


def test_a_garage_door_that_was_left_open_gets_a_reminder_without_a_button():
    rng, events = random.Random(0), []
    for day in range(15):
        time = day * DAY + rng.uniform(8, 18) * HOUR
        events += [
            at(time, "cover.garage", "open"),
            at(time + rng.uniform(60, 400), "cover.garage", "closed"),
        ]
    engine = engine_after(events[:-1])
    assert engine.recommend(engine.home.time + 900).reminders == []
    (reminder,) = engine.recommend(engine.home.time + HOUR).reminders
    assert (reminder.label, reminder.button, reminder.command) == ("Garage was left open", False, None)
    assert engine.recommend(engine.home.time + 2 * DAY).reminders[0].id == reminder.id


def test_nobody_is_reminded_to_unlock():
    events = [*regular_days(16), *regular_day(16, without=[("lock.front", "unlocked")])]
    assert ever_due(events, MONDAY + 16 * DAY, MONDAY + 17 * DAY) == {}


def test_nothing_comes_for_what_an_automation_is_about_to_do():
    """A timer locks the door at 23:30 on the nights when somebody has been out again."""
    events = regular_days(16) + regular_day(16, without=[LOCK])
    for day in range(16):
        events.append(at(day * DAY + 23.3 * HOUR + day * 131 % 400, "lock.front", "unlocked", cause="person"))
        events.append(at(day * DAY + 23.5 * HOUR, *LOCK, cause="automation"))
    engine = engine_after(sorted(events, key=lambda event: event.time))
    assert due(engine, 16, 23.3) == [LOCK] and due(engine, 16, 23.48) == []
