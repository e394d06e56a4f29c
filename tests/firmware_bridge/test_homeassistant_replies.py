"""What the WebSocket client makes of Home Assistant's replies, odd ones included. No socket is involved."""

import copy
import json
import random
import time
from collections import Counter, deque
from contextlib import suppress

import msgspec
import pytest

from edgerec.importers.history import load_history
from firmware_bridge.event import Event
from firmware_bridge.homeassistant.api import Api
from firmware_bridge.homeassistant.follower import Follower
from tests.support.entity_states import iso, state
from tests.support.hub_script import HubScript, peoples_actions

NOW = float(int(time.time()))
ODD = [
    None,
    True,
    -1,
    7,
    1e300,
    4e9,
    "",
    "nan",
    "x" * 300,
    "9999-12-31T23:59:59+00:00",
    [],
    [[]],
    {},
    {"a": 1},
]


def entity(name, value, when, context=None):
    attributes = {"friendly_name": name, "brightness": 9, "color_mode": "hs", "rgb_color": [1, 2, 3]}
    return {"entity_id": name, **state(value, when, context or {"id": f"c{when}"}, **attributes)}


def switched(name, when, user):
    context = {"id": f"c{when}", "parent_id": None, "user_id": user}
    data = {
        "entity_id": name,
        "old_state": entity(name, "on", 1),
        "new_state": entity(name, "off", when, context),
    }
    return {"time_fired": iso(when), "data": data, "context": context}


def replies(user="resident"):
    """In each list, the first record is about `light.odd`, and the rest about `light.hall`."""
    names = ("light.odd", "light.hall")
    return {
        "get_config": [{"state": "RUNNING", "time_zone": "UTC"}],
        "auth/current_user": [{"id": "me", "name": "edgerec", "is_admin": True}],
        "config/auth/list": [
            {"id": "odd", "name": "Supervisor", "system_generated": False, "credentials": [{"type": "x"}]},
            {"id": "apps", "name": "Supervisor", "system_generated": True, "credentials": []},
            {"id": "cloud", "name": "Home Assistant Cloud", "system_generated": True, "credentials": []},
        ],
        "config/area_registry/list": [{"area_id": "odd", "name": "Odd"}, {"area_id": "up", "name": 101}],
        "config/device_registry/list": [
            {"id": "odd", "name": "Odd", "area_id": "odd", "parent_device_id": "odd"},
            {"id": "strip", "name": 5, "area_id": "up"},
            {"id": "outlet", "area_id": None, "parent_device_id": "strip"},
        ],
        "config/entity_registry/list": [
            {
                "id": "o",
                "entity_id": names[0],
                "device_id": "odd",
                "options": {"switch_as_x": {"entity_id": 1}},
            },
            {"id": "h", "entity_id": names[1], "device_id": "outlet"}
            | {"options": {"switch_as_x": {"entity_id": "r"}}},
            {"id": "r", "entity_id": "switch.relay", "hidden_by": "integration"},
        ],
        "get_states": [entity(name, "on", NOW - 50) for name in names],
        "history/history_during_period": [[{"s": "off", "lu": NOW - 100, "a": {}}] for _ in names],
        "logbook/get_events": [
            {"entity_id": name, "state": "on", "when": NOW - 70 + 20 * i, "context_user_id": user}
            | {"context_event_type": "call_service", "context_domain": "light", "context_service": "turn_on"}
            for i, name in enumerate(names)
        ],
        "live": [switched(name, NOW - 20 + 9 * i, user) for i, name in enumerate(names)],
    }


class Peer:
    """Stands in for the connection, and ends it once it has nothing more to say."""

    def __init__(self, answers):
        self.answers, self.waiting, self.subscription = answers, deque(), None

    def send(self, payload, text):
        request = json.loads(payload)
        kind, reply = request["type"], {"id": request["id"], "type": "result", "success": True}
        result = self.answers.get(kind)
        if kind in ("get_config", "auth/current_user"):
            result = result[0]
        elif kind.startswith("history"):
            result = dict(zip(("light.odd", "light.hall"), result, strict=True))
        self.waiting += [["noise"], reply | {"result": result}]
        if kind == "logbook/event_stream":
            self.waiting.append(reply | {"type": "event", "event": {}})
        elif request.get("event_type") == "state_changed":
            self.subscription = request["id"]

    def recv(self, timeout, decode):
        if not self.waiting:
            raise EOFError
        return json.dumps(self.waiting.popleft()).encode()


def followed(answers):
    events, peer = [], Peer(answers)
    follower, api = Follower(NOW - 100, Counter(), events.extend), Api(peer)
    follower.catch_up(api)
    peer.waiting += [{"id": peer.subscription, "type": "event", "event": e} for e in answers["live"]]
    with suppress(EOFError):
        follower.follow(api)
    return events


def places(holder, key):
    yield holder, key
    value = holder[key]
    for inner in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield from places(value, inner)


@pytest.mark.parametrize("kind", replies())
def test_an_odd_record_costs_only_itself(kind):
    def of_hall(events):
        return [(e.time, e.state, e.about) for e in events if e.device == "light.hall" and not e.seed]

    rng, whole = random.Random(kind), of_hall(followed(replies()))
    assert [value for _, value, _ in whole] == ["", "on", "on", "off"]
    for _ in range(60):
        answers = replies()
        for _ in range(rng.randint(1, 2)):
            holder, key = rng.choice(list(places(answers[kind], 0)))
            holder[key] = copy.deepcopy(rng.choice(ODD))
        events = followed(answers)
        assert of_hall(events) == whole, answers[kind][0]
        assert all(0 < event.time < NOW + 3600 for event in events)
        assert msgspec.json.decode(msgspec.json.encode(events), type=list[Event]) == events


def test_the_registry_gives_a_child_its_parents_area_and_a_wrapper_its_switch():
    (about,) = [event.about for event in followed(replies()) if event.about and event.device == "light.hall"]
    assert (about.area, about.wraps) == ("101", ("switch.relay",))


def test_the_registries_beside_a_database_are_read(tmp_path):
    hub, answers = HubScript(), replies()
    hub.set(0, "light.hall", "on")
    (tmp_path / ".storage").mkdir()
    for name, key in (("area", "areas"), ("device", "devices"), ("entity", "entities")):
        stored = {"data": {key: [7, *answers[f"config/{name}_registry/list"]]}}
        (tmp_path / ".storage" / f"core.{name}_registry").write_text(json.dumps(stored))
    about = hub.events("recorder", tmp_path)[0].about
    assert (about.area, about.wraps) == ("101", ("switch.relay",))
    (tmp_path / ".storage" / "core.area_registry").write_text("{")
    assert load_history(tmp_path / "recorder", "UTC").skipped["unreadable area registry"] == 1


@pytest.mark.parametrize(("user", "count"), [("apps", 0), ("cloud", 2), ("odd", 2), ("resident", 2)])
def test_only_the_supervisors_user_is_a_program(user, count):
    actions = peoples_actions(followed(replies(user)))
    assert [a.user for a in actions if a.state.device.key == "light.hall"] == [user] * count
