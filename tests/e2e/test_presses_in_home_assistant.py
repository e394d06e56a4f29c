"""Presses against a real Home Assistant. It runs on request, as test_real_home_assistant.py says."""

import os

import pytest

from tests.support.brokers import wait_for
from tests.support.helpers import document
from tests.support.real_home_assistant import Hass
from tests.support.web_hub import action_id, running_hub

PROGRAM = os.environ.get("HASS_PROGRAM")
pytestmark = pytest.mark.skipif(not PROGRAM, reason="HASS_PROGRAM does not name Home Assistant's `hass`")

CONFIGURATION = """
homeassistant: {time_zone: UTC, country: DE}
api:
config:
history:
logbook:
input_boolean: {guests: {}}
"""


def test_rights_of_the_token_and_of_users(tmp_path):
    def hub_with(token, name):
        (path := tmp_path / name).write_text(token)
        return running_hub(tmp_path / f"{name}-state", "--home-assistant", hass.url, "--token-file", path)

    def client_of(hub, **grant):
        client = hub.client(**grant)
        wait_for(lambda: client.get("/api/search?q=guests")["results"], 60)
        return client

    entity = "input_boolean.guests"
    body = {"id": action_id(entity, "on"), "confirmed": True}
    with Hass(PROGRAM, tmp_path / "hass", CONFIGURATION) as hass:
        with hub_with(hass.read_only_token(), "read-only") as hub:
            assert client_of(hub).refusal("/api/press", **body) == (403, "read_only_token")
        users = {user["name"]: user["id"] for user in hass.ask("config/auth/list")}
        with hub_with(hass.token, "administrator") as hub:
            assert client_of(hub, user=users["edgerec"]).refusal("/api/press", **body) == (
                403,
                "read_only_user",
            )
            assert hass.state(entity)["state"] == "off"

            adult = hass.ask("config/auth/create", name="Adult", group_ids=["system-users"])["user"]["id"]
            client = client_of(hub, user=adult)
            wait_for(lambda: client.send("POST", "/api/press", body | {"request": "once"}).status == 200)
            press = client.post("/api/press", **body, request="once")["press"]
            assert (
                client.get(f"/api/presses/{press}")["state"] == "done" and hass.state(entity)["state"] == "on"
            )
            assert document("inspect", hub.state)["actions"][-1]["user"] == adult
            client.post("/api/undo", press=press, confirmed=True)
            assert hass.state(entity)["state"] == "off"
