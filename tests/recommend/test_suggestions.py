"""Slots, answers, commands, and what is never suggested."""

import json
import time
from contextlib import suppress

import jinja2
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from edgerec.daemon.mqtt.answers import read_answer
from edgerec.daemon.mqtt.discovery import NOTHING
from edgerec.daemon.mqtt.messages import Recommendation
from edgerec.daemon.mqtt.slots import Slots
from edgerec.home.clock import DAY
from edgerec.journal.store import Journal
from edgerec.recommend.model_file import ModelFile
from edgerec.recommend.recommender import Recommender
from edgerec.recommend.trust import Permissions
from edgerec.simulation.simulate import MONDAY
from firmware_bridge.device_record import DeviceRecord
from firmware_bridge.errors import MalformedEvent
from tests.support.brokers import daemon, wait_for
from tests.support.helpers import at, daily, document, home_after, offered

HALL = ("light.hall", "on")


def listed(events, now=None, **permissions):
    home = home_after(events)
    recommender = Recommender(ModelFile.open(None), 10, Permissions(**permissions))
    entries = recommender.recommend(home, MONDAY + now if now else home.causes.time).recommendations
    return {(entry.device, entry.state): entry for entry in entries}


def used(key, one, other, **fields):
    return [at(10, key, one, **fields), at(500, key, other, **fields)]


@pytest.mark.parametrize(
    ("key", "state", "other"),
    [
        ("lock.back", "unlocked", "locked"),
        ("front", "unlocked", "locked"),
        ("cover.garage", "open", "closed"),
        ("cover.garage_door", "closed", "open"),
        ("alarm_control_panel.home", "disarmed", "armed_away"),
        ("valve.garden", "open", "closed"),
        ("switch.kitchen_oven", "on", "off"),
        ("tasmota/Garagentor", "on", "off"),
    ],
)
def test_risky_actions_are_suggested_only_if_listed(key, state, other):
    events = used(key, state, other)
    assert list(listed(events)) == list(listed(events, allow=(f"{key}={other}",))) == []
    assert list(listed(events, allow=(key[:-1] + "*",))) == [(key, state)]


def test_a_class_or_a_member_makes_an_action_risky_but_a_lamp_never_is():
    garage = [at(0, "cover.a", "", about=DeviceRecord(category="garage")), *used("cover.a", "open", "closed")]
    script = [at(900, "script.come_in", "on"), at(901, "lock.back", "unlocked")]
    assert not listed([*garage, *script])
    assert listed(used("light.garage", "on", "off")) and listed(used("switch.garage_light", "on", "off"))
    assert listed(used("lock.back", "locked", "unlocked")) and not listed(
        used("a", "on", "off"), never=("a",)
    )


def test_what_an_automation_is_about_to_do_is_not_offered():
    events = used("light.porch", "on", "off")
    for day in range(1, 15):
        for hour, state in ((20, "on"), (23, "off")):
            events.append(at(day * DAY + hour * 3600 + 0.1, "light.porch", state))
    assert listed(events, 15 * DAY + 15 * 3600) and not listed(events, 15 * DAY + 20 * 3600 - 30)


def test_dismiss_lowers_an_action_at_that_time_and_never_removes_it():
    events = daily(30, "light.hall")
    arrival = daily(1, "light.hall", 30)[:4]
    morning = 30 * DAY + 6 * 3600

    def after(*answers):
        said = [at(morning - 12 * 3600 + i, *HALL, feedback=answer) for i, answer in enumerate(answers)]
        # Said after that evening's light, or taking it by hand would have taken the dismissal back.
        past = sorted([*events, *(replace(e, time=e.time + 1800) for e in said)], key=lambda e: e.time)
        return listed([*past, *arrival]).get(HALL), listed(past, morning).get(HALL)

    usual, dismissed = after(), after("dismiss")
    assert usual[0].confident and not dismissed[0].confident
    assert dismissed[0].probability < usual[0].probability / 3 and dismissed[1] == usual[1]
    assert after("never") == (None, None) and after("never", "dismiss", "restore") == usual


def entry(name, confident=True):
    return Recommendation(name, f"light.{name}", "on", f"Turn on {name}", 0.5, confident, "why")


@given(
    st.lists(
        st.tuples(st.sampled_from([0.5, 3, 60]), st.permutations("abcde"), st.sets(st.sampled_from("abcde")))
    )
)
def test_a_slot_shows_confident_entries_and_never_changes_under_a_finger(steps):
    slots, now, last = Slots(), 0.0, {}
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


ANSWERS = st.dictionaries(st.sampled_from(["id", "slot", "all"]), st.integers() | st.text() | st.booleans())


@given(
    st.sampled_from(["accept", "restore", "pause"]),
    st.binary() | ANSWERS.map(lambda a: json.dumps(a).encode()),
)
def test_no_answer_does_more_than_name_a_known_action(kind, payload):
    with suppress(MalformedEvent):
        events = read_answer(kind, payload, home_after(used("a", "on", "off")), Slots(), 0)
        assert all(event.feedback and event.device in ("a", "") for event in events)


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
