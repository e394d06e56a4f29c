"""The traps of Tasmota, Shelly, ESPHome and Z-Wave JS UI."""

import pytest

from tests.support.dialect_cases import RPC, notify, value
from tests.support.wires import Wire


def test_tasmota_says_everything_twice_and_answers_queries():
    wire = Wire()
    wire.send("tele/kettle/STATE", {"POWER": "OFF", "Wifi": {"RSSI": 70}})
    assert wire.send("cmnd/kettle/POWER", "") == wire.send("cmnd/kettle/Power", "?") == []
    assert wire.send("cmnd/kettle/power1", "2") == ["?tasmota/kettle toggle"]
    assert wire.send("stat/kettle/RESULT", {"POWER": "ON"}) == ["tasmota/kettle on"]
    assert wire.send("stat/kettle/POWER", "ON") == wire.send("stat/kettle/POWER1", "ON") == []
    assert wire.send("stat/kettle/STATUS11", {"StatusSTS": {"POWER": "ON"}}) == []
    assert wire.send("stat/kettle/POWER", {"POWER": "OFF"}) == ["tasmota/kettle off"]  # SetOption4
    assert wire.send("cmnd/tasmotas/POWER", "1") == ["?tasmota/kettle on"]
    backlog = "Password1 secret; Power2 off;POWER 1; Delay 50; Power 0"
    assert wire.send("cmnd/kettle/Backlog", backlog) == ["?tasmota/kettle/2 off", "?tasmota/kettle on"]
    wire.send("tele/kettle/INFO1", {"Info1": {"Module": "Sonoff"}})
    assert wire.send("stat/kettle/POWER", "ON", after=0.1) == ["~tasmota/kettle on"]
    assert not wire.router.skipped


def test_tasmota_discovery():
    wire = Wire()
    found = {
        "t": "den",
        "mac": "A4CF12C0FFEE",
        "ft": "%topic%/%prefix%/",
        "dn": "Den",
        "fn": ["Up", "Down", "Reading lamp", None],
        "rl": [3, 3, 2, 0],
        "lt_st": 1,
        "sho": [1],
        "state": ["AUS", "AN", "UM", "HALT"],
    }
    wire.send("tasmota/discovery/A4CF12C0FFEE/config", found, retained=True)
    wire.send("den/tele/STATE", {"POWER1": "AUS", "POWER2": "AUS", "POWER3": "AUS", "Dimmer": 50})
    assert wire.send("den/stat/POWER1", "AN") == []
    assert wire.send("den/stat/POWER3", "AN") == ["tasmota/den/3 on"]
    lamp = wire.about["tasmota/den/3"]
    assert (lamp.label, lamp.category, lamp.identity) == ("Reading lamp", "light", "A4CF12C0FFEE/3")
    assert lamp.commands["on"].topic == "den/cmnd/POWER3"
    assert wire.send("cmnd/DVES_C0FFEE_fb/POWER3", "AUS") == ["?tasmota/den/3 off"]
    assert (
        wire.send("den/stat/RESULT", {"Shutter1": {"Position": 100, "Direction": 0}})[0]
        == "~tasmota/den/shutter1 closed"
    )
    assert wire.perform("tasmota/den/shutter1", "position", 30) == ["?tasmota/den/shutter1 position 30"]
    wire.send("tasmota/discovery/AB/config", {"t": "far", "ft": "a/b/c/%topic%/%prefix%/"})
    assert list(wire.router.skipped) == ["a Tasmota device outside the base topics"]


def test_tasmota_inputs_and_sensors():
    wire = Wire()
    for _ in range(2):
        assert wire.send("stat/den/RESULT", {"Button1": {"Action": "SINGLE"}}) == [
            "tasmota/den/button1 single"
        ]
    readings = {"Switch1": "OFF", "ENERGY": {"Power": [0, 40], "Total": 3}, "ESP32": {"Temperature": 50}}
    assert wire.send("tele/den/SENSOR", readings) == [
        f"~tasmota/den/{end}" for end in ("input1 off", "power 0", "power2 40")
    ]
    assert wire.send("stat/den/RESULT", {"Switch1": {"Action": "ON"}}) == ["tasmota/den/input1 on"]


def test_a_tasmota_shutters_relays_are_no_switches():
    wire = Wire()
    wire.send("tele/den/STATE", {"POWER1": "OFF", "POWER2": "OFF"})
    assert "tasmota/den/2 unavailable" in wire.send(
        "tele/den/SENSOR", {"Shutter1": {"Position": 0, "Direction": 0}}
    )
    assert wire.send("stat/den/POWER1", "ON") == []


def test_shelly_counts_presses_by_their_counter_and_sees_the_wall():
    wire = Wire()
    sent = [("S", 7), ("S", 7), ("S", 8), ("S", 8), ("", 0), ("L", 1)]
    heard = [
        wire.send("shellies/a/input_event/0", {"event": event, "event_cnt": count}) for event, count in sent
    ]
    assert heard == [[], [], ["shellies/a/input_event/0 single"], [], [], ["shellies/a/input_event/0 long"]]
    for topic, payload in (("relay/0", "off"), ("relay/1", "off"), ("input/0", "0"), ("input/0", "1")):
        wire.send("shellies/a/" + topic, payload)
    assert wire.send("shellies/a/relay/0", "on", after=0.1) == ["shellies/a/relay/0 on by person"]
    assert wire.send("shellies/a/relay/1", "on", after=0.1) == ["shellies/a/relay/1 on"]
    assert wire.send("shellies/a/relay/0", "overpower") == ["shellies/a/relay/0 off"]


def test_shelly_sensors_and_radiator_valve():
    wire = Wire()
    wire.send("shellies/door/sensor/state", "close")
    assert wire.send("shellies/door/sensor/state", "open") == ["shellies/door/sensor/state on"]
    assert wire.send("shellies/eye/status", {"motion": True, "bat": 90}) == ["~shellies/eye/sensor/motion on"]
    wire.send("shellies/trv/status", {"target_t": {"value": 19}})
    assert wire.perform("shellies/trv/thermostat/0", "temperature", 21.5) == [
        "?shellies/trv/thermostat/0 temperature 21.5"
    ]
    assert (
        wire.send("shellies/blind/roller/0/pos", "-1") == wire.send("shellies/blind/roller/0", "stop") == []
    )


def test_shelly2_sources_and_deltas():
    wire, key = Wire(), "shelly/den/sofa/switch:0"
    wire.send(RPC, notify("switch:0", output=False))
    assert wire.about[key].identity == "shellyplus-a8032a/switch:0"
    assert wire.send(RPC, notify("switch:0", "Button", output=True)) == [f"{key} on by person"]
    assert wire.send("den/sofa/status/switch:0", {"id": 0, "source": "button", "output": True}) == []
    assert wire.send(RPC, notify("switch:0", "new_word", output=False), after=0.5) == [f"{key} off"]
    assert wire.send(RPC, notify("switch:0", "init", output=True)) == [f"~{key} on"]
    assert wire.send(RPC, notify("switch:0", apower=60.2)) == [f"~{key}/power 60.2"]
    assert wire.send(RPC, notify("switch:0", "timer", output=False)) == [f"{key} off by automation"]
    assert wire.send(RPC, notify("switch:0", output=True) | {"method": "NotifyFullStatus"}) == [f"~{key} on"]


def test_shelly2_presses_and_commands():
    wire = Wire()
    events = [{"component": "input:1", "event": event} for event in ("btn_down", "btn_up", "single_push")]
    assert wire.send(RPC, {"method": "NotifyEvent", "params": {"events": events}}) == [
        "shelly/den/sofa/input:1/button single_push"
    ]
    assert wire.send("a/command/switch:0", "on,30") == ["?shelly/a/switch:0 on"]
    assert wire.send("a/command/cover:0", "pos,40") == ["?shelly/a/cover:0 position 40"]
    assert wire.send("a/command/light:0", "set,true,75") == [
        "?shelly/a/light:0 on",
        "?shelly/a/light:0 brightness 75",
    ]
    assert wire.send("a/rpc", {"method": "Switch.Toggle", "params": {"id": 1}}) == [
        "?shelly/a/switch:1 toggle"
    ]
    assert (
        wire.send("me/rpc", {"id": 1, "result": {"was_on": False}})
        == wire.send("a/command/switch:0", "status_update")
        == []
    )


def test_esphome_events_sensors_and_diagnostics():
    wire = Wire()
    assert wire.send("den/event/bell/state", {"event_type": "press"}, retained=True) == []
    assert wire.send("den/event/bell/state", {"event_type": "press"}) == ["esphome/den/event/bell press"]
    assert wire.send("den/binary_sensor/hall_pir/state", "ON") == ["~esphome/den/binary_sensor/hall_pir on"]
    assert wire.send("den/sensor/plug_power/state", "61.5") == ["~esphome/den/sensor/plug_power 61.5"]
    for topic in ("sensor/wifi_signal", "sensor/power_factor", "switch/restart", "binary_sensor/status"):
        assert wire.send(f"den/{topic}/state", "ON") == []
    assert wire.send("den/sensor/plug_power/state", "nan") == [] and not wire.router.skipped


def test_a_statestream_is_not_taken_for_esphome():
    wire = Wire()
    assert wire.send("house/switch/fan/state", "on") == wire.send("house/cover/blind/state", "open") == []
    assert wire.router.skipped


def test_zwave_targets_are_no_reports_and_255_restores():
    wire, stem, key = Wire(), "zwave/nodeID_5/38/0/", "zwave/nodeID_5/multilevel"
    wire.send(stem + "currentValue", value(0), retained=True)
    assert wire.send(stem + "currentValue/set", "255") == [f"?{key} on"]
    assert wire.send(stem + "targetValue", value(255)) == []
    assert wire.send(stem + "currentValue", {"id": "5-38-0-currentValue", "value": 99})[0] == f"{key} on"
    assert wire.send("zwave/nodeID_5/status", {"value": True, "status": "Dead"}) == [f"{key} unavailable"]


def test_a_zwave_motor_is_a_cover_in_whichever_order_it_shows():
    wire = Wire()
    wire.send("zwave/9/38/1/currentValue", value(0), retained=True)
    wire.send("zwave/9/38/1/Open", {"time": 1}, retained=True)
    wire.send("zwave/9/38/1/currentValue", value(0))
    assert wire.send("zwave/9/38/1/currentValue", value(99))[0] == "zwave/9/multilevel/1 open"
    assert set(wire.about["zwave/9/multilevel/1"].commands) == {"open", "closed", "position"}


def test_zwave_keys_sensors_locks_and_scenes():
    wire, key = Wire(), "zwave/9/central_scene/endpoint_0/scene/002"
    heard = [
        wire.send(key, payload, after=0.2)
        for payload in (value(0), {"time": 1}, value(0), value(2), value(2))
    ]
    assert heard == [["zwave/9/button2 single"], [], ["zwave/9/button2 single"], ["zwave/9/button2 hold"], []]
    assert wire.send("zwave/9/113/0/Home_Security/Motion_sensor_status", value(8)) == ["~zwave/9/motion on"]
    assert wire.send("zwave/9/113/0/Access_Control/Door_state", value(23)) == ["~zwave/9/opening off"]
    wire.send("zwave/9/98/0/currentMode", value(255))
    assert wire.send("zwave/9/99/0/userCode/1", value("7741")) == []
    wire.send("zwave/9/113/0/Access_Control/Keypad_unlock_operation", value({"userId": 1}))
    assert wire.send("zwave/9/98/0/currentMode", value(0), after=0.5) == ["zwave/9/lock unlocked by person"]
    assert wire.send("zwave/_CLIENTS/ZWAVE_GATEWAY-a/api/_activateScene/set", {"args": [2]}) == [
        "?zwave/scene/2 on"
    ]
    assert "zwave/9/lock unavailable" in wire.send("zwave/_CLIENTS/ZWAVE_GATEWAY-a/status", value(False))


def test_a_command_does_not_make_a_light_or_a_shutter_of_a_relay():
    wire = Wire()
    wire.send("stat/plug/POWER", "OFF")
    wire.send("zigbee2mqtt/plug/set", {"state": "ON", "brightness": 10})
    for command in ("Dimmer", "ShutterOpen1", "FanSpeed", "Power4"):
        wire.send(f"cmnd/tasmotas/{command}", "1")
    assert wire.send("stat/plug/POWER", "ON") == ["tasmota/plug on"]
    wire.send("zigbee2mqtt/plug", {"state": "ON"})
    assert [about.category for about in wire.about.values()] == ["switch", "switch"]


def test_a_zwave_node_that_wakes_has_not_restarted():
    wire = Wire()
    wire.send("zwave/9/48/0/Motion", value(False))
    wire.send("zwave/9/status", {"value": True, "status": "Awake"})
    assert wire.send("zwave/9/48/0/Motion", value(True), after=0.1) == ["zwave/9/motion on"]


def test_one_odd_field_of_tasmotas_discovery_costs_only_itself():
    wire = Wire()
    wire.send("tasmota/discovery/AA/config", {"t": "a", "dn": "Desk", "fn": [7, "B"], "rl": [2], "so": []})
    wire.send("stat/a/POWER", "ON")
    assert (wire.about["tasmota/a"].label, wire.about["tasmota/a"].category) == ("Desk", "light")


@pytest.mark.parametrize(
    ("found", "category"),
    [
        ({}, "motor"),
        ({"dn": "Bedroom blind"}, "blind"),
        ({"md": "Curtain switch"}, "curtain"),
        ({"fn": ["Gate up", "Gate down", "Hall blind"]}, "gate"),
    ],
)
def test_only_its_owners_words_give_a_tasmota_shutter_a_class(found, category):
    wire = Wire()
    wire.send("tasmota/discovery/AA/config", {"t": "a", "rl": [3, 3, 1], **found})
    wire.send("stat/a/SHUTTER1", "0")
    assert wire.about["tasmota/a/shutter1"].category == category
