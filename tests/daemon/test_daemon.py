"""The daemon as a process, against a real broker."""

import importlib
import signal
import time
from datetime import datetime
from pathlib import Path

import grimp
import msgspec
import pytest
from msgspec.structs import replace

from edgerec.daemon.home_loader import HomeLoader
from edgerec.daemon.rebuild import rebuild
from edgerec.engine import Engine
from edgerec.home.clock import DAY
from edgerec.journal import snapshot
from edgerec.journal.schema import SNAPSHOT
from edgerec.journal.store import Journal
from firmware_bridge.device_record import Command, DeviceRecord
from firmware_bridge.event import HOME_ASSISTANT
from tests.support.brokers import daemon, wait_for, wait_until_stored
from tests.support.helpers import at, daily, document, error, numbered, offered, ok, replayed, write_csv


def feed(client, events, expected):
    """Send each event and wait for its list, if it has one."""
    answered = {one["after"] for one in expected if one["time"][17:23] != "00.000"}
    lists = []
    for event in events:
        client.send(msgspec.json.encode(event)).wait_for_publish()
        if event.id in answered:
            lists += client.until(event.id)
    return lists


@pytest.fixture
def story(events):
    """Events of which each changes Home, none on a whole minute."""
    states, kept = {}, []
    for event in events[:900]:
        if states.get(event.device) != event.state and not event.device.startswith("sensor."):
            kept.append(replace(event, time=round(event.time + 0.125, 3), user=None, area=None, details=None))
            states[event.device] = event.state
    return numbered(kept)


def restored(journal):
    engine = Engine(None, "UTC")
    assert HomeLoader(engine, journal, lambda: float("inf")).work(600)
    return engine.home


def test_the_daemon_publishes_the_lists_that_replay_prints(port, client, story, model_file, tmp_path):
    expected = replayed(write_csv(tmp_path / "home.csv", story), "--model", model_file)
    with daemon(port, tmp_path, "--clock", "events", "--model", model_file):
        client.wait_status("online")
        assert feed(client, story, expected) == expected
    assert len(expected) > len(story) > 500


@pytest.mark.parametrize("end", ["stop", "kill", "damage the snapshot"])
def test_a_restart_changes_no_list(port, client, story, tmp_path, end):
    story = story[:300]
    expected = replayed(write_csv(tmp_path / "home.csv", story))
    with daemon(port, tmp_path, "--clock", "events") as process:
        client.wait_status("online")
        lists = feed(client, story[:200], expected)
        wait_until_stored(tmp_path, "e199")
        process.send_signal(signal.SIGKILL if end == "kill" else signal.SIGTERM)
        assert process.wait(10) == (-9 if end == "kill" else 0)
    client.wait_status("offline")
    if end == "damage the snapshot":
        path = tmp_path / SNAPSHOT
        path.write_bytes(path.read_bytes()[:5000])
    with daemon(port, tmp_path, "--clock", "events"):
        client.wait_status("online")
        assert client.until("e199") == lists[-1:]
        assert lists + feed(client, story[200:], expected) == expected


def test_a_snapshot_spares_the_rebuild(home_csv, tmp_path):
    ok("import", home_csv, "--state-dir", tmp_path)
    with Journal(tmp_path) as journal:
        home = restored(journal)
        home.last_id = "only in the snapshot"
        snapshot.save(journal, journal.revision, home)
        assert restored(journal).last_id == "only in the snapshot"
        journal.merge(daily(1, "light.hall"))
        assert restored(journal).last_id is None


def test_a_snapshot_holds_all_that_a_hubs_events_leave_in_home(tmp_path):
    about = DeviceRecord(
        "Hall", "light", identity="1", members=("a",), commands={"on": Command("a/set", "ON")}
    )
    events = [
        at(0, "light.hall", "", about=about),
        *(replace(e, cause="unknown") for e in daily(9, "light.hall")),
    ]
    events += [at(10 * DAY, "light.hall", "on", feedback=answer) for answer in ("accept", "dismiss", "never")]
    events += [
        at(10 * DAY + 1, "light.hall", "9", property="brightness", command=call) for call in (True, False)
    ]
    with Journal(tmp_path, create=True) as journal:
        journal.merge(replace(event, route=HOME_ASSISTANT, context_id=str(event.time)) for event in events)
        snapshot.save(journal, journal.revision, restored(journal))
        _, home = snapshot.load(journal)
    assert home.automations.rules() and home.devices.by_key["light.hall"].about == about


def test_forgetting_does_not_wait_for_a_rebuild(home_csv, tmp_path):
    ok("import", home_csv, "--state-dir", tmp_path)
    with Journal(tmp_path) as journal:
        rebuilding = rebuild(journal)
        next(rebuilding)
        ok("history", "forget", "--state-dir", tmp_path, "--until", "2026-01-06")
        rebuilding.close()


def test_a_forgotten_device_gets_its_record_back_when_it_reports_and_not_before(port, client, tmp_path):
    state = {"type": "binary", "name": "state", "property": "state", "access": 7}
    exposes = [{"type": "light", "features": [state | {"value_on": "ON", "value_off": "OFF"}]}]
    lamp = {
        "friendly_name": "Hall",
        "ieee_address": "0x1",
        "type": "Router",
        "definition": {"exposes": exposes},
    }

    def entries(key, *states):
        for state in states:
            client.publish("zigbee2mqtt/Hall", {"state": state})
        return client.ask("sensor.marker", key, key)["recommendations"]

    with daemon(port, tmp_path) as process:
        client.wait_status("online")
        client.publish("zigbee2mqtt/bridge/devices", [lamp])
        (before,) = entries("a", "OFF", "ON", "OFF")
        wait_until_stored(tmp_path, "a")
        ok("history", "forget", "--state-dir", tmp_path, "--device", before["device"])
        wait_for(lambda: "rebuilding" in process.log())
        assert entries("b") == []
        assert not any(b"Hall" in path.read_bytes() for path in tmp_path.iterdir())
        (after,) = entries("c", "ON", "OFF")
    assert (after["label"], after["command"]) == (before["label"], before["command"])


def test_malformed_messages_are_counted_logged_and_skipped(port, client, tmp_path):
    bad = [b"\xff\xfe", b"{", b"[]", b'{"device": "a", "token": "hush"}', b"x" * 2_000_000, b"[" * 9000] * 5
    with daemon(port, tmp_path) as process:
        client.wait_status("online")
        for payload in bad:
            client.send(payload)
        client.ask("never.seen", "on", "a", token="hush")
        assert offered(client.ask("never.seen", "off", "b")) == [("never.seen", "on")]
        client.send({"device": "never.seen", "state": "on", "id": "a"})
        assert offered(client.ask("other", "on", "c")) == [("never.seen", "on")]
        log = process.log()
    assert "skipped a malformed message (4 so far): Object missing required field `state`" in log
    assert "Traceback" not in log and "hush" not in log
    assert not any(b"hush" in path.read_bytes() for path in tmp_path.iterdir())
    assert document("inspect", tmp_path)["ignored"] == {"malformed": 30, "duplicate": 1}


def test_a_retained_event_is_no_action_and_a_future_one_does_not_move_the_clock(port, client, tmp_path):
    client.send({"device": "light.old", "state": "on"}, retain=True).wait_for_publish()
    with daemon(port, tmp_path):
        client.wait_status("online")
        one = client.ask("light.a", "on", "a", time="2099-01-01T00:00:00Z")
    assert datetime.fromisoformat(one["time"]).timestamp() <= time.time()
    assert [action["device"] for action in document("inspect", tmp_path)["actions"]] == ["light.a"]


def test_a_list_comes_on_the_whole_minute(port, client, tmp_path):
    # The daemon's wall clock is shifted, so that the minute turns five seconds after it starts.
    (tmp_path / "sitecustomize.py").write_text(
        "import time\nreal = time.time\nshift = 55 - real() % 60\ntime.time = lambda: real() + shift\n"
    )
    with daemon(port, tmp_path, env={"PYTHONPATH": str(tmp_path)}):
        times = [client.lists.get(timeout=70)["time"] for _ in range(2)]
    assert times[1].endswith(":00.000+00:00")


def test_a_running_daemon_picks_up_an_import(port, client, tmp_path):
    with daemon(port, tmp_path, "--top-k", "2"):
        client.wait_status("online")
        assert offered(client.ask("switch.kettle", "on", "a")) == []
        ok("import", write_csv(tmp_path / "past.csv", daily(10, "light.hall")), "--state-dir", tmp_path)
        found = wait_for(lambda: offered(client.lists.get(timeout=20)))
    assert found[0] == ("switch.kettle", "off") and len(found) == 2


def test_a_missing_model_is_named(tmp_path):
    assert "none.onnx: No such file" in error("replay", tmp_path, "--model", "none.onnx")


def test_the_snapshots_key_covers_all_that_home_imports():
    graph = grimp.build_graph("edgerec", "firmware_bridge", cache_dir=None)
    needed = graph.find_upstream_modules("edgerec.home.home") | {"edgerec.home.home"}
    files = {Path(importlib.import_module(name).__file__) for name in needed}
    assert len(files) > 30 and files <= set(snapshot.keyed_sources())


def test_it_needs_a_source(tmp_path):
    assert "--broker, --home-assistant or both" in error("serve", "--state-dir", tmp_path)
