"""Lamps report their colour with the state `on`, and their records say how to set it."""

import json

import pytest

from firmware_bridge.errors import MalformedEvent
from tests.support.dialect_cases import DEVICES, LIGHT, RPC, Z, feature, listed, notify, state
from tests.support.wires import Wire

RED, WARM = {"rgb_color": [255, 0, 0]}, {"color_temp_kelvin": 2500}
FEATURES = [*LIGHT["features"], feature("color_temp"), feature("color_xy", "color")]
RED_XY, WARM_XY = {"x": 0.701, "y": 0.299}, {"x": 0.477, "y": 0.414}
# The topic, and what is sent beside the state for red and for warm white.
LAMPS = {
    "zigbee": (
        Z + "lamp",
        {"color_mode": "xy", "color": RED_XY, "color_temp": 153},
        {"color_mode": "color_temp", "color": WARM_XY, "color_temp": 400},
    ),
    "zigbee, by hue": (
        Z + "lamp",
        {"color_mode": "hs", "color": {"hue": 0, "saturation": 100, **WARM_XY}},
        {"color_temp": 400},
    ),
    "esphome": (
        "den/light/lamp/state",
        {"color_mode": "rgb", "color": {"r": 128, "g": 0, "b": 0}},
        {"color_mode": "color_temp", "color": {}, "color_temp": 400},
    ),
}


def told(wire, topic, payload, **options):
    since = len(wire.events)
    wire.send(topic, payload, **options)
    return [(e.state, e.details, e.seed) for e in wire.events[since:] if e.state]


def payloads(wire, device):
    commands = wire.about[device].commands
    values = {"$red": "1", "$green": "2", "$blue": "3", "$mired": "400", "$kelvin": "2500"}
    texts = [commands[name].payload for name in (*RED, *WARM) if name in commands]
    for name, value in values.items():
        texts = [text.replace(name, value) for text in texts]
    return list(map(json.loads, texts))


@pytest.mark.parametrize(("topic", "red", "warm"), LAMPS.values(), ids=LAMPS)
def test_a_colour_comes_with_on_and_only_when_it_is_new(topic, red, warm):
    wire = Wire()
    assert told(wire, topic, state("OFF", brightness=0, **red)) == [("off", None, True)]
    assert told(wire, topic, state("ON", **red)) == [("on", RED, False)]
    assert told(wire, topic, state("ON", linkquality=7, **red)) == []
    assert told(wire, topic, state("ON", **warm)) == [("on", WARM, False)]
    assert told(wire, topic, state("ON", **warm | {"color_temp": 401})) == []
    assert told(wire, topic, state("ON", **red), retained=True) == [("on", RED, True)]
    assert told(wire, topic, state("OFF", **warm)) == [("off", None, False)]
    assert told(wire, topic, state("ON")) == [("on", WARM, False)]


@pytest.mark.parametrize("odd", [0, -1, 65535, "warm", [], {"x": 0, "y": 0}, {"x": "a"}, {"r": 1e308}])
@pytest.mark.parametrize("topic", [Z + "lamp", "den/light/lamp/state"])
def test_an_odd_colour_costs_only_itself(topic, odd):
    assert told(Wire(), topic, state("ON", brightness=0, color=odd, color_temp=odd)) == [("on", None, True)]


@pytest.mark.parametrize(
    ("rgb", "x", "y"), [([255, 140, 40], 0.5862, 0.3808), ([120, 140, 255], 0.2035, 0.1718)]
)
def test_a_zigbee_lamp_reports_the_colour_that_it_was_sent(rgb, x, y):
    """`x` and `y` are what Zigbee2MQTT makes of a command with that colour."""
    [(_, details, _)] = told(Wire(), Z + "lamp", state("ON", brightness=0, color={"x": x, "y": y}))
    assert details == {"rgb_color": rgb}


def test_zigbee_lamps_and_their_groups_say_how_to_set_a_colour():
    wire = Wire()
    wire.send(DEVICES, [listed("lamp", LIGHT | {"features": FEATURES}), listed("plain", LIGHT, address="2")])
    wire.send(Z + "bridge/groups", [{"id": 1, "friendly_name": "all", "members": [{"ieee_address": "0x01"}]}])
    both = [{"color": {"r": 1, "g": 2, "b": 3}}, {"color_temp": 400}]
    assert [payloads(wire, Z + name) for name in ("lamp", "all", "plain")] == [both, both, []]
    for field, value in {"state": "ON", "color_mode": "xy", "color-x": "0.3", "color-y": "0.3"}.items():
        wire.send(f"{Z}lamp/{field}", value)
    assert told(wire, Z + "lamp/color-x", "0.701") == []
    assert told(wire, Z + "lamp/color-y", "0.299") == [("on", RED, False)]


def test_an_esphome_lamp_gets_the_commands_of_the_colours_that_it_has_shown():
    wire, (topic, _, warm) = Wire(), LAMPS["esphome"]
    wire.send(topic, state("ON", **warm))
    wire.send(topic.replace("state", "command"), state("OFF"))
    assert payloads(wire, "esphome/den/light/lamp") == [{"state": "ON", "color_temp": 400}]


@pytest.mark.parametrize(
    ("component", "status", "details", "params"),
    [("rgb:0", {"rgb": [255, 0, 0]}, RED, {"rgb": [1, 2, 3]}), ("cct:0", {"ct": 2500}, WARM, {"ct": 2500})],
)
def test_shelly_lamps(component, status, details, params):
    wire = Wire()
    wire.send(RPC, notify(component, output=False, **status))
    assert told(wire, RPC, notify(component, output=True)) == [("on", details, False)]
    assert payloads(wire, f"shelly/den/sofa/{component}")[0]["params"] == {"id": 0, "on": True, **params}


def test_edgerecs_own_events_take_known_details_only():
    def read(details):
        return told(Wire(), "edgerec/events", {"device": "a", "state": "on", "details": details})[0][1]

    assert read({"brightness": 40.2, "code": "1234", **RED}) == {"brightness": 40, **RED}
    assert read({}) is read(None) is read("the sender's own") is None
    for odd in ({"brightness": 255}, {"rgb_color": [1, 2]}, {"color_temp_kelvin": 0}, {"source": 7}):
        with pytest.raises(MalformedEvent, match=f"details: .*{next(iter(odd))}"):
            read(odd)
