"""Brokers that are away, silent or strict, and rival daemons. Each case recovers or says why not."""

import shutil
import signal
import socket
import subprocess
import time
from datetime import UTC

import pytest

from edgerec.demo.embedded_broker import HOST, free_port
from firmware_bridge.router import DIALECTS, Router
from tests.support.brokers import PROCESSES, Client, any_broker, daemon, mosquitto, needs_mosquitto, wait_for
from tests.support.dialect_cases import CASES, started
from tests.support.helpers import ROOT, offered, run
from tests.support.telemetry import telemetry

ANYONE = "allow_anonymous true\nset_tcp_nodelay true"
IMPATIENT = """
import firmware_bridge.connection as connection, edgerec.daemon.mqtt.rights as rights
connection.KEEPALIVE, connection._GREETING, rights._ECHO, rights._FIRST_SILENCE = 5, 1, 1, 1
"""


@pytest.fixture
def impatient(tmp_path):
    """Shortens the daemon's waits."""
    (tmp_path / "sitecustomize.py").write_text(IMPATIENT)
    return {"PYTHONPATH": str(tmp_path)}


def with_acl(folder, rules):
    (folder / "acl").write_text(f"topic readwrite #\n{rules}\n")  # the first line is the test's own client's
    subprocess.run(["mosquitto_passwd", "-b", "-c", folder / "users", "edgerec", "hush"], check=True)
    return mosquitto(settings=f"{ANYONE}\nacl_file {folder}/acl\npassword_file {folder}/users")


def test_it_waits_for_a_broker_and_reconnects(tmp_path):
    port = free_port()
    with daemon(port, tmp_path) as process:
        wait_for(lambda: "cannot be reached" in process.log())
        for state in ("on", "off"):
            with any_broker(port), Client(port) as client:
                client.wait_status("online")
                one = client.ask("light.a", state, state)
    assert offered(one) == [("light.a", "on")]


def test_a_broker_that_never_answers_is_named_and_tried_again(tmp_path, impatient):
    port = free_port()
    with daemon(port, tmp_path, env=impatient) as process:
        with socket.create_server((HOST, port)):
            wait_for(lambda: "does not answer" in process.log())
        with any_broker(port), Client(port) as client:
            client.wait_status("online")


@needs_mosquitto
def test_a_broker_that_freezes_is_noticed(port, client, tmp_path, impatient):
    with daemon(port, tmp_path, env=impatient) as process:
        client.wait_status("online")
        PROCESSES[port].send_signal(signal.SIGSTOP)
        wait_for(lambda: "stopped answering" in process.log(), 30)
        PROCESSES[port].send_signal(signal.SIGCONT)
        client.ask("light.a", "on", "a")
        client.wait_status("online")


@needs_mosquitto
@pytest.mark.parametrize(
    ("topic", "complaint"),
    [
        ("events", "nothing is heard on edgerec/events"),
        ("recommendations", "denied writing or reading edgerec/rec"),
    ],
)
def test_a_denied_topic_is_named(tmp_path, impatient, topic, complaint):
    rules = f"user edgerec\ntopic readwrite edgerec/#\ntopic deny edgerec/{topic}"
    with with_acl(tmp_path, rules) as port:
        url = f"mqtt://edgerec:hush@{HOST}:{port}"
        checked = run("doctor", "--broker", url, "--listen", 0)
        assert checked.exit_code == 1 and f"denied on edgerec/{topic}\n" in checked.stdout
        with daemon(url, tmp_path, env=impatient) as process:
            wait_for(lambda: complaint in process.log())


@needs_mosquitto
def test_the_shipped_acl_is_enough_and_lets_it_operate_nothing(tmp_path, impatient):

    def signed_in(client):
        client.username_pw_set("edgerec", "hush")

    rules = (ROOT / "deploy" / "mosquitto.acl").read_text()
    (tmp_path / "password").write_text("hush\n")
    options = ("--username", "edgerec", "--password-file", tmp_path / "password")
    with with_acl(tmp_path, rules) as port, Client(port) as home, Client(port, signed_in) as itself:
        for client in (home, itself):
            client.client.subscribe("#")
        with daemon(port, tmp_path / "state", *options, env=impatient) as process:
            home.wait_status("online")
            home.latest("homeassistant/device/edgerec/config")
            messages = [m for name in DIALECTS for part in telemetry(name, 4, 20, 0) for m in part]
            for topic, payload in [("zigbee2mqtt/bridge/info", "key"), *messages]:
                home.publish(topic, payload)
            itself.publish("zigbee2mqtt/hall/set", "ON")
            itself.publish("cmnd/kettle/POWER", "ON").wait_for_publish()
            home.ask("light.a", "on", "a")
            assert run("doctor", "--broker", f"{HOST}:{port}", *options, "--listen", 1.5).exit_code == 0
            assert "ERROR" not in process.log()
    assert {topic for topic, _ in messages} <= set(
        itself.heard
    ) and "zigbee2mqtt/bridge/info" not in itself.heard
    assert not {"zigbee2mqtt/hall/set", "cmnd/kettle/POWER"} & set(home.heard)


@needs_mosquitto
def test_the_shipped_acl_passes_every_default_topic_and_no_secret(tmp_path):
    topics = {one.replace("+", "x").replace("#", "x/y") for one in Router(UTC).topics}
    plain = [case for case in CASES if not case.mapping]
    for case in plain:
        topics |= {case.topic, *case.level[1:2], *case.online[:1], *(topic for topic, _ in case.setup)}
    commands = {
        command.topic for case in plain for command in started(case).about[case.device].commands.values()
    }
    secrets = {
        f"zigbee2mqtt/bridge/{name}" for name in ("info", "logging", "response/backup", "request/options")
    }
    secrets.add("zwave/_CLIENTS/ZWAVE_GATEWAY-hub/api/backupNVMRaw")
    rules = (ROOT / "deploy" / "mosquitto.acl").read_text()
    for text, may_send in ((rules, set()), (rules.replace("# topic write", "topic write"), commands)):
        with (
            with_acl(tmp_path, text) as port,
            Client(port) as home,
            Client(port, lambda client: client.username_pw_set("edgerec", "hush")) as itself,
        ):
            for client in (home, itself):
                client.client.subscribe("#")
                client.publish("edgerec/ready", "x").wait_for_publish()
            for topic in commands:
                itself.publish(topic, "from edgerec").wait_for_publish()
            for topic in (*topics, *commands, *secrets, "edgerec/end"):
                home.publish(topic, "x")
            wait_for(lambda: "edgerec/end" in itself.heard and "edgerec/end" in home.heard)
        assert (topics | commands) - set(itself.heard) == secrets & set(itself.heard) == set()
        assert {topic for topic, payloads in home.heard.items() if b"from edgerec" in payloads} == may_send


def test_two_daemons_cannot_share_a_state_folder(port, client, tmp_path):
    with daemon(port, tmp_path):
        client.wait_status("online")
        with daemon(port, tmp_path) as second:
            assert second.wait(20) == 1 and "another edgerec is serving" in second.log()
        assert client.ask("light.a", "on", "a") and client.status == "online"


@needs_mosquitto
def test_of_two_daemons_with_one_client_id_one_gives_way(port, client, tmp_path):
    with daemon(port, tmp_path / "a"):
        client.wait_status("online")
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    with daemon(port, tmp_path / "a") as one, daemon(port, tmp_path / "b") as other:
        (loser,) = wait_for(lambda: [process for process in (one, other) if process.poll() is not None])
        assert loser.returncode == 1 and "another client probably uses the id" in loser.log()
        time.sleep(0.5)
        assert client.ask("light.a", "on", "a") and None in (one.poll(), other.poll())
        client.wait_status("online")


def test_it_tells_systemd_that_it_is_alive_while_the_broker_is_down(tmp_path):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(f"\0edgerec-{free_port()}")
        systemd.settimeout(20)
        env = {"NOTIFY_SOCKET": "@" + systemd.getsockname()[1:].decode(), "WATCHDOG_USEC": "1000000"}
        with daemon(free_port(), tmp_path, env=env):
            assert [systemd.recv(100) for _ in range(3)] == [b"READY=1\nWATCHDOG=1"] * 3
