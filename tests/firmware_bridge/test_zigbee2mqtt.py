"""Zigbee2MQTT's own traps."""

import pytest

from firmware_bridge.errors import MalformedEvent
from tests.support.dialect_cases import BLIND, DEVICES, GANGS, LIGHT, LOCK, Z, feature, listed, state
from tests.support.wires import Wire

ACTION = feature("action", type="enum", access=1, category="diagnostic")
RELAY = {"type": "switch", "features": [feature("state")]}
GROUPS = Z + "bridge/groups"


def wire_with(*devices, use_list=True):
    wire = Wire()
    if use_list:
        wire.send(DEVICES, devices, retained=True)
    return wire


both = pytest.mark.parametrize("use_list", [True, False], ids=["listed", "guessed"])


@both
def test_every_press_counts_once(use_list):
    wire = wire_with(listed("remote", ACTION), use_list=use_list)
    assert wire.send(Z + "remote", {"action": "single"}, retained=True) == []
    for _ in range(2):
        assert wire.send(Z + "remote", {"action": "single", "battery": 90}) == [Z + "remote/action single"]
        assert wire.send(Z + "remote/action", "single") == []
        assert wire.send(Z + "remote", {"action": ""}) == wire.send(Z + "remote", {"action": None}) == []
    assert not wire.router.skipped


@both
def test_attribute_output(use_list):
    wire = wire_with(listed("den/lamp", LIGHT, ACTION), use_list=use_list)
    for field, value in (("brightness", "254"), ("state", "OFF"), ("color-x", "0.3"), ("linkquality", "70")):
        wire.send(f"{Z}den/lamp/{field}", value)
    assert wire.send(Z + "den/lamp/state", "ON") == [Z + "den/lamp on"]
    wire.send(Z + "den/lamp/brightness", "254")
    assert wire.send(Z + "den/lamp/brightness", "127") == [Z + "den/lamp brightness 50"]
    assert wire.send(Z + "den/lamp/action", "hold") == [Z + "den/lamp/action hold"]
    assert wire.about[Z + "den/lamp"].category == "light"


@both
def test_sensors_that_tell_about_people_and_no_diagnostics(use_list):
    sensors = [feature(name, access=1) for name in ("contact", "occupancy")]
    meters = [feature(name, type="numeric", access=1) for name in ("power", "linkquality", "energy")]
    wire = wire_with(listed("hall", *sensors, *meters), use_list=use_list)
    wire.send(Z + "hall", {"contact": True, "occupancy": None, "power": 0, "linkquality": 7, "energy": 1})
    assert wire.send(Z + "hall", {"contact": True, "occupancy": False, "power": 0.4, "energy": 9}) == [
        f"~{Z}hall/occupancy off"
    ]
    assert set(
        wire.send(Z + "hall", {"contact": False, "occupancy": True, "power": 1800, "linkquality": 99})
    ) == {
        Z + "hall/contact on",
        Z + "hall/occupancy on",
        Z + "hall/power 1800",
    }


@both
@pytest.mark.parametrize(
    ("topic", "payload"),
    [
        ("set", {"state_l2": "ON"}),
        ("l2/set", state("on")),
        ("l2/set", "ON"),
        ("l2/set/state", "ON"),
        ("set/state_l2", '"ON"'),
    ],
)
def test_each_spelling_of_a_command(use_list, topic, payload):
    wire = wire_with(listed("gang", *GANGS), use_list=use_list)
    wire.send(Z + "gang", {"state_l1": "OFF", "state_l2": "OFF"})
    assert wire.send(f"{Z}gang/{topic}", payload) == [f"?{Z}gang/l2 on"]
    assert wire.send(Z + "gang/get", {"state_l2": ""}) == []
    assert wire.send(Z + "gang", {"state_l1": "OFF", "state_l2": "ON"}) == [Z + "gang/l2 on"]
    # Home Assistant's copy of one endpoint
    assert wire.send(Z + "gang/l2", state("OFF")) == []


def test_a_command_may_come_before_any_report_or_name_the_hardware():
    assert Wire().send(Z + "hall/set", state("ON", brightness=127)) == [
        f"?{Z}hall on",
        f"?{Z}hall brightness 50",
    ]
    assert wire_with(listed("hall", LIGHT)).send(Z + "0x01/set", "toggle") == [f"?{Z}hall toggle"]


def test_the_longest_listed_name_wins():
    wire = wire_with(
        listed("gang", *GANGS),
        listed("gang/l2/x", LIGHT, address="0x02"),
        listed("a/set", RELAY, address="0x03"),
    )
    assert wire.send(Z + "gang/l2/x/set", "ON") == [f"?{Z}gang/l2/x on"]
    assert wire.send(Z + "a/set", state("ON")) == [f"~{Z}a/set on"]
    assert wire.about[Z + "a/set"].commands == {}


def test_a_rename_keeps_the_identity_and_the_state_and_a_removal_ends_the_device():
    wire = wire_with(listed("old", LIGHT))
    wire.send(Z + "old", state("OFF"))
    assert wire.send(DEVICES, [listed("new", LIGHT)]) == []
    assert wire.about[Z + "new"].identity == wire.about[Z + "old"].identity == "0x01"
    assert wire.send(Z + "new", state("ON")) == [Z + "new on"]
    count = len(wire.events)
    wire.send(DEVICES, [listed("new", LIGHT)])
    assert len(wire.events) == count
    assert wire.send(DEVICES, []) == [Z + "new unavailable"]


def test_a_restart_of_the_bridge_changes_nothing():
    wire = wire_with(listed("hall", LIGHT), listed("gone", LIGHT, address="0x02"))
    wire.send(Z + "hall", state("ON"))
    wire.send(Z + "gone", state("ON"))
    wire.send(Z + "gone/availability", "offline")
    assert wire.send(Z + "bridge/state", state("offline")) == [Z + "hall unavailable"]
    assert wire.send(Z + "bridge/state", state("online")) == [f"~{Z}hall on"]
    assert wire.send(Z + "hall", state("ON"), after=0.1) == wire.send(Z + "gone", state("ON"), after=0) == []
    assert wire.send(Z + "bridge/definitions", b"x" * 500_000) == []


@pytest.mark.parametrize("groups_first", [False, True])
def test_groups_and_scenes(groups_first):
    ends = {"1": {"name": "l1"}, "2": {"name": "l2"}}
    devices = [listed("sofa", LIGHT), listed("gang", *GANGS, address="0x02", endpoints=ends)]
    members = [{"ieee_address": "0x01", "endpoint": 11}, {"ieee_address": "0x02", "endpoint": 2}]
    groups = [{"id": 4, "friendly_name": "den", "members": members, "scenes": [{"id": 3, "name": "Film"}]}]
    wire = Wire()
    for message in [(DEVICES, devices), (GROUPS, groups)][:: -1 if groups_first else 1]:
        wire.send(*message, retained=True)
    group, scene = wire.about[Z + "den"], wire.about[Z + "den/scene/3"]
    assert group.members == scene.members == (Z + "sofa", Z + "gang/l2")
    assert (group.category, scene.category, scene.label) == ("switch", "scene", "Den Film")
    assert (
        wire.perform(Z + "den/scene/3", "on")
        == wire.send(Z + "4/set/scene_recall", "3")
        == [f"?{Z}den/scene/3 on"]
    )
    assert wire.perform(Z + "den/scene/3", "on", retained=True) == []


@both
def test_a_lock_names_its_cause_and_is_no_button(use_list):
    wire = wire_with(listed("front", LOCK, ACTION), use_list=use_list)
    wire.send(Z + "front", state("LOCK"))
    by_code = state("UNLOCK", action="unlock", action_source_name="keypad")
    assert wire.send(Z + "front", by_code) == [Z + "front unlocked by person"]
    assert wire.send(Z + "front", state("LOCK", action="auto_lock")) == [Z + "front locked by automation"]


@pytest.mark.parametrize(
    ("device", "category"),
    [
        (listed("lawn", RELAY, description="Zigbee smart water valve"), "valve"),
        (listed("lawn", RELAY, description="Zigbee SR100 siren"), "siren"),
        (listed("garage_door", RELAY), "garage"),
        (listed("Garage", BLIND), "garage"),
        (listed("gate light", RELAY), "switch"),
        (listed("patio door blind", BLIND), "cover"),
    ],
)
def test_risky_devices_say_so(device, category):
    assert [about.category for about in wire_with(device).about.values()] == [category]


def test_settings_are_no_controls_and_odd_names_get_no_command():
    setting = {"type": "switch", "features": [feature("state", "window_detection")]}
    odd = {"type": "switch", "features": [feature("state", 'state","x":"$value')]}
    wire = wire_with(
        listed("a", setting, feature("child_lock")),
        listed("#", RELAY, address="2"),
        listed("b", odd, address="3"),
    )
    assert len(wire.about) == 2 and not any(about.commands for about in wire.about.values())


def test_one_bad_entry_costs_only_itself_and_a_refused_list_loses_nothing():
    wire = wire_with(
        None,
        {"friendly_name": "Coordinator", "definition": None},
        listed("x" * 300, LIGHT),
        listed("hall", LIGHT),
    )
    assert list(wire.about) == [Z + "hall"] and sum(wire.router.skipped.values()) == 2
    for payload in (b" " * (32 * 2**20 + 1), [0] * 500_000, [0] * 10_001, b"[" * 100_000):
        with pytest.raises(MalformedEvent, match="limit"):
            wire.send(DEVICES, payload)
    assert wire.send(Z + "0x01/set", "ON") == [f"?{Z}hall on"]


@pytest.mark.parametrize(
    "odd",
    [
        listed("hall", None, {"name": "no type"}, LIGHT),
        listed("hall", LIGHT, {"type": "numeric", "value_max": "high", "access": None}),
        listed("hall", LIGHT, description=7, endpoints={"1": {"scenes": [{"id": "x"}]}}, disabled=[]),
    ],
)
def test_one_odd_field_costs_only_itself(odd):
    wire = wire_with(odd)
    assert set(wire.about[Z + "hall"].commands) == {"on", "off", "brightness"}
    assert set(wire.router.skipped) == {"unexpected value"}


@pytest.mark.parametrize(
    ("model", "category"),
    [("Curtain motor", "curtain"), ("Motor", "cover"), ("Garage door opener", "garage")],
)
def test_a_cover_has_its_models_class_and_a_group_its_riskiest_members(model, category):
    wire = wire_with(
        listed("a", BLIND, description="Roller blind"), listed("b", BLIND, address="2", description=model)
    )
    members = [{"ieee_address": "2"}, {"ieee_address": "0x01"}]
    wire.send(Z + "bridge/groups", [{"id": 1, "friendly_name": "all", "members": members}])
    assert [wire.about[Z + name].category for name in ("a", "b", "all")] == ["blind", category, category]
