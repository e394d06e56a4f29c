"""What holds in every device dialect."""

import contextlib
import json

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from firmware_bridge.errors import MalformedEvent
from firmware_bridge.filters import covers, is_topic
from tests.support.dialect_cases import CASES, each, started

SECRET = "s3cr3t-7741"


@each()
def test_a_first_sighting_seeds_a_repeat_is_nothing_and_a_change_is_reported(case):
    wire = case.wire()
    (first, one), (second, other) = case.payloads.items()
    seeds = wire.send(case.topic, one)
    assert seeds[0] == f"~{case.device} {first}" and all(seed.startswith("~") for seed in seeds)
    count = len(wire.events)
    wire.send(case.topic, one)
    assert len(wire.events) == count
    assert wire.send(case.topic, other)[0] == f"{case.device} {second}"
    assert wire.send(case.topic, one, retained=True)[0] == f"~{case.device} {first}"
    assert not wire.router.skipped


@each()
def test_a_device_is_described_before_it_reports(case):
    wire = started(case)
    about = next(event for event in wire.events if event.device == case.device).about
    assert about.label and about.category == case.category
    assert all(event.route and event.kind and event.arrival and event.id is None for event in wire.events)
    assert any(covers(topic, case.topic) for topic in wire.router.topics)


@each()
def test_the_shown_command_is_read_as_its_action_unless_retained(case):
    wire = started(case)
    for state in case.payloads:
        expected = f"?{case.device} {state}" if case.device != "tasmota/sofa/fan" or state == "off" else None
        assert wire.perform(case.device, state) == [expected or f"?{case.device} speed 33"]
        assert wire.perform(case.device, state, retained=True) == []


@each(lambda case: case.level)
def test_levels(case):
    wire = started(case)
    name, topic, payloads = case.level
    (_, one), (value, other) = payloads.items()
    wire.send(topic, one)
    assert wire.send(topic, other) == [f"{case.device} {name} {value}"]
    assert wire.send(topic, other) == []
    assert wire.perform(case.device, name, value)[-1] == f"?{case.device} {name} {value}"
    assert wire.perform(case.device, name, value, retained=True) == []


@each(lambda case: case.online)
def test_going_offline_and_coming_back_is_no_change(case):
    wire = started(case)
    (first, one), (second, other) = case.payloads.items()
    topic, offline, online = case.online
    assert f"{case.device} unavailable" in wire.send(topic, offline)
    assert wire.send(case.topic, other) == []
    assert wire.send(topic, online)[0] == f"~{case.device} {second}"
    assert wire.send(case.topic, one, after=1)[0] == f"~{case.device} {first}"
    assert wire.send(case.topic, other, after=1)[0] == f"{case.device} {second}"


@each(lambda case: case.online)
def test_a_stale_offline_does_not_silence_a_device(case):
    wire = case.wire()
    wire.send(*case.online[:2], retained=True)
    (first, one), (_, other) = case.payloads.items()
    assert "unavailable" in wire.send(case.topic, one, retained=True)[0]
    wire.send(case.topic, other)
    assert wire.send(case.topic, one)[0] == f"{case.device} {first}"


@each()
def test_secrets_reach_no_event_and_no_error(case):
    wire = started(case)
    hidden = {"pin_code": {"pin_code": SECRET}, "action_code": SECRET, "Password": SECRET, "token": SECRET}
    payloads = [
        SECRET,
        f'{{"state": {SECRET}}}',
        *({key: SECRET} for key in ("state", "POWER", "value", "output")),
    ]
    payloads += [payload | hidden for payload in case.payloads.values() if isinstance(payload, dict)]
    texts = []
    for topic in (case.topic, *(command.topic for command in wire.about[case.device].commands.values())):
        for payload in payloads:
            try:
                wire.send(topic, payload)
            except MalformedEvent as error:
                texts.append(str(error))
    assert SECRET not in repr((texts, wire.events, wire.router.skipped))


@each()
@pytest.mark.parametrize(
    "payload", [b"\xff\xfe", b"sideways", b'{"a":' * 5000, b"{" + b" " * 70_000 + b"}"], ids=len
)
def test_garbage_is_refused_or_counted_and_loses_nothing(case, payload):
    wire = started(case)
    try:
        assert wire.send(case.topic, payload) == []
        assert wire.router.skipped
    except MalformedEvent as error:
        assert len(payload) < 100 or "limit" in str(error)
    first, one = next(iter(case.payloads.items()))
    assert wire.send(case.topic, one)[0] == f"{case.device} {first}"


def _words(value):
    if isinstance(value, dict):
        return [*value, *_words(list(value.values()))]
    if isinstance(value, list | tuple):
        return [word for item in value for word in _words(item)]
    return [value] if isinstance(value, str) else []


MORE = [
    ("zigbee2mqtt/bridge/devices", [{"friendly_name": "blind", "definition": {}}]),
    (
        "zigbee2mqtt/bridge/groups",
        [
            {
                "id": 1,
                "friendly_name": "all",
                "scenes": [{"id": 1, "name": "x"}],
                "members": [{"ieee_address": "0x01", "endpoint": 1}],
            }
        ],
    ),
    ("zigbee2mqtt/all/set", {"scene_recall": 1, "brightness_percent": 5}),
    (
        "zigbee2mqtt/remote",
        {"action": "on", "contact": True, "power": 4, "fan_state": "ON", "fan_mode": "low"},
    ),
    ("zigbee2mqtt/gang/l1/set/state", "ON"),
    (
        "tasmota/discovery/AB/config",
        {
            "t": "sofa",
            "ft": "%prefix%/%topic%/",
            "rl": [2, 3],
            "fn": ["a", None],
            "lt_st": 1,
            "sho": [1],
            "state": ["a", "b"],
            "mac": "AB",
            "so": {"30": 1},
        },
    ),
    ("tele/sofa/SENSOR", {"ENERGY": {"Power": [1, 2]}, "Switch1": "ON", "Button1": {"Action": "HOLD"}}),
    ("cmnd/sofa/Backlog", "Power0 1; ShutterPosition1 4; Dimmer 3"),
    ("cmnd/tasmotas/json", {"Power": 1}),
    ("shellies/sofa/input_event/0", {"event": "S", "event_cnt": 1}),
    ("shellies/sofa/status", {"motion": True, "lux": 4, "target_t": {"value": 20}}),
    ("shellies/sofa/light/0/set", {"turn": "on", "brightness": 4}),
    (
        "den/sofa/events/rpc",
        {"method": "NotifyEvent", "params": {"events": [{"component": "input:0", "event": "a_push"}]}},
    ),
    ("den/sofa/rpc", {"method": "Light.Set", "params": {"id": 0, "on": True, "brightness": 4, "config": {}}}),
    ("den/sofa/command/cover:0", "pos,4"),
    ("den/event/bell/state", {"event_type": "press"}),
    ("zwave/7/91/0/scene/001", {"value": 2}),
    ("zwave/7/38/0/targetValue/set", {"value": 2}),
    ("zwave/_CLIENTS/gw/api/_activateScene/set", {"args": [1]}),
    ("edgerec/events", {"device": "a", "state": "on", "time": 5}),
]
SAMPLES = MORE + [
    sample
    for case in CASES
    for sample in (
        *case.setup,
        *((case.topic, payload) for payload in case.payloads.values()),
        *((case.level[1], payload) for payload in (case.level[2].values() if case.level else ())),
        *((case.online[0], payload) for payload in case.online[1:]),
    )
]
WORDS = st.sampled_from(
    sorted({*_words(SAMPLES), *(level for topic, _ in SAMPLES for level in topic.split("/"))})
)
TEXT = WORDS | st.text(max_size=8) | st.sampled_from(["x" * 250, "x" * 300, "+", "#", '"', "nan", "1e999"])
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.integers(-2, 260) | st.just(10**400) | st.floats() | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=4,
)


def _bend(draw, value):
    """The value with one part of it replaced or added."""
    if not isinstance(value, dict | list | tuple) or not value or draw(st.integers(0, 5)) == 0:
        return draw(JSON)
    if isinstance(value, dict):
        key = draw(st.sampled_from(list(value)) | TEXT)
        return {**value, key: _bend(draw, value.get(key))}
    index = draw(st.integers(0, len(value) - 1))
    return [_bend(draw, item) if n == index else item for n, item in enumerate(value)]


@st.composite
def messages(draw):
    topic, payload = draw(st.sampled_from(SAMPLES))
    how, levels = draw(st.integers(0, 9)), topic.split("/")
    if how < 2:
        index = draw(st.integers(0, len(levels)))
        levels[index : index + how] = [draw(TEXT)]
    elif how < 8:
        payload = _bend(draw, payload) if how > 2 else draw(st.binary(max_size=20))
    if not isinstance(payload, bytes | str):
        payload = json.dumps(payload)
    return "/".join(levels), payload, draw(st.booleans())


def check_any_traffic(case, traffic):
    wire = case.wire()
    for topic, payload, retained in traffic:
        with contextlib.suppress(MalformedEvent):
            wire.send(topic, payload, retained=retained, after=1)
    for event in wire.events:
        assert msgspec.json.decode(msgspec.json.encode(event), type=type(event)) == event
        about = event.about
        assert bool(event.state) != bool(about)
        texts = (event.device, event.state, *((about.label, about.area, about.identity) if about else ()))
        assert all(len(text or "") <= 255 for text in texts)
        assert not about or all(is_topic(command.topic) for command in about.commands.values())
        assert event.property in (None, "temperature") or 0 <= float(event.state) <= 100


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(CASES), st.lists(messages(), min_size=10, max_size=30))
def test_any_traffic_gives_sound_events_or_a_malformed_event(case, traffic):
    check_any_traffic(case, traffic)
