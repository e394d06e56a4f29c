import json
import logging
import socket
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.server import ServerProtocol
from websockets.sync.server import ServerConnection

from firmware_bridge.homeassistant import automations
from firmware_bridge.homeassistant.api import Address, Refused, Trouble
from firmware_bridge.homeassistant.automations import AutomationEditor, CreatedAutomation

TOKEN = "a-secret-token"
CONFIG = {"alias": "Turn on Hall", "triggers": [], "actions": []}


class Handler(BaseHTTPRequestHandler):
    """The few requests of Home Assistant that the editor makes. tests/report has it meet the real one."""

    def handle(self):
        if self.request.recv(3, socket.MSG_PEEK) != b"GET":
            return super().handle()
        protocol = ServerProtocol(logger=logging.Logger("quiet", 99))
        with suppress(ConnectionClosed), ServerConnection(self.request, protocol) as api:
            api.handshake()
            api.send('{"type": "auth_required"}')
            api.recv()
            self.server.sign_ins += 1
            api.send(json.dumps({"type": self.server.greeting}))
            for question in map(json.loads, api):
                answer = {"id": question["id"], "type": "result", "success": True}
                api.send(json.dumps(answer | {"result": self.answer(question)}))

    def answer(self, question):
        hub = self.server
        hub.labels = question.get("labels", hub.labels)
        loaded = {"mine": {"alias": "Mine"}, **(hub.stored if hub.loads else {})}
        states = [
            {
                "entity_id": f"automation.a{n}",
                "state": "on",
                "attributes": {"id": key, "friendly_name": c["alias"]},
            }
            for n, (key, c) in enumerate(loaded.items())
        ]
        return {
            "auth/current_user": {"is_admin": hub.admin},
            "get_states": states,
            "config/label_registry/list": [],
            "config/label_registry/create": {"label_id": "edgerec", "name": "edgerec"},
        }.get(question["type"])

    def do_POST(self):
        config = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.server.status == 200:
            self.server.stored[self.path.rpartition("/")[2]] = config
        self.reply()

    def do_DELETE(self):
        del self.server.stored[self.path.rpartition("/")[2]]
        self.reply()

    def reply(self):
        self.server.requests.append((self.command, self.path, self.headers["Authorization"]))
        self.send_response(self.server.status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        vars(server).update(stored={}, requests=[], labels=[], admin=True, loads=True, status=200)
        server.sign_ins, server.greeting = 0, "auth_ok"
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(("path", "base"), [("/lovelace/0", "/api"), ("/core/websocket", "/core/api")])
def test_it_creates_labels_lists_and_removes_only_its_own(hub, caplog, path, base):
    caplog.set_level(logging.DEBUG)
    editor = AutomationEditor(Address(hub.url + path, None), TOKEN)
    made = editor.create("0a", CONFIG)
    assert made == CreatedAutomation("0a", "automation.a1", "Turn on Hall", True) and hub.labels == [
        "edgerec"
    ]
    assert editor.created() == [made] == [editor.create("0a", {"alias": "Other"})]
    editor.remove("0a")
    editor.remove("0a")
    target = f"{base}/config/automation/config/edgerec_0a"
    assert hub.requests == [(method, target, f"Bearer {TOKEN}") for method in ("POST", "DELETE")]
    assert editor.created() == [] and TOKEN not in caplog.text


def test_a_bad_id_or_a_user_who_is_no_administrator_sends_no_request(hub):
    editor = AutomationEditor(Address(hub.url, None), TOKEN)
    for key in ("", "../mine", "0a\n"):
        with pytest.raises(Refused, match="not the id"):
            editor.remove(key)
    hub.admin = False
    with pytest.raises(Refused, match="administrator"):
        editor.create("0a", CONFIG)
    assert hub.requests == []


def test_no_redirect_is_followed_and_no_proxy_is_used(hub, monkeypatch):
    monkeypatch.setenv("http_proxy", hub.url)  # a proxy would be asked for the whole URL
    monkeypatch.setenv("no_proxy", "")
    hub.status = 307
    with pytest.raises(Refused, match="307"):
        AutomationEditor(Address(hub.url, None), TOKEN).create("0a", CONFIG)
    assert [path for _, path, _ in hub.requests] == ["/api/config/automation/config/edgerec_0a"]


def test_an_automation_that_is_not_loaded_is_taken_back(hub, monkeypatch):
    monkeypatch.setattr(automations, "LOAD_SECONDS", 0)
    hub.loads = False
    with pytest.raises(Trouble, match="did not load"):
        AutomationEditor(Address(hub.url, None), TOKEN).create("0a", CONFIG)
    assert hub.stored == {}


def test_a_refused_token_is_not_tried_again_at_once(hub):
    editor, hub.greeting = AutomationEditor(Address(hub.url, None), TOKEN), "auth_invalid"
    for _ in range(3):
        with pytest.raises(Trouble, match="refused the token"):
            editor.created()
    assert hub.sign_ins == 1


def test_an_error_never_quotes_the_token(hub):
    with pytest.raises(Trouble) as caught:
        AutomationEditor(Address(hub.url, None), f"{TOKEN}\nmore").create("0a", CONFIG)
    assert TOKEN not in str(caught.value) and caught.value.__suppress_context__
