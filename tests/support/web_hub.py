"""A real daemon with its web app, Zigbee devices that answer it, and an HTTP client."""

import http.client
import json
import os
import shutil
import socket
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import pytest

from edgerec.daemon.web.keys import Grant, KeyStore
from edgerec.demo.embedded_broker import HOST, free_port
from edgerec.home.action import Action
from tests.support.brokers import Client, any_broker, daemon, wait_for
from tests.support.dialect_cases import BLIND, DEVICES, LIGHT, LOCK, Z, feature, listed

RELAY = {"type": "switch", "features": [feature("state")]}
HOSTILE = '<img src=x onerror="alert(1)"> {{7*7}}'
ZIGBEE = {
    **dict.fromkeys(("hall", "sofa", "desk", "bed", "balcony", "mute", HOSTILE), (LIGHT, "OFF")),
    **{"kettle": (RELAY, "OFF"), "oven": (RELAY, "OFF"), "front": (LOCK, "UNLOCK"), "blind": (BLIND, "OPEN")},
}


def action_id(name, state):
    return Action(name if "." in name else Z + name, "state", state).id


class Reply(NamedTuple):
    status: int
    body: Any
    headers: Any


class Web:
    """One key's client."""

    def __init__(self, port, key=None, **headers):
        self.port, self.key = port, key
        self.headers = headers | ({"Authorization": f"Bearer {key}"} if key else {})

    def send(self, method, path, body=None, **headers):
        if isinstance(body, dict):
            body, headers = json.dumps(body), {"Content-Type": "application/json", **headers}
        connection = http.client.HTTPConnection(HOST, self.port, timeout=60)
        try:
            connection.request(method, path, body, self.headers | headers)
            response = connection.getresponse()
            content = response.read()
        finally:
            connection.close()
        is_json = response.headers.get_content_type() == "application/json"
        return Reply(response.status, json.loads(content) if is_json else content, response.headers)

    def get(self, path):
        return self._accepted(self.send("GET", path))

    def post(self, path, **body):
        return self._accepted(self.send("POST", path, body))

    def refusal(self, path, **body):
        reply = self.send("POST" if body else "GET", path, body or None)
        assert reply.body.get("error"), reply
        return reply.status, reply.body["code"]

    def tiles(self, query=""):
        board = self.get(f"/api/list{query}")
        return {entry["id"]: entry for entry in board["recommendations"] + board["more"]}

    def press(self, name, state, **fields):
        """Its outcome."""
        press = self.post("/api/press", id=action_id(name, state), **fields)
        return self.get(f"/api/presses/{press['press']}")

    @contextmanager
    def stream(self, query=""):
        """Yields an iterator of each message's kind and content."""
        connection = http.client.HTTPConnection(HOST, self.port, timeout=30)
        connection.request("GET", f"/api/stream{query}", headers=self.headers)
        with connection.getresponse() as response:
            assert response.status == 200

            def messages():
                while kind := response.readline():
                    data, _ = response.readline(), response.readline()
                    yield kind[7:-1].decode(), json.loads(data[6:])

            yield messages()
        connection.close()

    def is_up(self):
        with suppress(OSError):
            return self.send("GET", "/health").status == 200

    @staticmethod
    def _accepted(reply):
        assert reply.status == 200, reply
        return reply.body


class Zigbee(Client):
    """Devices that do as they are told, but for `mute`. `commands` holds what each was told."""

    def __init__(self, port):
        self.commands = []
        super().__init__(port)
        self.client.message_callback_add(f"{Z}+/set", self._obey)
        self.client.subscribe(f"{Z}+/set")
        self.publish(
            DEVICES,
            [listed(name, exposes, address=name) for name, (exposes, _) in ZIGBEE.items()],
            retain=True,
        )
        for name, (_, state) in ZIGBEE.items():
            self.report(name, state, retain=True).wait_for_publish()

    def report(self, name, state, retain=False, **fields):
        if name == "blind":
            fields = {"position": 100 * (state == "OPEN"), **fields}
        return self.publish(Z + name, {"state": state, **fields}, retain)

    def _obey(self, _client, _userdata, message):
        name, command = message.topic.split("/")[1], json.loads(message.payload)
        self.commands.append((name, command))
        if name != "mute":
            self.report(name, **{"state": "ON", **command})


class Hub(NamedTuple):
    state: Any
    port: int  # the web app's
    zigbee: Zigbee
    process: Any

    @property
    def url(self):
        return f"http://{HOST}:{self.port}/"

    def client(self, name="Resident", role="resident", **grant):
        return Web(self.port, KeyStore(self.state).create_key(Grant(name, role, **grant)))

    def link(self, name="Resident", role="resident", **grant):
        return f"{self.url}sign-in#{KeyStore(self.state).invite(Grant(name, role, **grant))}"

    def settle(self):
        """Wait until the daemon has taken in all that the devices have sent."""
        self.zigbee.ask("binary_sensor.marker", (mark := os.urandom(4).hex()), mark)


@contextmanager
def running_hub(state, *options, port=None):
    port = port or free_port()
    with (
        any_broker() as broker,
        Zigbee(broker) as zigbee,
        daemon(broker, state, "--web", f"{HOST}:{port}", *options) as process,
    ):
        wait_for(lambda: zigbee.status == "online" or process.poll() is not None, 60)
        assert process.poll() is None, process.log()
        hub = Hub(state, port, zigbee, process)
        hub.settle()
        yield hub
        assert "Traceback" not in process.log(), process.log()


def raw(port, text=b""):
    connection = socket.create_connection((HOST, port), 30)
    connection.sendall(text)
    return connection


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        # Chromium's sandbox refuses to run as root.
        yield playwright.chromium.launch(executable_path=program, chromium_sandbox=os.geteuid() != 0)
