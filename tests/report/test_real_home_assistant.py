"""Offered automations in a real Home Assistant. It runs only on request, and needs `time-machine` beside it:

HASS_PROGRAM=/path/to/hass unshare -rn sh -c 'ip link set lo up; pytest tests/report/test_real_home*'
"""

import json
import os
import random
import subprocess
import time
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from msgspec.structs import replace

from edgerec.home.clock import DAY
from edgerec.importers.history import load_history
from edgerec.report.backtest import Period, backtest
from edgerec.simulation.simulate import MONDAY
from firmware_bridge.event import Event
from firmware_bridge.homeassistant.api import Address, Refused
from firmware_bridge.homeassistant.automations import AutomationEditor
from tests.support.brokers import mosquitto, wait_for
from tests.support.habit_cases import analysed, arrivals, in_order, mqtt_arrivals
from tests.support.habit_homes import CONDITIONAL, PLAIN, HabitHome
from tests.support.helpers import ROOT, ok, write_csv
from tests.support.real_home_assistant import Hass, is_isolated
from tests.support.web_hub import chromium, running_hub

PROGRAM = os.environ.get("HASS_PROGRAM")
pytestmark = pytest.mark.skipif(not PROGRAM, reason="HASS_PROGRAM does not name Home Assistant's `hass`")

# Each device's command topic is also its state topic, so the broker plays the device.
CONFIGURATION = """
homeassistant: {time_zone: UTC, country: DE}
logger: {default: warning}
api:
config:
automation: !include automations.yaml
mqtt:
  - light: {name: Hall, unique_id: hall, state_topic: house/hall, command_topic: house/hall, retain: true}
  - binary_sensor: {name: Front door, unique_id: door, device_class: door, state_topic: house/door}
"""


def in_home_assistant(**request):
    assert is_isolated()
    script = ROOT / "tests" / "support" / "replay_in_home_assistant.py"
    command = [Path(PROGRAM).with_name("python"), "-I", script]
    done = subprocess.run(command, input=json.dumps(request), capture_output=True, text=True, timeout=500)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def check_runs(events, zone, at_least):
    """Every service call of the whole history, to the second, against the back-test's runs."""
    analysis = analysed(events, ZoneInfo(zone))
    index, offers = analysis.index, analysis.offers()
    assert len(offers) >= at_least
    expected = []
    for finding, offer in zip(analysis.findings, offers, strict=False):
        times = backtest(index, finding.habit, Period(index.start, index.end - finding.habit.delay)).times
        calls = [
            (step["action"], step["target"]["entity_id"])
            for step in offer.config["actions"]
            if "action" in step
        ]
        expected += [(*call, when) for call in calls for when in times.tolist()]
    states = [(event.time, event.device, event.state) for event in events if " " not in event.state]
    calls = in_home_assistant(zone=zone, automations=[offer.config for offer in offers], events=states)
    made, expected = sorted((service, entity, when) for when, service, entity in calls), sorted(expected)
    assert [call[:2] for call in made] == [call[:2] for call in expected]
    assert [call[2] for call in made] == pytest.approx([call[2] for call in expected], abs=1, rel=0)
    print(f"{len(offers)} automations made the {len(made)} calls that their back-tests say")


@pytest.mark.parametrize(("shift", "zone"), [(0, "UTC"), (49, "Europe/Berlin")])
def test_each_kind_of_habit_runs_exactly_where_the_back_test_says(shift, zone):
    """The second history runs into summer time, which its residents ignore."""
    sun = in_home_assistant(zone="UTC", sun=[MONDAY + shift * DAY, 42])
    sun = [[when - shift * DAY for when in day] for day in sun]
    home = HabitHome(3, 42, (*PLAIN, *CONDITIONAL), lamps=1, stated=True, sun=sun)
    check_runs(
        [replace(event, time=event.time + shift * DAY) for event in home.events], zone, 8 if shift else 13
    )


@pytest.mark.parametrize("name", ["routine", "midnight", "delay"])
def test_recorded_habits_run_exactly_where_the_back_test_says(name):
    history = load_history(Path(__file__).parent / "histories" / f"{name}.csv", "Europe/Berlin")
    check_runs(history.events, "Europe/Berlin", 1)


@pytest.fixture
def port():
    with mosquitto() as port:
        yield port


def test_an_automation_is_created_labelled_run_and_removed(tmp_path, port, client):
    (tmp_path / "hass").mkdir()
    (tmp_path / "hass" / "automations.yaml").write_text("[]")
    [entities] = analysed(arrivals()).offers()
    [zigbee] = analysed(
        mqtt_arrivals(tmp_path, "zigbee2mqtt/door", '{"contact":false}', '{"contact":true}')
    ).offers()
    for device in ("hall", "door"):
        client.client.publish(f"house/{device}", "OFF", retain=True)
    sent = []
    client.client.message_callback_add(
        "zigbee2mqtt/hall/set", lambda _, __, message: sent.append(message.payload)
    )
    client.client.subscribe("zigbee2mqtt/hall/set")
    with Hass(PROGRAM, tmp_path / "hass", CONFIGURATION) as hass:
        hass.use_broker(port)
        wait_for(lambda: hass.state("binary_sensor.front_door")["state"] == "off")
        address = Address(hass.url, None)
        editor, reader = (
            AutomationEditor(address, hass.token),
            AutomationEditor(address, hass.read_only_token()),
        )
        with pytest.raises(Refused, match="administrator"):
            reader.create(entities.id, entities.config)
        with pytest.raises(Refused, match="refused the automation"):
            editor.create("0a", {"triggers": [{"trigger": "time", "at": "never"}], "actions": []})

        # Their hours are left out, so that they run at whatever time this test does.
        made = [editor.create(offer.id, offer.config | {"conditions": []}) for offer in (entities, zigbee)]
        assert editor.create(entities.id, {}) == made[0] and editor.created() == made
        assert made[0].alias == entities.sentence and made[0].enabled
        assert hass.ask("config/entity_registry/get", entity_id=made[1].entity_id)["labels"] == ["edgerec"]
        client.client.publish("house/door", "ON")
        wait_for(lambda: hass.state("light.hall")["state"] == "on")
        time.sleep(2)  # Home Assistant gathers its subscriptions before it sends them
        for contact in (True, False):
            client.client.publish("zigbee2mqtt/door", json.dumps({"contact": contact, "battery": 90}))
        wait_for(lambda: sent)

        for offer in (entities, zigbee, zigbee):
            editor.remove(offer.id)
        assert editor.created() == [] and sent == [b'{"state":"ON"}']
        assert (tmp_path / "hass" / "automations.yaml").read_text().strip() == "[]"


def test_an_owner_creates_an_offer_sees_how_it_did_and_removes_it(tmp_path, port, client):
    (tmp_path / "hass").mkdir()
    (tmp_path / "hass" / "automations.yaml").write_text("[]")
    # The door opens at any hour, so that the offer has no hours and runs whenever this test does.
    rng, events = random.Random(0), []
    for visit in range(84, 0, -1):
        door = time.time() - (visit + rng.uniform(0, 0.6)) * DAY / 3
        for entity, on, off in (("binary_sensor.front_door", 0, 200), ("light.hall", 20, 6000)):
            events += [Event(door + on * rng.uniform(0.3, 1), entity, "on", cause="person")]
            events += [Event(door + off * rng.uniform(0.2, 1), entity, "off", cause="person")]
    state, token = tmp_path / "state", tmp_path / "token"
    ok("import", write_csv(tmp_path / "past.csv", in_order(events).events), "--state-dir", state)
    for device in ("hall", "door"):
        client.client.publish(f"house/{device}", "OFF", retain=True)
    with Hass(PROGRAM, tmp_path / "hass", CONFIGURATION + "logbook:\n") as hass, chromium() as browser:
        hass.use_broker(port)
        wait_for(lambda: hass.state("light.hall")["state"] == "off")
        token.write_text(hass.token)
        page, options = browser.new_page(), ("--home-assistant", hass.url, "--token-file", token)
        page.set_default_timeout(90_000)
        page.on("dialog", lambda dialog: dialog.accept())

        def open_habits(hub):
            page.goto(hub.link("Owner", "owner"))
            page.get_by_role("link", name="Habits").click()

        with running_hub(state, *options) as hub:
            open_habits(hub)
            page.locator("[data-offer] button").click()
            page.get_by_text("It has not run yet").wait_for()
            client.client.publish("house/door", "ON")
            wait_for(lambda: hass.state("light.hall")["state"] == "on")
            time.sleep(6)
            hass.call("light.turn_off", "light.hall")
            time.sleep(3)
        with running_hub(state, *options) as hub:  # it makes a new report
            open_habits(hub)
            page.get_by_text("Runs: 1. Undone by somebody: 1.").wait_for()
            page.screenshot(path=tmp_path / "habits.png", full_page=True)
            page.get_by_role("button", name="Remove").click()
            page.locator("[data-created]").wait_for(state="detached")
            assert hass.token not in hub.process.log()
        assert (tmp_path / "hass" / "automations.yaml").read_text().strip() == "[]"
