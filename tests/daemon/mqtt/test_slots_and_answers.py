"""Slots, answers and commands on the broker."""

import json
import time

import jinja2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from edgerec.daemon.mqtt.answers import read_answer
from edgerec.daemon.mqtt.discovery import NOTHING
from edgerec.daemon.mqtt.slots import Slots
from edgerec.home.action import Action
from edgerec.journal.store import Journal
from edgerec.recommend.lists import Recommendation
from firmware_bridge.errors import MalformedEvent
from firmware_bridge.event import HOME_ASSISTANT
from tests.support.brokers import daemon, wait_for
from tests.support.helpers import at, daily, document, engine_after, offered

HALL = ("light.hall", "on")


def entry(name, confident=True):
    return Recommendation(name, f"light.{name}", "on", f"Turn on {name}", 0.5, confident, "why", False)


@given(
    st.lists(
        st.tuples(st.sampled_from([0.5, 3, 60]), st.permutations("abcde"), st.sets(st.sampled_from("abcde")))
    )
)
def test_a_slot_shows_confident_entries_and_never_changes_under_a_finger(steps):
    slots, now, last = Slots(lambda name: Action(f"light.{name}", "state", "on")), 0.0, {}
    for wait, order, confident in steps:
        now += wait
        before = {one.id: one.slot for one in slots.shown}
        slots.update([entry(name, name in confident) for name in order], now)
        after = {one.id: one.slot for one in slots.shown}
        assert set(after) <= confident and all(
            after.get(name) == before[name] for name in before.keys() & confident
        )
        for name, slot in after.items():
            shown, then = last.get(slot, (name, 0))
            assert shown == name or now - then >= 10
        last |= {slot: (name, now) for name, slot in (*before.items(), *after.items())}


def test_an_entry_comes_back_after_one_short_dip_but_does_not_flap():
    slots = Slots(lambda name: Action(f"light.{name}", "state", "on"))
    steps = [(0, True), (5, False), (14, True), (20, False), (25, True), (141, True)]
    shown = []
    for now, confident in steps:
        slots.update([entry("a", confident)], now)
        shown.append(len(slots.shown))
    assert shown == [1, 0, 1, 0, 0, 1]


ON, OFF = (Action("a", "state", state) for state in ("on", "off"))
ANSWERS = st.fixed_dictionaries(
    {},
    optional={
        "id": st.sampled_from([ON.id, OFF.id, Action("b", "state", "on").id]) | st.text(),
        "slot": st.integers(-1, 4),
        "all": st.booleans(),
        "topic": st.just("a/set"),
    },
)


def test_no_answer_does_more_than_name_a_known_action():
    engine = engine_after([at(10, "a", "on"), at(500, "a", "off"), at(600, "a", "on", feedback="never")])
    slots, outcomes = Slots(engine.find_action), []
    slots.update([replace(entry("a"), id=ON.id)], 0)

    @settings(max_examples=300)
    @given(
        st.sampled_from(["accept", "dismiss", "never", "restore", "pause"]),
        st.binary() | st.sampled_from([b"ON", b" off"]) | ANSWERS.map(lambda a: json.dumps(a).encode()),
    )
    def check(kind, payload):
        try:
            events = read_answer(kind, payload, engine, slots, engine.home.time)
        except MalformedEvent:
            return outcomes.append("refused")
        (event,) = events
        assert (event.device, event.state) in ([("", "")] if kind == "pause" else [ON.name, OFF.name])
        assert event.feedback in (("pause", "resume") if kind == "pause" else (kind,)) and not event.command
        outcomes.append(event.feedback)

    check()
    assert set(outcomes) == {"refused", "accept", "dismiss", "never", "restore", "pause", "resume"}


@pytest.mark.parametrize("option", ["position 1", "volume 30%", "temperature 21"])
def test_an_option_that_reads_like_a_level_is_an_option(option):
    events = [
        at(i * 600, "select.mode", state, route=HOME_ASSISTANT) for i, state in enumerate((option, "other"))
    ]
    engine = engine_after(events)
    (listed,) = engine.recommend(engine.home.time).recommendations
    slots = Slots(engine.find_action)
    slots.update([replace(listed, confident=True)], 0)
    (shown,) = slots.shown
    assert (shown.label, shown.action, shown.data) == (
        f"Set Mode to {option}",
        "select.select_option",
        {"option": option},
    )


def test_entities_slots_and_answers_through_a_broker(port, client, tmp_path):
    *past, door, shut = daily(31, "light.hall")[:-4]
    with Journal(tmp_path, create=True) as journal:
        journal.merge(past)
    with daemon(port, tmp_path, "--clock", "events"):
        client.wait_status("online")
        components = client.latest("homeassistant/device/edgerec/config")["components"]

        def sensor(number, key):
            template = jinja2.Template(components[f"suggestion_{number}"][key])
            return template.render(value_json=client.latest("edgerec/suggestions"))

        def press(name):
            client.publish(components[name]["command_topic"], components[name].get("payload_press", "ON"))

        for event in (door, shut):
            client.ask(event.device, event.state, event.state, time=event.time)
        wait_for(lambda: sensor(1, "value_template") == "Turn on Hall")
        attributes = json.loads(sensor(1, "json_attributes_template"))
        assert (attributes["target"], attributes["action"], attributes["data"]) == (
            "light.hall",
            "light.turn_on",
            {},
        )
        assert (sensor(3, "value_template"), sensor(3, "json_attributes_template")) == (NOTHING, "{}")
        press("accept_1")
        client.ask(*HALL, "accepted", time=shut.time + 1)
        press("pause")
        client.publish("edgerec/never", {"id": attributes["id"]})
        client.publish("edgerec/never", {"id": "unknown"})
        assert HALL not in offered(client.ask("light.hall", "off", "paused", time=shut.time + 60))
        statistics = client.latest("edgerec/statistics", lambda s: s["never"])
        assert statistics["paused"] and statistics["dropped"] == {"an answer to nothing": 1}
    assert document("inspect", tmp_path)["actions"][-1].items() >= {"state": "on", "accepted": True}.items()
    client.wait_status("offline")
    with daemon(port, tmp_path, "--clock", "events"):
        client.wait_status("online")
        assert HALL not in offered(client.ask("sensor.a", "x", "kept", time=shut.time + 70))
        press("restore_all")
        assert HALL in offered(client.ask("sensor.a", "y", "restored", time=shut.time + 80))


def test_entries_carry_commands_and_the_daemon_sends_none(port, client, tmp_path):
    client.client.subscribe("#")
    with daemon(port, tmp_path, "--allow", "tasmota/kettle", "--no-discovery"):
        client.wait_status("online")
        for state in ("OFF", "ON", "OFF"):
            client.publish("zigbee2mqtt/hall", {"state": state, "brightness": 254})
            client.publish("stat/kettle/POWER", state)
            client.publish("stat/relay/POWER", state)
            time.sleep(0.1)
        entries = client.ask("sensor.a", "x", "a")["recommendations"]
    assert {entry["device"]: entry.get("command") for entry in entries} == {
        "zigbee2mqtt/hall": {"topic": "zigbee2mqtt/hall/set", "payload": '{"state":"ON"}'},
        "tasmota/kettle": {"topic": "cmnd/kettle/POWER", "payload": "ON"},
        "tasmota/relay": None,
    }
    assert all(
        topic.startswith(("edgerec/", "stat/")) or topic == "zigbee2mqtt/hall" for topic in client.heard
    )
