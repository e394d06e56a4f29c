"""edgerec's MQTT entities and blueprint in a real Home Assistant. `scripts/home_assistant.py` runs these.

With HASS_SCREENSHOT=FILE it also saves a picture of the dashboard card.
"""

import json
import os
import random
import shutil
import sqlite3
import time
from contextlib import closing, contextmanager
from datetime import datetime

import pytest
import yaml

from edgerec.daemon.mqtt.discovery import NOTHING, discovery_payload, discovery_topic
from edgerec.daemon.mqtt.messages import Topics
from tests.support.brokers import daemon, mosquitto, wait_for
from tests.support.helpers import ROOT, document
from tests.support.real_home_assistant import PROGRAM, Hass, needs_home_assistant

pytestmark = needs_home_assistant

DEPLOY = ROOT / "deploy" / "home-assistant"
READING = 2.5  # seconds; a press that comes sooner after a slot has changed does nothing
# Each device's command topic is also its state topic, so the broker plays the device.
CONFIGURATION = """
homeassistant: {time_zone: UTC, country: DE}
logger: {default: warning}
api:
config:
history:
logbook:
mqtt:
  - light: {name: Hall, unique_id: hall, state_topic: house/hall, command_topic: house/hall, retain: true,
            brightness_state_topic: house/level, brightness_command_topic: house/level}
  - light: {name: Kitchen, unique_id: kitchen, state_topic: house/kitchen, command_topic: house/kitchen,
            retain: true}
  - binary_sensor: {name: Front door, unique_id: door, device_class: door, state_topic: house/door}
automation:
  - alias: Run accepted suggestions
    use_blueprint:
      path: edgerec/accept.yaml
      input: {allowed: [light.hall], allowed_topics: [zigbee2mqtt/lamp/set]}
"""


@pytest.fixture
def port():
    with mosquitto() as port:
        yield port


@pytest.fixture
def hass(tmp_path, port, client):
    blueprints = tmp_path / "hass" / "blueprints" / "automation" / "edgerec"
    blueprints.mkdir(parents=True)
    shutil.copy(DEPLOY / "accept.yaml", blueprints)
    for device in ("hall", "kitchen", "door"):
        client.client.publish(f"house/{device}", "OFF", retain=True)
    with Hass(PROGRAM, tmp_path / "hass", CONFIGURATION) as hass:
        hass.use_broker(port)
        wait_for(lambda: hass.state("light.hall")["state"] == "off")
        yield hass


def record_a_habit(hass, user):
    """For nine days, somebody comes home three times a day and turns on the hall, then the kitchen."""
    rng, rows = random.Random(0), []
    for visit in range(27, 0, -1):
        door = time.time() - visit * 8 * 3600 + rng.gauss(0, 900)
        hall = door + rng.uniform(8, 40)
        kitchen = hall + rng.uniform(15, 60)
        leaving = kitchen + rng.uniform(3000, 6000)
        rows += [(door, "binary_sensor.front_door", "on"), (door + 5, "binary_sensor.front_door", "off")]
        rows += [(hall, "light.hall", "on"), (kitchen, "light.kitchen", "on")]
        rows += [(leaving, "light.kitchen", "off"), (leaving + rng.uniform(10, 60), "light.hall", "off")]
    last = {}
    with closing(sqlite3.connect(hass.folder / "home-assistant_v2.db")) as db, db:
        for when, entity, state in rows:
            by = bytes.fromhex(user) if entity.startswith("light.") else None
            last[entity] = db.execute(
                "INSERT INTO states"
                " (last_updated_ts, state, old_state_id, context_id_bin, context_user_id_bin, metadata_id)"
                " SELECT ?, ?, ?, ?, ?, metadata_id FROM states_meta WHERE entity_id = ?",
                (when, state, last.get(entity), rng.randbytes(16), by, entity),
            ).lastrowid


@contextmanager
def dashboard(hass):
    from playwright.sync_api import sync_playwright

    hass.ask("lovelace/dashboards/create", url_path="my-home", title="Home")
    card = yaml.safe_load((DEPLOY / "card.yaml").read_text())
    hass.ask("lovelace/config/save", url_path="my-home", config={"views": [{"cards": [card]}]})
    tokens = {"access_token": hass.token, "hassUrl": hass.url, "expires": (time.time() + 1500) * 1000}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 520, "height": 700}, device_scale_factor=1.5)
        page.add_init_script(f"localStorage.hassTokens = {json.dumps(json.dumps(tokens))}")
        page.goto(f"{hass.url}/my-home")
        page.get_by_text("Pause learning").wait_for(timeout=120_000)
        yield page


def press_accept(page, label, screenshot=None):
    card = page.locator("ha-card", has_text=label)
    card.wait_for(timeout=90_000)
    time.sleep(READING)
    if screenshot:
        box = page.locator("hui-vertical-stack-card").first.bounding_box()
        margins = {"x": -4, "y": -4, "width": 8, "height": 8}
        page.screenshot(path=screenshot, clip={side: box[side] + margins[side] for side in box})
    card.get_by_text("Accept").click()


def refusals(hass):
    return [note for note in hass.ask("persistent_notification/get") if note["title"] == "edgerec"]


def test_a_habit_is_learnt_and_accepted_and_a_restart_teaches_nothing(hass, port, client, tmp_path):
    state, token = tmp_path / "state", tmp_path / "token"
    token.write_text(hass.read_only_token())
    owner = hass.ask("auth/current_user")["id"]
    hass.stop()
    record_a_habit(hass, owner)
    hass.start()
    began = time.time()

    def actions():
        every = document("inspect", state)["actions"]
        recent = (a for a in every if datetime.fromisoformat(a["time"]).timestamp() > began)
        return [(a["device"], a["state"], "accepted" if a.get("accepted") else a["cause"]) for a in recent]

    with daemon(port, state, "--home-assistant", hass.url, "--token-file", token) as process:
        wait_for(lambda: "following Home Assistant" in process.log(), 90)
        for entity in ("sensor.edgerec_suggestion_3", "button.edgerec_dismiss_2", "switch.edgerec_pause"):
            wait_for(lambda entity=entity: hass.state(entity)["state"] not in (None, "unavailable"))
        assert wait_for(lambda: len(document("inspect", state)["actions"]) >= 100)

        with dashboard(hass) as page:
            for door in ("ON", "OFF"):
                client.client.publish("house/door", door, retain=True)
                time.sleep(5)
            assert hass.state("light.hall")["state"] == "off"
            press_accept(page, "Turn on Hall", os.environ.get("HASS_SCREENSHOT"))
            wait_for(lambda: hass.state("light.hall")["state"] == "on")
            press_accept(page, "Turn on Kitchen")
            notice = wait_for(lambda: refusals(hass))[0]["message"]
            assert "`Kitchen` was not run" in notice and "add `light.kitchen` to the entities" in notice
            assert hass.state("light.kitchen")["state"] == "off"
        assert wait_for(actions) == [("light.hall", "on", "accepted")]

        hass.stop()
        client.client.publish("house/kitchen", "ON", retain=True)
        hass.start()
        wait_for(lambda: process.log().count("following Home Assistant") == 2, 90)
        wait_for(lambda: hass.state("light.kitchen")["state"] == "on")
        hass.call("light.turn_off", "light.hall")
        wait_for(lambda: len(actions()) > 1)
        assert actions() == [("light.hall", "on", "accepted"), ("light.hall", "off", "person")]
        wait_for(lambda: hass.state("switch.edgerec_pause")["state"] == "off")  # it is back from the restart
        hass.call("switch.turn_on", "switch.edgerec_pause")
        wait_for(lambda: hass.state("switch.edgerec_pause")["state"] == "on")
        assert token.read_text() not in process.log()


def test_the_blueprint_runs_what_is_listed_and_nothing_else(hass, client):
    topics, sent = Topics(), []
    client.client.message_callback_add(
        "zigbee2mqtt/#", lambda _c, _u, m: sent.append((m.topic, m.payload.decode()))
    )
    client.client.subscribe("zigbee2mqtt/#")
    client.client.publish(topics.status, "online", retain=True)
    client.client.publish(topics.suggestions, '{"suggestions": []}', retain=True)
    client.client.publish(discovery_topic("homeassistant"), discovery_payload(topics), retain=True)
    wait_for(lambda: hass.state("sensor.edgerec_suggestion_2")["state"] == NOTHING)

    def accept(reading=READING, **entry):
        label = f"Entry {time.time()}"
        shown = {"suggestions": [{"slot": 2, "id": "a", "label": label, "reason": "{{ 1 + 1 }}", **entry}]}
        client.client.publish(topics.suggestions, json.dumps(shown))
        wait_for(lambda: hass.state("sensor.edgerec_suggestion_2")["state"] == label)
        time.sleep(reading)
        hass.call("button.press", "button.edgerec_accept_2")
        time.sleep(0.5)

    accept(0, target="light.hall", action="light.turn_on")
    accept(target="light.hall", action="light.toggle")
    accept(target=["light.hall", "light.kitchen"], action="light.turn_on")
    accept(target="light.hall", action="light.turn_on", data={"entity_id": "light.kitchen"})
    accept(target="lamp", command={"topic": "zigbee2mqtt/lock/set", "payload": "UNLOCK"})
    assert hass.state("light.hall")["state"] == hass.state("light.kitchen")["state"] == "off" and not sent
    assert "add `zigbee2mqtt/lock/set` to the command topics" in refusals(hass)[0]["message"]

    accept(target="light.hall", action="light.turn_on", data={"brightness_pct": 40})
    wait_for(lambda: hass.state("light.hall")["attributes"].get("brightness") == 102)
    payloads = ['{"state": "ON", "transition": 1}', '{"on":true}', "ON", "50", "{{ 1 + 1 }}"]
    for payload in payloads:
        accept(target="lamp", command={"topic": "zigbee2mqtt/lamp/set", "payload": payload})
    assert sent == [("zigbee2mqtt/lamp/set", payload) for payload in payloads]
