"""The daemon connects to what it was told, and what it keeps is its owner's alone."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.support.brokers import daemon, needs_mosquitto, wait_until_stored
from tests.support.helpers import ROOT, ok

ISOLATED = ["unshare", "--map-root-user", "--net"]
TOOLS = {name: shutil.which(name, path=f"{os.defpath}:/usr/sbin") for name in ("unshare", "strace", "ip")}
# Runs inside the namespace. Only the daemon's environment is cleared, and only it is traced.
SCENE = """
import json, subprocess, sys, time, urllib.request
from tests.support.brokers import Client, mosquitto
folder, strace, ip, path = sys.argv[1:]
subprocess.run([ip, "link", "set", "lo", "up"], check=True)
with mosquitto(1883) as port, Client(port) as client:
    trace = [strace, "-f", "-qq", "-o", f"{folder}/trace", "-e", "trace=connect,sendto,sendmsg,bind,execve"]
    serve = [sys.executable, "-m", "edgerec", "serve", "--broker", "127.0.0.1", "--state-dir", f"{folder}/s"]
    hub = ["--home-assistant", "http://127.0.0.1:8123", "--token-file", f"{folder}/token"]
    web = ["--web", "127.0.0.1:8099"]
    process = subprocess.Popen([*trace, *serve, *hub, *web], env={"PYTHONPATH": path}, cwd=folder)
    client.wait_status("online", 60)
    client.ask("light.a", "on", "a"), client.ask("light.a", "off", "b")
    assert b"<html" in urllib.request.urlopen("http://127.0.0.1:8099/sign-in").read()
    time.sleep(8)
    subprocess.run(["pkill", "-P", str(process.pid)], check=True)
    assert process.wait(20) == 0
"""


@needs_mosquitto
@pytest.mark.skipif(not all(TOOLS.values()), reason="needs unshare, strace and ip")
def test_it_makes_no_connection_but_those_configured(tmp_path):
    if subprocess.run([*ISOLATED, "true"], capture_output=True).returncode:
        pytest.skip("network namespaces are not allowed here")
    (tmp_path / "token").write_text("hush")
    command = [*ISOLATED, sys.executable, "-c", SCENE, tmp_path, TOOLS["strace"], TOOLS["ip"], ROOT]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=120)
    assert result.returncode == 0 and "hush" not in result.stderr, result.stderr
    trace = (tmp_path / "trace").read_text()
    addresses = set(re.findall(r"sa_family=AF_INET6?, sin6?_port=htons\((\d+)\)[^\"]*\"([^\"]+)\"", trace))
    assert addresses - {("0", "0.0.0.0")} == {(port, "127.0.0.1") for port in ("1883", "8123", "8099")}
    assert trace.count("execve(") == 1
    assert sorted(path.name for path in tmp_path.iterdir()) == ["s", "token", "trace"]


def test_state_files_are_private_and_hold_no_secret(port, client, tmp_path):
    state = tmp_path / "state"
    entity = {"entity_id": "lock.door", "state": "unlocked", "attributes": {"access_token": "hush"}}
    with daemon(port, state) as process:
        client.wait_status("online")
        for lock in ("LOCK", "UNLOCK"):
            client.publish("zigbee2mqtt/door", {"state": lock, "users": {"1": {"pin_code": "hush"}}})
        call = {
            "domain": "lock",
            "service": "unlock",
            "service_data": {"entity_id": "lock.door", "code": "hush"},
        }
        for kind, data in (
            ("call_service", call),
            ("state_changed", {"entity_id": "lock.door", "new_state": entity}),
        ):
            client.publish("ha/events", json.dumps({"event_type": kind, "event_data": data}))
        client.ask("light.a", "on", "a")
        wait_until_stored(state, "a")
        ok("history", "export", "--state-dir", state, "--out", state / "copy.sqlite")
        modes = {path.name: path.stat().st_mode & 0o077 for path in (state, *state.iterdir())}
        assert "hush" not in process.log()
    modes |= {path.name: path.stat().st_mode & 0o077 for path in state.iterdir()}
    assert len(modes) == 8 and not any(modes.values())
    assert b"lock.door" in (state / "copy.sqlite").read_bytes()
    assert not any(b"hush" in path.read_bytes() for path in state.iterdir())
