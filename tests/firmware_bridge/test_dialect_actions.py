"""From the wire through Home: what a person does once comes out as one action."""

from datetime import UTC

import pytest

from edgerec.home.change import ACTIONS
from edgerec.home.tracker import HomeTracker
from tests.support.dialect_cases import (
    BLIND,
    DEVICES,
    LIGHT,
    RPC,
    Z,
    each,
    listed,
    notify,
    started,
    state,
    value,
)
from tests.support.wires import Wire


def actions(wire, since):
    """Those that begin after the first `since` events."""
    tracker, found = HomeTracker(UTC), []
    for index, event in enumerate(wire.events):
        change = tracker.step(event)
        if change and change.role in ACTIONS and index >= since:
            if change.amends:
                found.pop()
            found.append(" ".join(change.state.action.name))
    return found


@each()
def test_a_command_and_its_echoes(case):
    wire = started(case)
    since, (first, payload) = len(wire.events), next(iter(case.payloads.items()))
    wire.perform(case.device, first, after=300)
    for _ in range(3):
        wire.send(case.topic, payload, after=0.2)
    assert actions(wire, since) == [f"{case.device} {first}"]


@each(lambda case: case.online)
def test_a_power_cut(case):
    wire = started(case)
    since, (topic, offline, online) = len(wire.events), case.online
    wire.send(topic, offline, after=300)
    wire.send(topic, online, after=300)
    wire.send(case.topic, next(iter(case.payloads.values())), after=0.5)
    assert actions(wire, since) == []


DIMMERS = {
    Z + "a": lambda n: (Z + "a", state("ON" if n else "OFF", brightness=round(2.54 * n) or 254)),
    "tasmota/a": lambda n: ("stat/a/RESULT", {"POWER": "ON" if n else "OFF", "Dimmer": n or 100}),
    "shellies/a/light/0": lambda n: ("shellies/a/light/0/status", {"ison": n > 0, "brightness": n or 100}),
    "shelly/den/sofa/light:0": lambda n: (RPC, notify("light:0", output=n > 0, brightness=n or 100)),
    "esphome/a/light/b": lambda n: (
        "a/light/b/state",
        state("ON" if n else "OFF", brightness=round(2.55 * n) or 255),
    ),
    "zwave/5/multilevel": lambda n: ("zwave/5/38/0/currentValue", value(min(n, 99))),
}


@pytest.mark.parametrize("commanded", [False, True])
@pytest.mark.parametrize(("start", "action"), [(100, "brightness 40%"), (0, "on")])
@pytest.mark.parametrize("device", DIMMERS)
def test_a_slider_drag(device, start, action, commanded):
    wire = Wire()
    wire.send(*DIMMERS[device](start))
    since, wire.now = len(wire.events), wire.now + 300
    for level in (80, 65, 50, 40):
        if commanded:
            wire.perform(device, "brightness", level, after=0.3)
        wire.send(*DIMMERS[device](level), after=0.1)
    assert actions(wire, since) == [f"{device} {action}"]


def tasmota(n, way):
    return [
        ("stat/a/RESULT", {"Shutter1": {"Position": n, "Direction": way}}),
        ("stat/a/POWER2", "ON" if way else "OFF"),
    ]


def gen1(n, way, *, start):
    moving = [("shellies/a/roller/0", {1: "open", -1: "close", 0: "stop"}[way])]
    return moving + ([] if way else [("shellies/a/roller/0/pos", str(n))]) if start or not way else []


def moving(n, way, rest):
    return {1: "opening", -1: "closing"}.get(way) or {0: "closed", 100: "open"}.get(n, rest)


# The messages at position `n`, while it moves up (1) or down (-1) or stands (0).
BLINDS = {
    Z + "a": lambda n, way, start: [(Z + "a", state("OPEN" if n else "CLOSE", position=n))],
    Z + "tuya": lambda n, way, start: [
        (Z + "tuya", state({1: "OPEN", -1: "CLOSE", 0: "STOP"}[way], position=n))
    ],
    "tasmota/a/shutter1": lambda n, way, start: tasmota(n, way),
    "shellies/a/roller/0": lambda n, way, start: gen1(n, way, start=start),
    "shelly/den/sofa/cover:0": lambda n, way, start: [
        (RPC, notify("cover:0", state=moving(n, way, "stopped"), current_pos=n))
    ],
    "esphome/a/cover/b": lambda n, way, start: [
        ("a/cover/b/position/state", str(n)),
        ("a/cover/b/state", moving(n, way, "open")),
    ],
    "zwave/blind/multilevel": lambda n, way, start: [("zwave/blind/38/0/currentValue", value(min(n, 99)))],
}


@pytest.mark.parametrize("commanded", [False, True])
@pytest.mark.parametrize(
    ("path", "action"),
    [
        ((100, 80, 55, 20, 0), "closed"),
        ((0, 20, 55, 80, 100), "open"),
        ((100, 80, 55, 40), "position 40%"),
        ((0, 20, 40), "position 40%"),
        ((40, 70, 100), "open"),
    ],
)
@pytest.mark.parametrize("device", BLINDS)
def test_a_blinds_travel(device, path, action, commanded):
    wire, way = Wire(), 1 if path[-1] > path[0] else -1
    for message in BLINDS[device](path[0], 0, False):
        wire.send(*message, retained=True)
    since, wire.now = len(wire.events), wire.now + 300
    if commanded:
        wire.perform(device, action.split()[0], path[-1])
    for position in path:
        for message in BLINDS[device](position, way * (position != path[-1]), position == path[0]):
            wire.send(*message, after=0.05)
        wire.now += 4
    assert actions(wire, since) == [f"{device} {action}"]


@pytest.mark.parametrize(("action", "end"), [("closed", 0), ("position 40%", 40)])
@pytest.mark.parametrize("device", [Z + "a", "zwave/blind/multilevel"])
def test_a_blind_that_reports_only_as_it_starts_and_stops(device, action, end):
    wire = Wire()
    wire.send(*BLINDS[device](100, 0, False)[0])
    since = len(wire.events)
    wire.perform(device, action.split()[0], end, after=300)
    wire.send(*BLINDS[device](95, -1, True)[0], after=1)
    wire.send(*BLINDS[device](end, 0, False)[0], after=25)
    assert actions(wire, since) == [f"{device} {action}"]


@pytest.mark.parametrize("device", DIMMERS)
def test_a_light_that_fades_out(device):
    wire = Wire()
    wire.send(*DIMMERS[device](100))
    since = len(wire.events)
    wire.perform(device, "off", after=300)
    for level in (60, 20, 0):
        wire.send(*DIMMERS[device](level), after=0.5)
    assert actions(wire, since) == [f"{device} off"]


def den(exposes=LIGHT, **fields):
    wire = Wire()
    wire.send(DEVICES, [listed(name, exposes, address=name) for name in "ab"], retained=True)
    members = [{"ieee_address": name, "endpoint": 1} for name in "ab"]
    group = {"id": 1, "friendly_name": "den", "members": members, "scenes": [{"id": 1, "name": "Film"}]}
    wire.send(Z + "bridge/groups", [group], retained=True)
    for name in ("a", "b", "den"):
        wire.send(Z + name, fields or state("OFF", brightness=254))
    wire.now += 300
    return wire, len(wire.events)


@pytest.mark.parametrize(
    ("command", "order", "action"),
    [
        (("den/set", "ON"), "den a b", "den on"),
        (("den/set", "ON"), "a b den", "den on"),
        (("den/set", state("ON", brightness=100)), "a b den", "den on"),
        (None, "a den b", "den on"),  # a bound remote
        (None, "den a b", "den on"),
        (("a/set", "ON"), "a den", "a on"),
        (("a/set", "ON"), "den a", "a on"),
        (None, "a den", "a on"),
        (None, "den a", "a on"),  # the group's state follows the cache, so it is published first
        (("den/set", {"scene_recall": 1}), "den a b", "den/scene/1 on"),
    ],
)
def test_a_group_or_scene(command, order, action):
    wire, since = den()
    if command:
        wire.send(Z + command[0], command[1])
    for name in order.split():
        wire.send(Z + name, state("ON", brightness=100), after=0.02)
    assert actions(wire, since) == [Z + action]


@pytest.mark.parametrize(("command", "action"), [("ON", "den on"), ({"scene_recall": 1}, "den/scene/1 on")])
def test_a_group_or_scene_without_the_lists(command, action):
    wire = Wire()
    for name in ("a", "den", "b"):
        wire.send(Z + name, state("OFF", brightness=254))
    since = len(wire.events)
    wire.send(Z + "den/set", command, after=300)
    for name in ("a", "den", "b"):
        wire.send(Z + name, state("ON", brightness=254), after=0.03)
    assert actions(wire, since) == [Z + action]


def test_a_group_of_blinds():
    wire, since = den(BLIND, state="OPEN", position=100)
    wire.send(Z + "den/set", "CLOSE")
    for position in (70, 30, 0):
        for name in ("den", "a", "b"):
            wire.send(Z + name, state("OPEN" if position else "CLOSE", position=position), after=0.1)
        wire.now += 5
    assert actions(wire, since) == [Z + "den closed"]


@pytest.mark.parametrize("order", [1, -1])
def test_a_cover_whose_fields_come_one_by_one_in_either_order(order):
    wire = Wire()
    wire.send(DEVICES, [listed("a", BLIND)])
    for position in (0, 50, 0, 100, 0):
        fields = [("position", str(position)), ("state", "OPEN" if position else "CLOSE")][::order]
        for (field, payload), after in zip(fields, (100, 0.002), strict=True):
            wire.send(f"{Z}a/{field}", payload, after=after)
    assert actions(wire, 0) == [f"{Z}a {end}" for end in ("position 50%", "closed", "open", "closed")]


def test_a_motors_last_reports():
    wire = Wire()
    wire.send(Z + "a", state("CLOSE", position=0))
    wire.send(Z + "a", state("CLOSE", position=50), after=300)
    assert wire.send(Z + "a", state("OPEN", position=50), after=4) == []
    for position in (51, 49, 52):
        assert wire.send(Z + "a", state("OPEN", position=position), after=60) == []
    assert wire.send(Z + "a", state("OPEN", position=53), after=60) == [f"{Z}a position 53"]
    wire.send(Z + "a/set", {"position": 55})
    assert wire.send(Z + "a", state("OPEN", position=55), after=4) == [f"{Z}a position 55"]


def test_an_inverted_tasmota_shutter_keeps_its_direction():
    wire = Wire()
    wire.send("tasmota/discovery/AA/config", {"t": "a", "rl": [3, 3], "sho": [1]})
    for position, direction in ((70, 0), (70, 1), (56, 1), (0, 0)):
        wire.send("stat/a/RESULT", {"Shutter1": {"Position": position, "Direction": direction}}, after=1)
    states = [event.state for event in wire.events if event.state and not event.property]
    assert states == ["open", "opening", "open"] and actions(wire, 0) == ["tasmota/a/shutter1 open"]


def test_tasmotas_other_spellings_of_a_shutter_command():
    wire = Wire()
    assert wire.send("cmnd/a/ShutterClose", "2") == ["?tasmota/a/shutter2 closed"]
    assert wire.send("cmnd/a/ShutterPosition1", "40,90") == ["?tasmota/a/shutter1 position 40"]


def test_a_zwave_class_that_the_gateway_has_no_name_for():
    wire = Wire()
    for position in (0, 99, 0):
        wire.send("zwave/7/unknownClass_106/endpoint_0/currentValue/13", value(position), after=100)
    assert actions(wire, 0) == ["zwave/7/covering13 open", "zwave/7/covering13 closed"]


SLEEPERS = [
    ("shellies/a/online", "false", "true", "shellies/a/sensor/state", "close", "open"),
    ("a/status", "offline", "online", "a/binary_sensor/door/state", "OFF", "ON"),
    (Z + "a/availability", "offline", "online", Z + "a", {"contact": True}, {"contact": False}),
]


@pytest.mark.parametrize("awake", [90, 900])
@pytest.mark.parametrize(("status", "offline", "online", "topic", "closed", "opened"), SLEEPERS)
def test_a_sensor_that_wakes_to_report_a_change(status, offline, online, topic, closed, opened, awake):
    wire = Wire()
    for payload in (closed, opened, closed, closed, opened):
        wire.send(status, online, after=600)
        wire.send(topic, payload, after=0.1)
        wire.send(status, offline, after=awake)
    changes = filter(None, map(HomeTracker(UTC).step, wire.events))
    assert [change.state.name for change in changes if change.role == "context"] == ["on", "off", "on"]
    asleep = awake == 90 and "availability" not in status  # a hub's word means that it is really gone
    assert wire.events[-1].state == ("on" if asleep else "unavailable")


def test_the_input_of_a_relay_that_restarts_is_only_restored():
    wire = Wire()
    wire.send("shellies/a/relay/0", "off")
    wire.send("shellies/a/input/0", "0")
    wire.send("shellies/a/online", "true")
    assert wire.send("shellies/a/input/0", "1", after=0.1) == ["~shellies/a/input/0 on"]


@pytest.mark.parametrize(
    ("topic", "first", "odd"),
    [
        ("stat/a/POWER", "ON", "TOGGLE"),
        ("stat/a/POWER", "ON", "2"),
        ("shellies/a/relay/0", "on", "close"),
        ("a/switch/b/state", "ON", "locked"),
        ("a/cover/b/state", "open", "heat"),
        ("a/lock/b/state", "LOCKED", "OFF"),
        ("a/binary_sensor/b/state", "ON", "opening"),
    ],
)
def test_a_payload_that_is_no_state_of_such_a_device(topic, first, odd):
    wire = Wire()
    assert wire.send(topic, first) and wire.send(topic, odd) == []


def test_a_full_status_is_news_only_from_a_shelly_that_sleeps():
    wire = Wire()
    for prefix, more, mark in (("battery", {}, ""), ("mains", {"switch:0": {"output": True}}, "~")):
        for degrees in (15, 22):
            status = {"method": "NotifyFullStatus", "params": {"temperature:0": {"tC": degrees}, **more}}
            told = wire.send(f"{prefix}/events/rpc", status, after=3600)
        assert told == [f"{mark}shelly/{prefix}/temperature:0/temperature 22"]
