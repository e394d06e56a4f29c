"""Presses that become service calls, and Home Assistant's users' rights."""

import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.support.brokers import wait_for
from tests.support.helpers import document
from tests.support.serving_home_assistant import serving_home_assistant
from tests.support.web_hub import action_id, running_hub

HALL, KETTLE = action_id("light.hall", "on"), action_id("switch.kettle", "on")


@pytest.fixture
def home():
    with serving_home_assistant() as home:
        yield home


@pytest.fixture
def hub(home, tmp_path):
    (tmp_path / "token").write_text("hush")
    with running_hub(
        tmp_path / "state", "--home-assistant", home.url, "--token-file", tmp_path / "token"
    ) as hub:
        wait_for(lambda: "following Home Assistant" in hub.process.log())
        hub.settle()
        yield hub


def test_a_press_calls_the_service_as_a_user_who_may(hub, home):
    for user, code in (("child", "read_only_user"), ("stranger", "read_only_user"), ("former", "inactive")):
        assert hub.client(user=user).refusal("/api/press", id=HALL) == (403, code)
    assert hub.client(user="child").refusal("/api/press", id=action_id("sofa", "on")) == (
        403,
        "read_only_user",
    )
    assert "read_only_user" in str(hub.client(user="child").get("/api/list")["notices"])
    assert home.calls == hub.zigbee.commands == []

    adult = hub.client(user="adult")
    assert adult.press("light.hall", "on")["state"] == "done"
    assert home.calls == [("light.turn_on", "light.hall", {})]
    assert document("inspect", hub.state)["actions"][-1]["user"] == "adult"
    assert adult.press("script.movie", "on", confirmed=True)["undo"] is None

    home.rights = "user"
    time.sleep(1.1)
    assert adult.refusal("/api/press", id=HALL) == (403, "rights_unknown")


def test_a_read_only_token_is_told(hub, home):
    home.rights, resident = "read-only", hub.client()
    assert resident.refusal("/api/press", id=HALL) == (403, "read_only_token")
    assert "token is read-only" in str(resident.get("/api/list")["notices"])
    home.rights = "user"
    assert resident.press("light.hall", "on")["state"] == "done"
    assert "read-only" not in str(resident.get("/api/list")["notices"])


def test_a_slow_home_assistant_delays_nothing_else(hub, home):
    home.awake.clear()
    resident = hub.client()
    with ThreadPoolExecutor(1) as pool:
        slow = pool.submit(resident.press, "light.hall", "on")
        wait_for(lambda: home.calls)
        assert resident.press("sofa", "on")["state"] == "done" and not slow.done()
        home.awake.set()
        assert slow.result()["state"] == "done"


def test_presses_share_a_connection_until_it_is_lost(hub, home):
    adult = hub.client(user="adult")
    adult.press("light.hall", "on")
    opened = len(home.connections)
    assert adult.press("light.hall", "off")["state"] == "done" and len(home.connections) == opened
    for connection in home.connections[1:]:  # the first is the feed
        connection.close()
    assert adult.press("light.hall", "on")["state"] == "done" and len(home.connections) > opened
    assert [service for service, *_ in home.calls] == ["light.turn_on", "light.turn_off", "light.turn_on"]


@pytest.mark.parametrize("route", ["mqtt", "home assistant", "caller"])
def test_a_device_does_not_wait_for_the_journal(hub, home, route):
    client = hub.client("adult", "service" if route == "caller" else "resident")
    body = {"id": action_id("sofa", "on") if route == "mqtt" else HALL}
    with ThreadPoolExecutor(1) as pool, closing(sqlite3.connect(hub.state / "journal.sqlite")) as journal:
        journal.execute("BEGIN IMMEDIATE")
        if route == "caller":
            answer = pool.submit(client.post, "/api/press?person=adult", **body, perform="caller")
            assert answer.result(10)["calls"]
            home.switch("light.hall", "on")
        else:
            answer = pool.submit(client.post, "/api/press", **body)
            wait_for(lambda: hub.zigbee.commands or home.calls, 10)
            assert not answer.done()  # which says that it is recorded
        journal.rollback()
    assert client.get(f"/api/presses/{answer.result()['press']}?person=adult")["state"] == "done"
    assert document("inspect", hub.state)["actions"][-1]["user"] == "adult"


def test_a_service_key_gets_the_calls_and_performs_them_itself(hub, home):
    service, path = hub.client("Integration", "service"), "/api/press?person=adult"
    call = {"service": "light.turn_on", "entity_id": "light.hall", "data": {}}
    assert service.get("/api/search?q=light.hall+on")["results"][0]["calls"] == [call]
    assert not any("calls" in entry for entry in service.get("/api/search?q=kettle")["results"])
    assert service.refusal(path, id=KETTLE, perform="caller") == (409, "confirm")
    assert service.refusal("/api/press?person=child", id=HALL, perform="caller") == (403, "read_only_user")

    press = service.post(path, id=HALL, perform="caller")
    assert press["calls"] == [call]
    home.switch("light.hall", "on")
    assert service.get(f"/api/presses/{press['press']}?person=adult")["state"] == "done"
    assert document("inspect", hub.state)["actions"][-1]["user"] == "adult"
    undo = service.post("/api/undo?person=adult", press=press["press"], perform="caller")
    assert undo["calls"] == [call | {"service": "light.turn_off"}] and home.calls == []
