"""A real Home Assistant in a temporary folder: its process, its users and its API."""

import json
import os
import socket
import subprocess
import urllib.parse
import urllib.request
from contextlib import contextmanager, suppress

import pytest
from websockets.sync.client import connect

from edgerec.demo.embedded_broker import HOST
from tests.support.brokers import wait_for

PROGRAM = os.environ.get("HASS_PROGRAM")
needs_home_assistant = pytest.mark.skipif(
    not PROGRAM, reason="needs a real Home Assistant: run `python3 scripts/home_assistant.py`"
)

PASSWORD = "only-for-this-test"
_http = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def is_isolated():
    """Home Assistant listens on every interface and calls outside services, so it gets loopback alone."""
    return [name for _, name in socket.if_nameindex()] == ["lo"]


class Hass:
    def __init__(self, program, folder, configuration, environment=None):
        # With the repository on its path, it would find the integration without its being installed.
        self.environment = os.environ | {"PYTHONPATH": ""} | (environment or {})
        self.program, self.folder, self.url = program, folder, f"http://{HOST}:8123"
        self.token = self.process = None
        folder.mkdir(exist_ok=True)
        (folder / "configuration.yaml").write_text(configuration)

    def __enter__(self):
        assert is_isolated(), "Home Assistant must run in a network namespace with loopback only"
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        with (self.folder / "output.log").open("a") as log:
            self.process = subprocess.Popen(
                [self.program, "-c", self.folder, "--skip-pip"], stdout=log, stderr=log, env=self.environment
            )
        try:
            if self.token is None:
                wait_for(lambda: self._try("/api/onboarding"), 180)
                self._onboard()
            wait_for(lambda: (self._try("/api/config") or {}).get("state") == "RUNNING", 180)
        except BaseException:
            self.stop()
            raise

    def stop(self):
        self.process.terminate()
        try:
            self.process.wait(60)
        finally:
            self.process.kill()
        # The remaining steps of onboarding would start online integrations.
        if (onboarding := self.folder / ".storage" / "onboarding").exists():
            stored = json.loads(onboarding.read_text())
            stored["data"]["done"] = ["user", "core_config", "analytics", "integration"]
            onboarding.write_text(json.dumps(stored))

    def rest(self, path, body=None, form=None):
        data = urllib.parse.urlencode(form) if form else None if body is None else json.dumps(body)
        headers = {"Authorization": f"Bearer {self.token}"} if self.token and not form else {}
        with _http.open(
            urllib.request.Request(self.url + path, data and data.encode(), headers), timeout=60
        ) as reply:
            return json.load(reply)

    def ask(self, kind, token=None, **fields):
        answer = self.attempt(kind, token, **fields)
        assert answer["success"], answer
        return answer["result"]

    def attempt(self, kind, token=None, **fields):
        """The whole answer, which may be a refusal."""
        with self.sending(kind, token, **fields) as receive:
            while (answer := receive())["type"] != "result":
                pass
        return answer

    @contextmanager
    def sending(self, kind, token=None, **fields):
        """Yields a function that returns the next message."""
        with connect(self.url.replace("http", "ws") + "/api/websocket", proxy=None, max_size=None) as api:
            api.recv()
            api.send(json.dumps({"type": "auth", "access_token": token or self.token}))
            api.recv()
            api.send(json.dumps({"id": 1, "type": kind, **fields}))
            yield lambda seconds=60: json.loads(api.recv(seconds))

    def call(self, service, entity, **data):
        self.rest(f"/api/services/{service.replace('.', '/')}", {"entity_id": entity, **data})

    def state(self, entity):
        return self._try(f"/api/states/{entity}") or {"state": None, "attributes": {}}

    def use_broker(self, port):
        flow = self.rest("/api/config/config_entries/flow", {"handler": "mqtt"})
        other = {"set_client_cert": False, "set_ca_cert": "off", "transport": "tcp"}
        settings = {"broker": HOST, "port": port, "protocol": "5", "other_settings": other}
        assert (
            self.rest(f"/api/config/config_entries/flow/{flow['flow_id']}", settings)["type"]
            == "create_entry"
        )

    def read_only_token(self):
        return self.add_user("edgerec", "system-read-only")[1]

    def add_user(self, name, group):
        """Their id, and a long-lived token."""
        user = self.ask("config/auth/create", name=name, group_ids=[group])["user"]
        credentials = {"username": name.lower(), "password": PASSWORD}
        self.ask("config/auth_provider/homeassistant/create", user_id=user["id"], **credentials)
        client = {"client_id": self.url + "/"}
        flow = self.rest(
            "/auth/login_flow", {**client, "handler": ["homeassistant", None], "redirect_uri": self.url + "/"}
        )
        code = self.rest(f"/auth/login_flow/{flow['flow_id']}", {**client, **credentials})["result"]
        token = self.ask("auth/long_lived_access_token", self._redeem(code), client_name=name, lifespan=1)
        return user["id"], token

    def _onboard(self):
        owner = {"name": "Owner", "username": "owner", "password": PASSWORD, "language": "en"}
        self.token = self._redeem(
            self.rest("/api/onboarding/users", {"client_id": self.url + "/", **owner})["auth_code"]
        )

    def _redeem(self, code):
        form = {"grant_type": "authorization_code", "code": code, "client_id": self.url + "/"}
        return self.rest("/auth/token", form=form)["access_token"]

    def _try(self, path):
        assert self.process.poll() is None, (self.folder / "output.log").read_text()
        with suppress(OSError):
            return self.rest(path)
