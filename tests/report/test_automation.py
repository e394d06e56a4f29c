import re

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from firmware_bridge.device_record import Command, DeviceRecord
from tests.support.habit_cases import HOSTILE, analysed, arrivals, mornings, mqtt_arrivals
from tests.support.helpers import at

ZIGBEE_DOOR = {"topic": "zigbee2mqtt/door", "payload": "False", "value_template": "{{ value_json.contact }}"}


@pytest.mark.parametrize(
    ("topic", "on", "off", "trigger"),
    [
        ("zigbee2mqtt/door", '{"contact":false}', '{"contact":true}', ZIGBEE_DOOR),
        ("porch/binary_sensor/door/state", "ON", "OFF", {}),
        ("esphome/porch/binary_sensor/door/state", "ON", "OFF", {}),
        ("shellies/shellydw2-1/sensor/state", "open", "close", {}),
        ("shellies/shelly1-1/relay/0", "on", "off", {}),
        ("stat/kettle/POWER", "ON", "OFF", {}),
        ("desk/switch/fan/state", "ON", "OFF", {}),
    ],
)
def test_a_home_without_entities_gets_mqtt_triggers_and_commands(tmp_path, topic, on, off, trigger):
    [offer] = analysed(mqtt_arrivals(tmp_path, topic, on, off)).offers()
    assert offer.config["triggers"] == [{"trigger": "mqtt", "topic": topic, "payload": on, **trigger}]
    command = {"topic": "zigbee2mqtt/hall/set", "payload": '{"state":"ON"}'}
    assert offer.config["actions"] == [{"action": "mqtt.publish", "data": command}]


def test_a_device_with_no_entity_and_no_command_is_only_described():
    analysis = analysed(arrivals(door="Front door"))
    assert (
        analysis.offers() == []
        and "knows no Home Assistant entity" in analysis.described()[0].why_not_offered
    )


def test_a_topic_or_option_that_would_be_a_template_gets_no_automation():
    about = DeviceRecord(category="light", commands={"on": Command("z/{{ states }}/set", "ON")})
    fields = {"route": "zigbee2mqtt", "kind": "control"}
    lamp = [at(0, "z/hall", "", about=about, **fields), *mornings("z/hall", **fields)]
    for events in (lamp, mornings("select.mode", ("{{ 1 }}", "b"))):
        analysis = analysed(events, allow=["select.mode"])
        assert analysis.offers() == [] and "template" in analysis.described()[0].why_not_offered


@pytest.mark.parametrize(
    ("states", "fields"),
    [(("21.5", "17"), {"property": "temperature"}), (("temperature 21.5", "temperature 17"), {})],
)
def test_a_level_is_set_by_its_service(states, fields):
    [offer] = analysed(mornings("climate.hall", states, **fields)).offers()
    [step] = offer.config["actions"]
    assert (step["action"], step["data"]) == ("climate.set_temperature", {"temperature": 21.5})


@settings(max_examples=25)
@given(st.one_of(st.sampled_from(HOSTILE), st.text("{}%#!&*:'\"\\\n\x85 a1é", min_size=1, max_size=12)))
def test_any_name_stays_text_in_the_automation(name):
    [offer] = analysed(mornings("light.hall", days=15, label=name)).offers()
    assert yaml.safe_load(offer.yaml) == offer.config
    assert offer.config["actions"] == [{"action": "light.turn_on", "target": {"entity_id": "light.hall"}}]
    assert offer.config["alias"].startswith("Turn on") and not re.search(r"\{[{%#]", offer.yaml)
