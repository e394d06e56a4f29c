"""The WebSocket client against a stand-in on loopback. test_real_home_assistant.py has the real one."""

import json
import logging
import select
import socket
import ssl
import threading
import time
from contextlib import contextmanager, suppress
from datetime import datetime

import pytest
import trustme
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from firmware_bridge.errors import BridgeError
from firmware_bridge.homeassistant import api, websocket
from firmware_bridge.homeassistant.websocket import HomeAssistant
from tests.support.brokers import daemon, wait_for
from tests.support.entity_states import state
from tests.support.helpers import document, offered, ok

TOKEN = "a-secret-token"
DAY = 86400


class StandIn:
    """One light, whose changes are recorded and sent to whoever has subscribed."""

    def __init__(self):
        self.rows, self.subscriber, self.asked, self.before_answer = [(0.0, "off")], None, set(), {}
        self.entity, self.refuses = "light.hall", ()

    def switch(self, when=None):
        old, new = (
            self.rows[-1],
            (round(when or time.time(), 6), "on" if self.rows[-1][1] == "off" else "off"),
        )
        self.rows.append(new)
        data = {
            "entity_id": self.entity,
            "old_state": state(old[1], friendly_name="Hall"),
            "new_state": state(new[1], new[0], friendly_name="Hall"),
        }
        if self.subscriber:
            connection, number = self.subscriber
            connection.send(json.dumps({"id": number, "type": "event", "event": {"data": data}}))

    def hang_up(self):
        (connection, _), self.subscriber = self.subscriber, None
        connection.close()

    def handle(self, connection):
        with suppress(ConnectionClosed):
            connection.send('{"type": "auth_required"}')
            valid = json.loads(connection.recv())["access_token"] == TOKEN
            connection.send(json.dumps({"type": "auth_ok" if valid else "auth_invalid"}))
            for request in map(json.loads, connection):
                kind, reply = request["type"], {"id": request["id"], "type": "result"}
                self.asked.add(kind)
                self.before_answer.pop(kind, lambda: None)()
                connection.send(
                    json.dumps(reply | {"success": kind not in self.refuses, "result": self.answer(request)})
                )
                if kind == "logbook/event_stream":
                    connection.send(json.dumps(reply | {"type": "event", "event": {"events": []}}))
                elif request.get("event_type") == "state_changed":
                    self.subscriber = connection, request["id"]

    def answer(self, request):
        start, end = (
            datetime.fromisoformat(request.get(key, "2199-01-01T00:00Z")).timestamp()
            for key in ("start_time", "end_time")
        )
        rows = [row for row in self.rows if start < row[0] < end]
        found = [(start, value) for when, value in self.rows if when <= start][-1:]
        history = found * request.get("include_start_time_state", 0) + rows
        return {
            "get_config": {"state": "RUNNING", "time_zone": "Asia/Tokyo"},
            "auth/current_user": {"is_admin": False},
            "get_states": [
                {"entity_id": self.entity, **state(self.rows[-1][1], self.rows[-1][0], friendly_name="Hall")},
                {"entity_id": "switch.led", **state("on")},
            ],
            "config/area_registry/list": [{"area_id": "down", "name": "Downstairs"}],
            "config/device_registry/list": [{"id": "d", "area_id": "down"}],
            "config/entity_registry/list": [
                {"id": "e", "entity_id": self.entity, "device_id": "d"},
                {"id": "f", "entity_id": "switch.led", "entity_category": "config"},
            ],
            "history/history_during_period": {self.entity: [{"s": s, "lu": when} for when, s in history]},
            "logbook/get_events": [
                {"entity_id": self.entity, "state": s, "when": when, "context_user_id": "u"}
                for when, s in rows
            ],
        }.get(request["type"])


@contextmanager
def running(handler, **options):
    with serve(handler, "127.0.0.1", 0, logger=logging.Logger("stand-in", 99), **options) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{server.socket.getsockname()[1]}"


@pytest.fixture
def home(monkeypatch):
    monkeypatch.setattr(websocket, "FIRST_RETRY", 0.05)
    home = StandIn()
    with running(home.handle) as address:
        home.url = f"http://{address}/lovelace/0"
        yield home


def until(source, last):
    """The events up to the report of this row."""
    events = []
    while last not in reports(events):
        assert select.select([source], [], [], 20)[0]
        events += source.take()
    return events


def reports(events):
    return [(event.time, event.state) for event in events if event.state and not event.seed]


def test_the_past_comes_first_and_every_change_once(home, monkeypatch, caplog):
    monkeypatch.setattr(websocket, "MAX_WAITING", 3)
    monkeypatch.setenv("http_proxy", "http://127.0.0.1:1")
    caplog.set_level(logging.DEBUG)
    for days in (70, 20, 11, 9, 5, 5, 0.1, 0.001):  # a silence of over two weeks ends the search
        home.switch(time.time() - days * DAY)
    home.before_answer["logbook/event_stream"] = home.switch  # both recorded and sent
    with HomeAssistant(home.url, TOKEN + "\n", since=None) as source:
        events = until(source, home.rows[-1])
        wait_for(lambda: events.extend(source.take()) or source.ready)
        home.hang_up()
        home.switch()
        events += until(source, home.rows[-1])
        wait_for(lambda: source.ready and home.subscriber)
        home.switch()
        events += until(source, home.rows[-1])
    assert reports(events) == home.rows[2:]
    about, found, first = events[:3]
    assert (about.about.label, about.about.area, about.about.identity) == ("Hall", "Downstairs", "e")
    assert (found.state, found.seed, first.user) == ("on", True, "u")
    assert {event.device for event in events} == {"light.hall"}
    assert TOKEN not in caplog.text and "call_service" not in home.asked


def test_the_daemon_takes_the_past_the_time_zone_and_a_gap(home, port, client, tmp_path):
    for hours in (50, 41, 30, 17):
        home.switch(time.time() - hours * 3600)
    options, env = ("--home-assistant", home.url, "--timezone", ""), {"EDGEREC_TOKEN": TOKEN}

    def listed(state):
        one = client.lists.get(timeout=20)
        return one["time"].endswith("+09:00") and offered(one) == [("light.hall", state)]

    for _ in range(2):
        with daemon(port, tmp_path, *options, env=env) as process:
            wait_for(lambda: listed("on"))
            wait_for(lambda: "following Home Assistant" in process.log())
            home.switch()
            wait_for(lambda: listed("off"))
        home.subscriber = None
        home.switch()  # while the daemon is away
    assert [action["state"] for action in document("inspect", tmp_path)["actions"]] == ["on", "off"] * 3 + [
        "on"
    ]


def test_what_is_forgotten_is_not_fetched_again(home, port, tmp_path):
    home.switch(time.time() - 9000)
    for forget in (True, False):
        with daemon(port, tmp_path, "--home-assistant", home.url, env={"EDGEREC_TOKEN": TOKEN}) as process:
            wait_for(lambda: "following Home Assistant" in process.log())
        assert len(document("inspect", tmp_path)["actions"]) == forget
        ok("history", "forget", "--state-dir", tmp_path, "--since", "2020-01-01")


def test_what_is_known_already_is_not_repeated(home):
    for seconds in (30, 20, 10):
        home.switch(time.time() - seconds)
    with HomeAssistant(home.url, TOKEN, since=home.rows[2][0]) as source:
        events = until(source, home.rows[3])
    assert [(e.state, e.seed) for e in events if e.state] == [("off", True), ("on", False)]


def test_a_home_without_a_recorder_is_followed_all_the_same(home):
    home.refuses = ("history/history_during_period", "logbook/get_events", "logbook/event_stream")
    with HomeAssistant(home.url, TOKEN, since=time.time()) as source:
        wait_for(lambda: source.ready)
        home.subscriber[0].send("[]")
        home.switch()
        assert [e.state for e in until(source, home.rows[-1])] == ["", "off", "on"]
        assert source.skipped["no answer from the history"] == source.skipped["malformed"] == 1


def trouble_with(url, token=TOKEN, **options):
    with HomeAssistant(url, token, since=time.time(), **options) as source:
        wait_for(lambda: source.trouble or source.ready)
        return source.trouble


def test_trouble_is_named(home):
    assert trouble_with(home.url, "wrong") == "Home Assistant refused the token"
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert "is unreachable" in trouble_with(f"127.0.0.1:{closed.getsockname()[1]}")
    with running(lambda connection: connection.send("hello")) as address:
        assert "not Home Assistant" in trouble_with(address)
    for url in ("ftp://a", "http://", "http://a:b", "http://user:hush@a"):
        with pytest.raises(BridgeError, match="must look like") as raised:
            HomeAssistant(url, TOKEN, since=None)
        assert "hush" not in str(raised.value)


def test_a_redirect_is_not_followed(home):
    def redirect(connection, _request):
        response = connection.respond(302, "")
        response.headers["Location"] = home.url.replace("http", "ws")
        return response

    with running(home.handle, process_request=redirect) as address:
        assert "offers no WebSocket API" in trouble_with(address)
    assert not home.asked


def test_a_certificate_must_be_trusted(tmp_path):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with running(StandIn().handle, ssl=context) as address:
        assert "is not trusted" in trouble_with(f"https://{address}")
        assert trouble_with(f"https://{address}", ca_file=tmp_path / "ca.pem") is None


def test_a_peer_that_falls_silent_is_noticed(home, monkeypatch):
    monkeypatch.setattr(api, "PING_SECONDS", 0.3)
    with HomeAssistant(home.url, TOKEN, since=time.time()) as source:
        wait_for(lambda: source.ready)
        silent = home.subscriber[0]
        silent.protocol.send_frame = lambda frame: None
        wait_for(lambda: home.subscriber[0] is not silent and source.ready)
