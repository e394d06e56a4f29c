"""The router, its limits, and the mapping file."""

import json
from datetime import UTC

import paho.mqtt.client as mqtt
import pytest

from firmware_bridge.errors import BridgeError, MalformedEvent
from firmware_bridge.filters import covers
from firmware_bridge.router import DIALECTS, Router
from firmware_bridge.tracking.nodes import MAX_DEVICES
from tests.support.brokers import HOST, MOSQUITTO, mosquitto, wait_for
from tests.support.dialect_cases import CASES
from tests.support.telemetry import START, telemetry
from tests.support.wires import MAPPINGS, Wire, encode


def test_no_filter_takes_everything_or_repeats_another():
    topics = Router(UTC, mapping=MAPPINGS / "homie.toml").topics
    assert not [(one, other) for one in topics for other in topics if one != other and covers(one, other)]
    assert not any(covers(topic, other) for topic in topics for other in ("frigate/door/snapshot", "a/b"))
    assert Router(UTC, bases=dict.fromkeys(DIALECTS, ()), events_topic="x").topics == ["x"]


@pytest.mark.parametrize(
    ("dialect", "base", "topic", "payload"),
    [
        ("zigbee2mqtt", "home/z2m/", "home/z2m/hall", '{"state":"ON"}'),
        ("zwave", "home/zw", "home/zw/5/37/0/currentValue", "true"),
        ("shelly", "home/sh", "home/sh/a/relay/0", "on"),
        ("tasmota", "a/b/c/%topic%/%prefix%/", "a/b/c/d/stat/POWER", "ON"),
        ("tasmota", "a/b/c", "a/b/c/stat/d/POWER", "ON"),
        ("shelly2", "a/b/c", "a/b/c/d/status/switch:0", '{"output":true}'),
        ("esphome", "a/b", "a/b/den/switch/fan/state", "ON"),
        ("esphome", "a/+/c", "a/b/c/switch/fan/state", "ON"),
        ("statestream", "a/b", "a/b/light/hall/state", "on"),
    ],
)
def test_a_base_topic_replaces_the_defaults(dialect, base, topic, payload):
    assert Wire().send(topic, payload) == Wire(bases={dialect: []}).send(topic, payload) == []
    assert Wire(bases={dialect: [base]}).send(topic, payload)[0].endswith(" on")


@pytest.mark.parametrize(
    "bases", [{"zigbee": ["a"]}, {"zwave": ["+"]}, {"tasmota": ["#"]}, {"esphome": ["a+"]}, {"shelly": [" "]}]
)
def test_a_bad_base_is_named(bases):
    with pytest.raises(BridgeError, match=next(iter(bases))):
        Router(UTC, bases=bases)


def test_a_message_that_matches_two_filters_counts_once():
    wire, topic = Wire(), "zigbee2mqtt/status"
    assert sum(covers(one, topic) for one in wire.router.topics) == 2
    heard = [wire.send(topic, {"action": "single"}, after=after) for after in (1, 0, 1, 1)]
    assert [len(events) for events in heard] == [1, 0, 1, 1]


@pytest.mark.skipif(not MOSQUITTO, reason="needs Mosquitto")
def test_mosquitto_delivers_each_dialects_report_and_a_press_once():
    wire, topics, heard = Wire(), [], []
    sent = {case.topic: next(iter(case.payloads.values())) for case in CASES if not case.mapping}
    sent |= {"zigbee2mqtt/remote": {"action": "single"}, "zigbee2mqtt/status": {"action": "single"}}

    def on_message(_client, _userdata, message):
        heard.extend(wire.send(message.topic, message.payload, after=0))
        topics.append(message.topic)

    client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2, protocol=mqtt.MQTTv5)
    client.on_message = on_message
    with mosquitto() as port:
        client.connect(HOST, port)
        client.subscribe([(topic, 0) for topic in wire.router.topics])
        for topic, payload in (*sent.items(), ("edgerec/events", {"device": "last", "state": "on"})):
            client.publish(topic, encode(payload))
        client.loop_start()
        wait_for(lambda: "last on" in heard)
        client.disconnect()
        client.loop_stop()
    assert set(topics) >= set(sent) and topics.count("zigbee2mqtt/remote") == 1
    assert [one for one in heard if "single" in one] == [
        f"zigbee2mqtt/{n}/action single" for n in ("remote", "status")
    ]


def test_the_eventstream_silences_the_statestream():
    wire = Wire()
    assert wire.send("ha/state/light/hall/state", "off")
    change = {"entity_id": "light.hall", "old_state": {"state": "off"}, "new_state": {"state": "on"}}
    assert wire.send("ha/events", {"event_type": "state_changed", "event_data": change})
    assert wire.send("ha/state/light/hall/state", "on") == []


@pytest.mark.parametrize("dialect", DIALECTS)
def test_telemetry_is_understood_and_gives_no_event(dialect):
    router = Router(UTC)
    setup, messages = telemetry(dialect, 8, 200, seed=3)
    assert [event for topic, payload in setup for event in router.read(topic, payload, False, START)]
    assert not [
        event for topic, payload in messages for event in router.read(topic, payload, False, START + 30)
    ]
    assert not router.skipped


def test_limits_of_names_and_devices():
    wire = Wire()
    for name in ("x" * 300, "x" * 600):
        with pytest.raises(MalformedEvent, match="limit") as caught:
            wire.send(f"stat/{name}/POWER", "ON")
        assert caught.value.reason == "name too long"
    for number in range(MAX_DEVICES):
        wire.router.read(f"zigbee2mqtt/{number}", b'{"battery":1}', False, 0)
    with pytest.raises(MalformedEvent, match=str(MAX_DEVICES)):
        wire.send("zigbee2mqtt/one more", {"state": "ON"})
    assert wire.send("zigbee2mqtt/7", {"state": "ON"}) == ["~zigbee2mqtt/7 on"]


def test_openhab_restores_and_scenes():
    wire = Wire(mapping=MAPPINGS / "openhab.toml")
    heard = [
        wire.send("openhab/out/Den_Light/state", word)
        for word in ("OFF", "NULL", "OFF", "ON", "UNDEF", "OFF")
    ]
    assert [" ".join(one).replace("openhab/Den_Light ", "") for one in heard] == [
        "~off",
        "unavailable",
        "~off",
        "on",
        "unavailable",
        "~off",
    ]
    assert wire.send("openhab/out/Film_Scene/command", "ON") == ["?openhab/Film_Scene on"]
    assert wire.send("openhab/out/Den_Setpoint/state", "21.5 °C") == [
        "~openhab/Den_Setpoint temperature 21.5"
    ]
    assert wire.send("openhab/out/Den_Motion/state", "OPEN") == ["~openhab/Den_Motion on"]
    assert wire.send("openhab/out/Other/state", "ON") == []


def test_homie_targets_and_momentary_properties():
    wire = Wire(mapping=MAPPINGS / "homie.toml")
    wire.send("homie/5/den/blind/position/$target", "100", retained=True)
    assert wire.send("homie/5/den/blind/position/$target", "40") == ["homie/den/blind position 40"]
    assert wire.send("homie/5/den/blind/position", "70") == wire.send("homie/den/a/power", b"\0") == []
    assert wire.send("homie/den/door/button", "short") == ["homie/den/door/button short"]


def test_a_mapping_reads_json_and_shows_only_the_commands_that_it_is_given(tmp_path):
    rule = 'name = "amp"\nstate_topic = "amp/now"\ncommand_topic = "amp/do"\n'
    commands = 'commands = { volume = \'{"out":{"vol":$value}}\' }'
    text = f'[[device]]\n{rule}key = "mode"\n[[device]]\n{rule}key = "out.vol"\nlevel = "volume"\n'
    text += f"range = [-80, 0]\n{commands}"
    (tmp_path / "m.toml").write_text(text, encoding="utf-8-sig")
    wire = Wire(mapping=tmp_path / "m.toml")
    assert wire.send("amp/now", {"mode": "Playing", "out": {"vol": -20}}) == [
        "~amp playing",
        "~amp volume 75",
    ]
    assert list(wire.about["amp"].commands) == ["volume"]
    assert wire.perform("amp", "volume", 25) == ["?amp volume 25"]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"state_topic": "a/#"}, "placeholder"),
        ({"name": "{room}"}, "state_topic lacks"),
        ({"state_topic": "a/{x}", "command_topic": "b"}, "every placeholder"),
        ({"state_topic": "{x}/{y}"}, "fixed"),
        ({"level": "hue"}, "level"),
        ({"topic": "a"}, "unknown field `topic`"),
        ({"range": [1, 1]}, "range"),
        ({"a b": 1}, "line 4"),
    ],
)
def test_a_bad_mapping_names_the_cause(tmp_path, fields, cause):
    lines = (
        f"{key} = {json.dumps(value)}" for key, value in ({"name": "a", "state_topic": "a"} | fields).items()
    )
    (tmp_path / "m.toml").write_text("[[device]]\n" + "\n".join(lines))
    with pytest.raises(BridgeError, match=cause):
        Router(UTC, mapping=tmp_path / "m.toml")


def test_the_manuals_mapping(tmp_path):
    manual = (MAPPINGS.parent / "devices.md").read_text(encoding="utf-8")
    (tmp_path / "m.toml").write_text(manual.partition("```toml")[2].partition("```")[0])
    wire = Wire(mapping=tmp_path / "m.toml")
    assert wire.send("house/den/lamp", "0") == ["~house/den off"]
    assert wire.perform("house/den", "on") == ["?house/den on"]
