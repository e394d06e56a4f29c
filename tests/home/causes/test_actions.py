"""What counts as one action, and whose it is."""

import pickle
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgerec.evaluation.timeline import Timeline
from edgerec.home.habits.features import candidates
from firmware_bridge.device_record import DeviceRecord
from firmware_bridge.event import HOME_ASSISTANT, TRIGGERED
from tests.support.helpers import at, history, home_after


def hub(seconds, device, state, context=None, **fields):
    return at(seconds, device, state, route=HOME_ASSISTANT, context_id=context, arrival=2e9, **fields)


def raw(seconds, name, state, **fields):
    return at(seconds, f"zigbee2mqtt/{name}", state, route="zigbee2mqtt", **{"kind": "control"} | fields)


def actions(*events):
    home_after(events)
    return [(*change.state.action.name, change.role) for change in Timeline(history(events)).controls]


def possible(events):
    home = home_after(events)
    return {home.actions.states[column].action.name for column in home.actions.possible.nonzero()[0]}


def test_a_wall_switch_that_overrides_an_automation_is_a_persons():
    assert actions(
        hub(0, "automation.motion", TRIGGERED, "run", kind="sensor"),
        hub(0.1, "light.hall", "on", "run"),
        hub(2, "light.hall", "off", "run"),
    ) == [("light.hall", "on", "automation"), ("light.hall", "off", "person")]


def test_an_automation_that_waits_and_switches_off_stays_one():
    found = actions(
        hub(0, "automation.motion", TRIGGERED, "run", kind="sensor"),
        hub(0.1, "light.hall", "on", "run"),
        hub(60, "light.hall", "off", "run"),
    )
    assert [role for _, _, role in found] == ["automation", "automation"]


@pytest.mark.parametrize("context", ["run", None])
def test_a_late_answer_belongs_to_its_call(context):
    assert actions(
        hub(0, "automation.timed", TRIGGERED, "run", kind="sensor"),
        hub(0.01, "switch.slow", "on", context, command=True),
        hub(7, "switch.slow", "on", "lost"),
    ) == [("switch.slow", "on", "automation")]


def test_a_call_alone_is_no_action():
    assert actions(hub(0, "switch.a", "on", "c", user="u", command=True)) == []


@pytest.mark.parametrize(("trigger", "role"), [("event.remote", "person"), ("binary_sensor.m", "automation")])
def test_what_a_button_switches_is_a_persons(trigger, role):
    assert actions(
        hub(0, trigger, "on", "trigger"),
        hub(0.01, "automation.a", TRIGGERED, "run", parent_id="trigger", kind="sensor"),
        hub(0.1, "light.a", "on", "run", parent_id="trigger"),
    ) == [("light.a", "on", role)]


def test_a_group_that_is_called_is_the_action_and_a_target():
    events = [
        hub(0, "light.living", "on", "c", user="u", command=True),
        *(hub(0.1, name, "on", "c", user="u") for name in ("light.floor", "light.living", "light.sofa")),
    ]
    assert actions(*events) == [("light.living", "on", "person")]
    assert [target.action.name for target in Timeline(history(events)).targets] == [("light.living", "on")]


def test_a_group_that_a_bound_remote_switches_is_one_action():
    members = tuple(f"zigbee2mqtt/{name}" for name in "abc")
    start = [raw(0, "all", "", about=DeviceRecord(members=members))]
    start += [raw(0, name, "off", seed=True) for name in ("a", "b", "c", "all")]
    together = [raw(10 + i / 20, name, "on") for i, name in enumerate(("a", "all", "b", "c"))]
    assert actions(*start, *together) == [("zigbee2mqtt/all", "on", "person")]
    assert actions(*start, *together[:2]) == [("zigbee2mqtt/a", "on", "person")]
    assert possible([*start, *together, raw(99, "all", "off")]) == {("zigbee2mqtt/all", "on")}


def test_a_scene_is_one_action_without_contexts_too():
    assert actions(at(0, "scene.film", "on"), at(0.2, "light.a", "off"), at(0.9, "light.b", "on")) == [
        ("scene.film", "on", "person")
    ]


def test_a_restored_scene_is_no_action():
    assert actions(hub(600, "scene.film", "2026-01-05T00:00:00+00:00", "c")) == []


def test_on_with_a_level_is_one_action_and_a_drag_another():
    drag = [raw(60 + i / 2, "lamp", str(90 - 7 * i), property="brightness") for i in range(8)]
    events = [raw(0, "lamp", "on"), raw(0, "lamp", "100", property="brightness"), *drag]
    assert [state for _, state, _ in actions(*events)] == ["on", "brightness 40%"]
    events += [raw(200, "lamp", "100", property="brightness")]
    assert possible(events) == {("zigbee2mqtt/lamp", "brightness 40%")}
    assert possible([*events, raw(300, "lamp", "off")]) == {("zigbee2mqtt/lamp", "on")}


@pytest.mark.parametrize("fields", [{"property": "brightness", "route": "zigbee2mqtt"}, {}])
def test_levels_become_a_few_values(fields):
    rng = random.Random(0)
    levels = [rng.choice((20, 55, 95)) + rng.randint(-3, 3) for _ in range(200)]
    events = [at(i * 600, "light.a", str(level), cause="person", **fields) for i, level in enumerate(levels)]
    assert 3 <= len({state for _, state, _ in actions(*events)}) <= 4


@pytest.mark.parametrize(
    ("travel", "end"),
    [
        ([(0, "closing"), (25, "closed")], "closed"),
        ([(0, "closing"), (5, 80), (20, 30), (25, "closed"), (25, 0)], "closed"),
        ([(0, "closing"), (12, "open"), (12, 40)], "position 40%"),
        ([(0, "closing"), (4, 70), (12, "open"), (12, 40)], "position 40%"),
        ([(0, 90), (4, 60), (8, 30), (12, 0), (12, "closed")], "closed"),
        ([(0, "closed"), (0, 0), (1, "open"), (1, 90), (6, 50), (12, "closed"), (12, 0)], "closed"),
    ],
)
def test_a_blinds_travel_is_one_action(travel, end):
    events = [raw(0, "blind", "open", seed=True)]
    for seconds, state in travel:
        events.append(
            raw(100 + seconds, "blind", str(state), property=None if str(state) == state else "position")
        )
    assert actions(*events) == [("zigbee2mqtt/blind", end, "person")]
    assert possible([*events, raw(900, "blind", "opening")]) == {("zigbee2mqtt/blind", end)}


def test_a_blind_sent_back_is_two_actions():
    events = raw(0, "blind", "closing"), raw(8, "blind", "opening"), raw(16, "blind", "open")
    assert [state for _, state, _ in actions(*events)] == ["closed", "open"]


def test_a_first_sighting_counts_only_if_it_answers_a_command():
    assert actions(raw(0, "a", "on", seed=True)) == []
    assert len(actions(raw(0, "a", "on", command=True), raw(0.1, "a", "on", seed=True))) == 1


@pytest.mark.parametrize("name", ["hall", "0x00158d"])
@pytest.mark.parametrize("lead", [0.01, -0.01])
def test_a_device_seen_by_two_routes_counts_once(name, lead):
    events = []
    for i in range(8):
        state, time = ("on", "off")[i % 2], 100 + i * 97 + i * i
        events += [raw(time - lead, name, state), hub(time, "light.hall", state, f"c{i}")]
    events.sort(key=lambda event: event.time)
    assert [(device, role) for device, _, role in actions(*events)] == [("light.hall", "person")] * 8
    assert possible(events) == {("light.hall", "on")}
    # Home Assistant goes silent, and the device's own reports take over.
    alone = [raw(2000 + i * 50 + i * i, name, ("on", "off")[i % 2]) for i in range(6)]
    assert len(actions(*events, *alone)) >= 8 + 3


def test_a_renamed_device_keeps_its_habits_and_its_old_name_is_free():
    events = [
        raw(0, "old", "", about=DeviceRecord(identity="1")),
        raw(10, "old", "on"),
        raw(20, "old", "off"),
    ]
    events += [
        raw(30, "new", "", about=DeviceRecord("New", identity="1")),
        raw(30, "old", "", about=DeviceRecord(identity="2")),
    ]
    assert possible([*events, raw(40, "old", "on")]) == {("zigbee2mqtt/new", "on")}


def test_an_accepted_suggestion_is_marked_and_teaches_nothing():
    start = [at(0, "light.a", "on"), at(50, "light.a", "off")]
    pressed = [
        hub(100, "button.edgerec_accept_1", "2026-01-05T00:01:40+00:00", "press", user="u"),
        hub(100.01, "automation.accept", TRIGGERED, "run", parent_id="press", kind="sensor"),
        hub(100.1, "light.a", "on", "run", parent_id="press"),
    ]
    for accept in (pressed, [at(100, "light.a", "on", feedback="accept"), at(101, "light.a", "on")]):
        assert actions(*start, *accept)[2:] == [("light.a", "on", "accepted")]
        home = home_after([*start, *accept])
        home.advance(home.time + 60)
        assert (home.habits.lessons, home.actions.uses) == (2, [1, 1])


def test_a_pause_follows_states_and_learns_nothing():
    events = [at(0, "a", "on"), at(9, "a", "off"), at(10, "", "", feedback="pause"), at(20, "a", "on")]
    events += [at(30, "b", "on"), at(40, "", "", feedback="resume")]
    assert len(actions(*events)) == 2 and possible(events) == {("a", "off")}
    assert len(actions(*events, at(50, "b", "off"))) == 3


def test_edgerecs_own_entities_teach_nothing():
    assert (
        actions(hub(0, "switch.edgerec_pause", "on", "c", user="u"), at(9, "switch.edgerec_pause", "off"))
        == []
    )


NAMES = st.sampled_from(
    ["light.a", "light.b", "x/a", "x/b", "scene.s", "event.e", "automation.r", "cover.c", "switch.w"]
)
CONTEXTS = st.sampled_from([None, None, "1", "2"])
FIELDS = st.fixed_dictionaries(
    {},
    optional={
        "property": st.sampled_from(["brightness", "position"]),
        "command": st.booleans(),
        "seed": st.booleans(),
        "context_id": CONTEXTS,
        "parent_id": CONTEXTS,
        "user": st.just("u"),
        "cause": st.sampled_from(["person", "automation"]),
    },
) | st.one_of(
    st.builds(dict, feedback=st.sampled_from(["accept", "dismiss", "never", "restore", "resume"])),
    st.builds(dict, about=st.builds(DeviceRecord, identity=CONTEXTS, members=st.tuples(NAMES, NAMES))),
    st.builds(dict, about=st.builds(DeviceRecord, wraps=st.tuples(NAMES))),
    st.just({}),
    st.just({}),
)
STATES = st.sampled_from(["on", "off", "on", "off", "closing", "open", "40", "70", "unavailable", TRIGGERED])


@given(st.lists(st.tuples(st.sampled_from([0, 0.1, 1, 3]), NAMES, STATES, FIELDS), min_size=30, max_size=80))
def test_any_stream_leaves_only_possible_actions(steps):
    events, time = [], 0
    for wait, name, state, fields in steps:
        time += wait
        events.append(at(time, name, state, route="x" if "/" in name else HOME_ASSISTANT, **fields))
    Timeline(history(events))
    home = home_after(events)
    assert b"firmware_bridge.event" not in pickle.dumps(home)  # a snapshot would refuse it
    home.advance(home.time + 999)
    for column in candidates(home.household, home.time + 999).columns:
        state = home.actions.states[column]
        assert state.device.allows(state.name)
