"""doctor, watch, clear, history export and forget, and retention."""

import subprocess
import sys
import time

import msgspec
import pytest
from msgspec.structs import replace

from edgerec.demo.embedded_broker import HOST, free_port
from edgerec.home.clock import DAY
from edgerec.importers.history import load_history
from edgerec.journal.store import Journal
from edgerec.simulation.simulate import MONDAY
from firmware_bridge.device_record import DeviceRecord
from tests.support.brokers import Client, daemon, mosquitto, needs_mosquitto, wait_for, wait_until_stored
from tests.support.helpers import at, daily, document, error, numbered, offered, ok, run


def journalled(folder, events):
    with Journal(folder, create=True) as journal:
        journal.merge(events)
    return folder


def stored(folder):
    return b"".join(path.read_bytes() for path in folder.iterdir())


def test_doctor_reports_a_healthy_hub(port, client, tmp_path):
    journalled(tmp_path, daily(10, "light.hall"))
    client.publish("zigbee2mqtt/desk", {"state": "ON", "brightness": 1}, retain=True)
    config = tmp_path / "edgerec.toml"
    config.write_text(f'[serve]\nbroker = "{HOST}:{port}"\nstate-dir = "{tmp_path}"\n')
    with daemon(port, tmp_path):
        client.wait_status("online")
        client.send("nonsense")
        client.ask("light.hall", "on", "a")
        client.latest("edgerec/statistics", lambda s: s["dropped"])
        text = ok("doctor", "--config", config, "--listen", 0)
    for part in (
        "online",
        "read and written",
        "zigbee2mqtt: 1 control",
        "malformed: 1",
        "person ",
        "--timezone",
    ):
        assert part in text


def test_doctor_names_a_device_once_that_both_the_broker_and_the_journal_know(port, client, tmp_path):
    journalled(tmp_path, [at(0, "zigbee2mqtt/desk", "on")])
    client.publish("zigbee2mqtt/desk", {"state": "ON", "brightness": 1}, retain=True).wait_for_publish()
    found = document("doctor", "--broker", f"{HOST}:{port}", "--state-dir", tmp_path, "--listen", 0)
    assert [one["text"] for one in found["findings"] if one["subject"] == "controls"] == ["zigbee2mqtt/desk"]


def test_a_mistyped_device_or_folder_gets_a_hint_and_changes_nothing(tmp_path):
    state = journalled(tmp_path / "state", [at(0, "zigbee2mqtt/bedroom_blind", "open"), at(1, "a", "on")])
    for command in (("device", "set", "--hide"), ("history", "forget", "--device")):
        said = error(*command, "Bedroom blind", "--state-dir", state)
        assert "did you mean 'zigbee2mqtt/bedroom_blind'?" in said
        assert "device list" in error(*command, "kettle", "--state-dir", state)
        assert "not a state folder" in error(*command, "a", "--state-dir", tmp_path / "stat")
    assert list(tmp_path.iterdir()) == [state] and document("inspect", state)["events"] == 2


def test_doctor_names_what_is_wrong(tmp_path):
    (tmp_path / "journal.sqlite").write_text("x" * 5000)
    result = run("doctor", "--broker", f"{HOST}:{free_port()}", "--state-dir", tmp_path)
    assert result.exit_code == 1
    assert "cannot be reached" in result.stdout and "is damaged" in result.stdout and "2. " in result.stdout


@needs_mosquitto
def test_doctor_finds_the_stall_of_nagles_algorithm():
    with mosquitto(settings="allow_anonymous true") as port:
        assert "set_tcp_nodelay true" in ok("doctor", "--broker", f"{HOST}:{port}", "--listen", 0)


def test_watch_shows_actions_lists_and_the_hit_rate_as_plain_text(port, client, tmp_path):
    events, out = numbered(daily(8, "light.\x1b[31mhall")), tmp_path / "out"
    command = [sys.executable, "-m", "edgerec", "watch", "--broker", f"{HOST}:{port}"]
    with daemon(port, tmp_path, "--clock", "events"), out.open("w") as stream:
        client.wait_status("online")
        with subprocess.Popen(command, stdout=stream) as watch:
            try:
                wait_for(lambda: "The daemon is online" in out.read_text())
                for event in events:
                    client.send(msgspec.json.encode(event))
                    client.until(event.id)
                rates = client.latest("edgerec/statistics", lambda s: s["hit_rate"]["targets"] >= 46)[
                    "hit_rate"
                ]
                wait_for(lambda: "Hit rate" in out.read_text())
            finally:
                watch.terminate()
    assert 0.7 < rates["hr@1"] <= rates["listed"] and 0.5 < rates["baseline_hr@1"] < 1
    text = out.read_text()
    assert "person      Turn on Kettle" in text and "% Turn off Kettle (" in text and "\x1b" not in text


@needs_mosquitto
def test_clear_leaves_nothing_on_the_broker(port, client, tmp_path):
    clear = ("clear", "--broker", f"{HOST}:{port}", "--state-dir", tmp_path)
    with daemon(port, tmp_path):
        client.latest("edgerec/statistics")
        assert "stop it first" in error(*clear)
    ok(*clear)
    client.send({"device": "light.a", "state": "on"}).wait_for_publish()
    with Client(port) as newcomer:
        newcomer.client.subscribe("#")
        newcomer.publish("end", "{}")
        wait_for(lambda: newcomer.heard)
        assert list(newcomer.heard) == ["end"]
    with daemon(port, tmp_path):
        client.wait_status("online")
        client.ask("light.b", "on", "b")
    assert document("inspect", tmp_path)["events"] == 1


def test_an_export_made_while_serving_is_a_history(port, client, tmp_path):
    state, copy = journalled(tmp_path / "state", daily(10, "light.hall")), tmp_path / "copy.sqlite"
    with daemon(port, state):
        client.wait_status("online")
        client.ask("light.a", "on", "a")
        wait_until_stored(state, "a")
        assert "81 events" in ok("history", "export", "--state-dir", state, "--out", copy)
    assert document("inspect", copy) == document("inspect", state)
    assert document("import", copy, "--state-dir", tmp_path / "other")["added"] == 81
    assert "overwritten" in error(
        "history", "export", "--state-dir", state, "--out", state / "journal.sqlite"
    )
    assert sorted(path.name for path in tmp_path.iterdir()) == ["copy.sqlite", "other", "state"]


def test_a_forgotten_device_is_gone_from_lists_and_files_under_every_name(port, client, tmp_path):
    renamed = [at(0, "light.former", "", about=DeviceRecord(identity="1")), at(1, "light.former", "on")]
    renamed += [at(2, "light.secret", "", about=DeviceRecord(identity="1"))]
    renamed += [at(3, "light.group", "", about=DeviceRecord(members=("light.secret", "light.bath")))]
    journalled(tmp_path, [*renamed, *daily(200, "light.secret")])
    with daemon(port, tmp_path):
        client.wait_status("online")
    client.wait_status("offline")
    with daemon(port, tmp_path):
        client.wait_status("online")
        assert ("light.secret", "on") in offered(client.ask("light.bath", "on", "a"))
        assert "Forgot 403 events" in ok(
            "history", "forget", "--state-dir", tmp_path, "--device", "light.sec*"
        )
        wait_for(lambda: ("light.secret", "on") not in offered(client.lists.get(timeout=20)))
        assert b"secret" not in stored(tmp_path)
    assert (
        b"secret" not in stored(tmp_path)
        and b"light.former" not in stored(tmp_path)
        and b"bath" in stored(tmp_path)
    )
    assert "no device is named" in error(
        "history", "forget", "--state-dir", tmp_path, "--device", "light.secret"
    )


@pytest.mark.parametrize(
    ("options", "left"),
    [
        (("--person", "guest"), "ade"),
        (("--since", "2026-01-06", "--until", "2026-01-06"), "ae"),
        (("--until", "2026-01-06T12:00", "--device", "d"), "abce"),
    ],
)
def test_a_person_or_a_period_is_forgotten(tmp_path, options, left):
    events = [at(0, "a", "on", user="other"), at(DAY, "b", "on", user="guest", context_id="1")]
    events += [at(DAY + 1, "c", "on", parent_id="1"), at(DAY + 2, "d", "on"), at(2 * DAY, "e", "on")]
    journalled(tmp_path, events)
    ok("history", "forget", "--state-dir", tmp_path, "--timezone", "UTC", *options)
    assert "".join(event.device for event in load_history(tmp_path).events) == left
    assert "say what to forget" in error("history", "forget", "--state-dir", tmp_path)


def test_retention_drops_old_events_and_keeps_standing_answers(port, client, tmp_path):
    today = int((time.time() - MONDAY) // DAY)
    events = [*daily(5, "light.old", today - 50), *daily(5, "light.new", today - 6)]
    journalled(tmp_path, [at((today - 60) * DAY, "light.bath", "on", feedback="never"), *events])
    with daemon(port, tmp_path, "--keep-days", 30) as process:
        wait_for(lambda: "dropped 40 events" in process.log())
        wait_for(
            lambda: (
                set(offered(client.lists.get(timeout=20))) == {("light.new", "on"), ("switch.kettle", "on")}
            )
        )
    assert b"light.old" not in stored(tmp_path)


def test_a_forgotten_garage_door_is_not_offered_by_the_running_daemon(port, client, tmp_path):
    journalled(
        tmp_path, [at(0, "cover.a", "", about=DeviceRecord(category="garage")), at(1, "cover.a", "open")]
    )
    with daemon(port, tmp_path, "--clock", "events") as process:
        client.wait_status("online")
        ok("history", "forget", "--state-dir", tmp_path, "--device", "cover.a")
        assert b"cover.a" not in (tmp_path / "journal.sqlite").read_bytes()
        wait_for(lambda: "rebuilding" in process.log())
        for number, (device, state) in enumerate(
            [(d, s) for s in ("open", "closed") for d in ("cover.a", "cover.b")]
        ):
            one = client.ask(device, state, str(number), time=MONDAY + 500 * (number + 1))
    assert offered(one) == [("cover.b", "open")]


@pytest.mark.parametrize("running", [True, False])
def test_what_was_forgotten_does_not_stay_in_retained_topics(port, client, tmp_path, running):
    events = [replace(e, device=e.device.replace("front", "secret")) for e in daily(31, "light.secret")[:-4]]
    journalled(tmp_path, events)

    def retained():
        with Client(port) as late:
            late.client.subscribe("edgerec/#")
            late.publish("edgerec/end", "x")
            wait_for(lambda: "edgerec/end" in late.heard)
            return {topic for topic, payloads in late.heard.items() if b"ecret" in payloads[-1]}

    with daemon(port, tmp_path, "--clock", "events", "--list-for-person", "a/#") as process:
        wait_for(
            lambda: (
                retained()
                == {
                    "edgerec/recommendations",
                    "edgerec/recommendations/person/a%2F%23",
                    "edgerec/suggestions",
                }
            )
        )
        if not running:
            process.terminate()
            client.wait_status("offline")
        ok("history", "forget", "--state-dir", tmp_path, "--device", "*secret*")
        wait_for(lambda: not retained())


def test_forget_says_so_if_the_broker_cannot_be_reached(tmp_path):
    journalled(tmp_path, daily(1, "light.hall"))
    result = run(
        "history",
        "forget",
        "--state-dir",
        tmp_path,
        "--device",
        "light.hall",
        "--broker",
        f"{HOST}:{free_port()}",
    )
    assert (
        result.exit_code == 0
        and "may still hold a list" in result.stderr
        and "cannot be reached" in result.stderr
    )


@needs_mosquitto
def test_forget_signs_in_at_the_daemons_last_broker(tmp_path):
    users, state = tmp_path / "users", journalled(tmp_path / "state", daily(1, "light.hall"))
    subprocess.run(["mosquitto_passwd", "-c", "-b", users, "edgerec", "secret"], check=True)
    sign_in, forget = ("--username", "edgerec", "--password", "secret"), ("history", "forget", "--state-dir")
    with mosquitto(settings=f"password_file {users}") as port:
        with daemon(port, state, *sign_in) as process:
            wait_for(lambda: "online at" in process.log())
        assert "Not authorized" in run(*forget, state, "--device", "light.bath").stderr
        result = run(*forget, state, "--device", "light.hall", *sign_in)
    assert result.exit_code == 0 and result.stderr == ""


def test_the_list_of_a_viewer_that_is_no_longer_named_is_removed(port, client, tmp_path):
    client.client.subscribe("edgerec/recommendations/#")
    client.publish("edgerec/recommendations/area/Old", "{}", retain=True).wait_for_publish()
    with daemon(port, journalled(tmp_path, daily(2, "light.hall")), "--list-for-area", "Küche"):
        assert client.latest("edgerec/recommendations/area/Küche")["recommendations"]
        wait_for(lambda: client.heard["edgerec/recommendations/area/Old"][-1] == b"")
