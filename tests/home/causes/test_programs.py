"""Programs that leave no parent, and the people whose calls look like theirs."""

import random
from datetime import UTC

import pytest
from msgspec.structs import replace

from edgerec.home.action import Action
from edgerec.home.tracker import HomeTracker
from tests.support.entity_states import NOW
from tests.support.history_files import USER
from tests.support.hub_script import SOURCES, WITH_CALLS, WITH_CAUSES, HubScript, peoples_actions

APPS = "ab" * 16


def counted(hub, source, folder):
    return peoples_actions(hub.events(source, folder))


def thermostat(*, sensor=True, activity=True):
    """A relay that follows a room's temperature 40 times."""
    hub, rng, time, heating = HubScript(), random.Random(0), 0, False
    hub.set(0, "switch.heater", "off")
    hub.set(0, "climate.study", "heat", temperature=20)
    for _ in range(40):
        for step in range(rng.randint(2, 6)):
            time += rng.uniform(200, 700)
            if sensor:
                hub.set(time, "sensor.study_temperature", f"{20 + (step if heating else -step - 1) / 10:.1f}")
        heating = not heating
        state, lag = "on" if heating else "off", rng.uniform(0.05, 0.4)
        call = hub.call(time + 0.002, f"homeassistant.turn_{state}", "switch.heater")
        hub.call(time + 0.003, f"switch.turn_{state}", "switch.heater", call)
        hub.set(time + lag, "switch.heater", state, call)
        if activity:
            action = "heating" if heating else "idle"
            hub.set(time + lag + 0.002, "climate.study", "heat", temperature=20, hvac_action=action)
    return hub


@pytest.mark.parametrize("source", SOURCES)
def test_a_thermostats_relay_is_no_persons(source, tmp_path):
    assert len(counted(thermostat(activity=False), source, tmp_path)) <= 6


@pytest.mark.parametrize("source", [*WITH_CALLS, "readonly", "statestream"])
def test_a_thermostats_relay_is_known_by_the_thermostats_activity(source, tmp_path):
    assert len(counted(thermostat(sensor=False), source, tmp_path)) <= 6


@pytest.mark.parametrize("source", WITH_CALLS)
@pytest.mark.parametrize("way", ["app", "homekit", "wall"])
def test_a_person_who_works_a_thermostats_relay_is_still_one(way, source, tmp_path):
    hub, context = thermostat(), None
    time = hub.fired[-1].time - NOW + 77
    if way == "homekit":
        context = hub.fire(time, "homekit_state_change", entity_id="switch.heater", service="turn_on")
    if way != "wall":
        context = hub.call(time, "switch.turn_on", "switch.heater", context or hub.context(USER))
    hub.set(time + 0.1, "switch.heater", "on", context)
    last = counted(hub, source, tmp_path)[-1]
    assert (round(last.time - NOW - time, 1), last.user) == (0.1, USER if way == "app" else None)


@pytest.mark.parametrize("source", [*WITH_CALLS, "readonly", "statestream"])
def test_lighting_that_follows_the_sun_leaves_the_lamp_to_people(source, tmp_path):
    hub, rng = HubScript(), random.Random(1)
    hub.set(0, "light.a", "on", brightness=255)
    for step in range(1, 31):
        time, level = 90 * step + rng.uniform(0, 0.4), 255 - 7 * step
        call = hub.call(time, "light.turn_on", "light.a", brightness=level, transition=45)
        hub.set(time + 0.2, "light.a", "on", call, brightness=level)
    hub.set(
        2740.2, "light.a", "on", hub.call(2740, "light.turn_on", "light.a", brightness=153), brightness=153
    )
    hub.set(2777.2, "light.a", "off", hub.call(2777, "light.turn_off", "light.a"))
    late = [action.state.name for action in counted(hub, source, tmp_path) if action.time > NOW + 6.5 * 90]
    assert late == ["brightness 60%", "off"]


def motion_light(user, reaction):
    """A light that goes on after motion, and off two minutes after the motion's end."""
    hub, rng, time = HubScript(), random.Random(2), 0
    hub.set(0, "light.a", "off")
    hub.set(0, "binary_sensor.motion", "off")
    for _ in range(20):
        time += rng.uniform(900, 9000)
        end = time + rng.uniform(30, 300)
        for moment, wait, state in ((time, 0, "on"), (end, 120, "off")):
            hub.set(moment, "binary_sensor.motion", state)
            moment += wait + rng.uniform(*reaction)
            hub.set(
                moment + 0.1,
                "light.a",
                state,
                hub.call(moment, f"light.turn_{state}", "light.a", hub.context(user)),
            )
    return hub


@pytest.mark.parametrize("source", WITH_CAUSES)
def test_a_user_that_reacts_like_a_program_is_one(source, tmp_path):
    assert len(counted(motion_light(APPS, (0.03, 0.2)), source, tmp_path)) <= 7


@pytest.mark.parametrize("source", WITH_CALLS)
def test_a_resident_is_never_taken_for_a_program(source, tmp_path):
    hub = motion_light(USER, (0.03, 0.2))
    hub.set(0, "person.a", "home", user_id=USER)
    assert len(counted(hub, source, tmp_path)) == 40


@pytest.mark.parametrize("source", WITH_CAUSES)
@pytest.mark.parametrize("caller", ["wall tablet", "voice", "homekit"])
def test_people_without_a_user_of_their_own_stay_people_among_chatty_sensors(caller, source, tmp_path):
    hub, rng, time = HubScript(), random.Random(3), 0
    hub.set(0, "light.a", "off")
    hub.set(0, "person.a", "home", user_id=USER)
    for sensor in range(5):
        for step in range(300):
            hub.set((30 + sensor) * step + sensor, f"sensor.room_{sensor}_temperature", f"20.{step % 7}")
    for i in range(60):
        time += rng.uniform(40, 300)
        context, state = hub.context(APPS if caller == "wall tablet" else None), ("on", "off")[i % 2]
        if caller == "homekit":
            hub.fire(time, "homekit_state_change", context, entity_id="light.a")
        hub.set(time + 0.1, "light.a", state, hub.call(time, f"light.turn_{state}", "light.a", context))
    assert len(counted(hub, source, tmp_path)) == 60


@pytest.mark.parametrize("source", [*WITH_CALLS, "activity"])
@pytest.mark.parametrize(
    ("kind", "user", "count"),
    [
        ("zha_event", None, 1),
        ("mobile_app_notification_action", USER, 1),
        ("knx_keypad", None, 1),
        ("timer.finished", None, 0),
    ],
)
def test_what_a_remote_or_a_notification_starts_is_a_persons(kind, user, count, source, tmp_path):
    hub = HubScript()
    hub.set(0, "light.a", "off")
    run = hub.run(
        100.003, "automation.a", f"event '{kind}'", hub.fire(100, kind, hub.context(user), command="on")
    )
    hub.set(100.2, "light.a", "on", hub.call(100.005, "light.turn_on", "light.a", run))
    named = user if source in ("recorder", "websocket", "activity") else None
    assert [action.user for action in counted(hub, source, tmp_path)] == [named] * count


@pytest.mark.parametrize("source", WITH_CALLS)
def test_a_motion_sensors_zha_event_is_no_press(source, tmp_path):
    hub = HubScript()
    hub.set(0, "light.a", "off")
    run = hub.run(
        100.003, "automation.a", "event 'zha_event'", hub.fire(100, "zha_event", command="on_with_timed_off")
    )
    hub.set(100.2, "light.a", "on", run)
    assert counted(hub, source, tmp_path) == []


def test_any_event_that_a_user_fires_to_start_an_automation_is_a_press(tmp_path):
    hub = HubScript()
    hub.set(0, "light.a", "off")
    hub.set(
        101, "light.a", "on", hub.run(100, "automation.a", None, hub.fire(100, "tablet", hub.context(USER)))
    )
    assert [action.user for action in counted(hub, "recorder", tmp_path)] == [USER]


def test_a_stated_cause_wins_over_every_guess(tmp_path):
    events = thermostat().events("recorder", tmp_path)
    reports = [
        replace(e, cause="person") if e.device == "switch.heater" and not e.command else e for e in events
    ]
    assert len(peoples_actions(reports)) == 40


@pytest.mark.parametrize("source", WITH_CAUSES)
def test_a_press_on_the_page_is_the_pressers_though_a_program_makes_the_call(source, tmp_path):
    hub = motion_light(APPS, (0.03, 0.2))
    time = hub.fired[-1].time - NOW + 500
    hub.set(time + 0.1, "light.a", "on", hub.call(time, "light.turn_on", "light.a", hub.context(APPS)))
    press = Action("light.a", "state", "on").answered("press", NOW + time - 1, "ada")
    events = sorted([*hub.events(source, tmp_path), press], key=lambda event: event.time)
    last = peoples_actions(events, HomeTracker(UTC))[-1]
    assert (last.user, last.pressed) == ("ada", True)
