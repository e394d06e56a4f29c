"""kill -9, a full disk and a damaged journal, on real processes."""

import resource
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from edgerec.journal.store import Journal
from tests.support.brokers import daemon, needs_mosquitto, wait_for, wait_until_stored
from tests.support.helpers import ROOT, daily, document, error, offered
from tests.support.kills import survive_kills


@needs_mosquitto
def test_kills_lose_nothing_and_count_nothing_twice(tmp_path):
    survive_kills(tmp_path, kills=20, count=2000)


@needs_mosquitto
def test_what_was_stored_but_not_acknowledged_is_not_counted_again(port, client, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import paho.mqtt.client\npaho.mqtt.client.Client.ack = lambda *_: None\n"
    )
    press = {"device": "event.remote", "state": "single"}
    with daemon(port, tmp_path, env={"PYTHONPATH": str(tmp_path)}) as process:
        client.wait_status("online")
        for _ in range(3):
            client.send(press)
        client.ask("light.a", "on", "a")
        wait_until_stored(tmp_path, "a")
        process.kill()
    client.wait_status("offline")
    with daemon(port, tmp_path):
        client.send(press)
        client.ask("light.a", "off", "b")
    found = document("inspect", tmp_path)
    assert (found["events"], found["ignored"]) == (6, {"duplicate": 4})


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
def test_on_a_full_disk_it_recommends_says_so_and_catches_up(port, client, tmp_path):
    with daemon(port, tmp_path) as process:
        client.wait_status("online")
        client.ask("light.a", "on", "a")
        limits = resource.prlimit(process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (4096, limits[1]))
        for i in range(60):  # more than a broker keeps in flight
            one = client.ask("light.a", ("off", "on")[i % 2], f"b{i}", cause="person")
        assert offered(one) == [("light.a", "off")]
        statistics = client.latest("edgerec/statistics", lambda s: not s["recording"])
        assert "not recording" in statistics["trouble"][0] and "not recording" in process.log()
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, limits)
        wait_for(lambda: "recording again" in process.log())
    assert document("inspect", tmp_path)["events"] == 61


FILL_AND_RESTART = """
import pathlib, subprocess, sys
from tests.support.brokers import Client, daemon
folder, port = pathlib.Path(sys.argv[1]), int(sys.argv[2])
subprocess.run(["mount", "-t", "tmpfs", "-o", "size=2m", "none", folder], check=True)
with Client(port) as client:
    for state in ("on", "off"):
        with daemon(port, folder) as process:
            client.wait_status("online")
            for i in range(100):
                one = client.ask("light.a", f"{state} {i % 2}", f"{state}{i}", cause="person")
            said = "not recording" in process.log()
        client.wait_status("offline")
        subprocess.run(["dd", "if=/dev/zero", f"of={folder}/{state}"], capture_output=True)
assert said and len(one["recommendations"]) == 3
"""


def test_it_starts_on_a_disk_that_is_full(port, tmp_path):
    isolated = ["unshare", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*isolated, "true"], capture_output=True).returncode:
        pytest.skip("needs a mount namespace")
    subprocess.run(
        [*isolated, sys.executable, "-c", FILL_AND_RESTART, tmp_path, str(port)], cwd=ROOT, check=True
    )


def overwrite(content):
    return content[:40_960] + b"\xa5" * 4096 + content[45_056:]


@pytest.mark.parametrize(
    ("damage", "least"),
    [(overwrite, 0.9), (lambda content: content[:-20_000], 0.6), (lambda content: b"x" * len(content), 0)],
)
def test_a_damaged_journal_is_set_aside_and_salvaged(port, client, tmp_path, damage, least):
    events = daily(300, "light.hall")
    with Journal(tmp_path, create=True) as journal:
        journal.merge(events)
    damaged = damage(journal.path.read_bytes())
    journal.path.write_bytes(damaged)
    assert "is damaged" in error("inspect", tmp_path)
    with daemon(port, tmp_path) as process:
        client.wait_status("online")
        client.ask("light.a", "on", "a")
        assert "set aside" in process.log() and "Traceback" not in process.log()
    (aside,) = tmp_path.glob("journal.damaged-*.sqlite")
    assert aside.read_bytes()[40_960:] == damaged[40_960:]
    assert document("inspect", tmp_path)["events"] > least * len(events)


def test_a_newer_journal_is_refused_and_left_alone(port, tmp_path):
    with closing(sqlite3.connect(tmp_path / "journal.sqlite")) as db:
        db.execute("PRAGMA user_version = 99")
    with daemon(port, tmp_path) as process:
        assert process.wait(20) == 1 and "newer edgerec" in process.log()
    assert not list(tmp_path.glob("*damaged*"))
