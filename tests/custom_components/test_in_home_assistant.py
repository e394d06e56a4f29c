"""The app, the integration, its card and phone reminders, in one real Home Assistant.

Starting it is slow, so these tests share it, and run in the order in which a family would meet things.
`python3 scripts/home_assistant.py` installs it and runs them.
"""

import json
import re
import shutil
import tarfile
import time
from contextlib import contextmanager
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from edgerec.daemon.web.keys import Grant, KeyStore
from tests.support.app_home import ARRIVAL, DAYS, LEFT_ON, ZONE, Phone, Resident, family_home
from tests.support.brokers import wait_for
from tests.support.frontend import click, keep_picture, labels, sign_in, tap, tile
from tests.support.real_home_assistant import needs_home_assistant
from tests.support.supervisor import APP_ADDRESS, SLUG
from tests.support.web_hub import Web, action_id, chromium

pytestmark = needs_home_assistant

STATUS, PAUSE = "sensor.edgerec_status", "switch.edgerec_pause_learning"
SHELF_ON = action_id("light.shelf", "on")


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    with family_home(tmp_path_factory.mktemp("home")) as home:
        yield home
    log = (home.hass.folder / "output.log").read_text()
    assert not re.findall(r'File ".*custom_components/edgerec.*|.*custom integration .edgerec. .*', log)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def ada(home, browser):
    """Her browser, after she has set up the integration and put its card on a new dashboard."""
    home.install_integration()
    page = sign_in(browser, home.hass, "Ada", "/config/integrations/dashboard")
    click(page.locator("ha-config-flow-card", has_text="edgerec"), "Add")
    page.get_by_text("Connect to the edgerec app?").wait_for()
    keep_picture(page, "discovered")
    click(page, "Submit")
    page.get_by_text("Reload this page once").wait_for()
    click(page, "Skip and finish")
    page.goto(f"{home.hass.url}/config/lovelace/dashboards")
    click(page, "Add dashboard")
    page.get_by_text("New dashboard from scratch").click()
    page.get_by_role("textbox", name="Title").fill("My home")
    click(page, "Create")
    page.locator("#sidebar-panel-my-home").click()
    add_card(page)
    return page


@pytest.fixture(scope="module")
def ben(home, browser, ada):
    return sign_in(browser, home.hass, "Ben", "/my-home", 400, 860, color_scheme="dark")


def add_card(page, room=None):
    click(page, "Edit dashboard")
    click(page, "Add card")
    click(page, "By card", "tab")
    page.locator("hui-card-picker").get_by_role("textbox").fill("edgerec")
    page.locator("hui-card-picker .card", has_text="edgerec").first.click()
    editor = page.locator("hui-dialog-edit-card")
    tile(editor, "Turn on Desk").wait_for()
    if room:
        click(editor, "Room")
        page.locator("ha-picker-combo-box ha-combo-box-item", has_text=room).first.click()
        tile(editor, "Turn on Desk").wait_for(state="detached")
        keep_picture(page, "editor")
    click(editor, "Save")
    click(page, "Done")


def card(page, number=0):
    return page.locator("hui-section edgerec-card").nth(number)


def through_ingress(home, user_id, **headers):
    """A client that comes through Home Assistant and the Supervisor, with a session of that user."""
    session = f"session-of-{user_id}"
    home.supervisor.sessions[session] = user_id
    client = Web(8123, Cookie=f"ingress_session={session}", **headers)
    send = client.send
    client.send = lambda method, path, *rest: send(method, home.supervisor.ingress_path + path[1:], *rest)
    return client


def becomes(home, entity, state, seconds=60):
    wait_for(lambda: home.hass.state(entity)["state"] == state or time.sleep(0.2), seconds)
    return home.hass.state(entity)


def call_as(home, resident, service, **fields):
    domain, _, name = service.partition(".")
    return home.hass.attempt("call_service", resident.token, domain=domain, service=name, **fields)


def get_list(home, resident, **data):
    answer = call_as(home, resident, "edgerec.get_list", service_data=data, return_response=True)
    return answer["result"]["response"] if answer["success"] else answer["error"]["message"]


def comes_before(found, first, second):
    return next(name for label in found for name in (first, second) if name in label) == first


def test_the_app_needs_no_option_and_reads_all_of_the_past(home):
    assert home.supervisor.settings == {"ingress_panel": True, "watchdog": True}
    assert Web(8099).send("GET", "/health").status == 200
    past = home.actions(0)
    assert past.count(("light.desk", "on", "person", home.ben.id)) == DAYS - 1  # the first row is no change


def test_the_sidebar_shows_each_their_own_tiles_and_learns_a_press_as_theirs(home, browser):
    page, began = sign_in(browser, home.hass, "Ben", "/profile"), time.time()
    page.locator(f"#sidebar-panel-{SLUG}").click()
    frame = page.frame_locator("iframe")
    frame.get_by_text("Hello, Ben").wait_for()
    assert comes_before(labels(frame), "Desk", "Sofa")
    assert not frame.get_by_role("link", name="Status").count()
    keep_picture(page, "sidebar")
    frame.get_by_role("searchbox").fill("shelf on")
    frame.locator("[aria-label='Search results'] .er-action").first.wait_for()
    tap(tile(frame, "Turn on Shelf"))
    becomes(home, "light.shelf", "on")
    assert wait_for(lambda: home.actions(began)) == [("light.shelf", "on", "person", home.ben.id)]
    click(frame, "Undo")
    becomes(home, "light.shelf", "off")
    page.context.close()

    listed = through_ingress(home, home.ada.id).get("/api/list")
    assert listed["owner"] and listed["person"] == home.ada.id
    assert comes_before([one["label"] for one in listed["recommendations"] + listed["more"]], "Sofa", "Desk")
    assert through_ingress(home, home.ada.id).send("GET", "/devices").status == 200
    assert through_ingress(home, home.ben.id).send("GET", "/devices").status == 403


def test_the_app_refuses_those_who_may_not_operate(home):
    hass = home.hass
    dora, _ = hass.add_user("Dora", "system-users")
    hass.ask("config/auth/update", user_id=dora, is_active=False)
    time.sleep(1.1)  # for which edgerec keeps the list of users
    for user, code in {home.cleo.id: "read_only_user", dora: "inactive", "gone": "unknown_user"}.items():
        assert through_ingress(home, user).refusal("/api/press", id=SHELF_ON) == (403, code)
    as_ada = {"X-Remote-User-Id": home.ada.id}
    assert through_ingress(home, None, **as_ada).refusal("/api/list") == (403, "unknown_user")
    assert through_ingress(home, home.ben.id, **as_ada).get("/api/list")["person"] == home.ben.id
    assert Web(8099, **as_ada).refusal("/api/press", id=SHELF_ON) == (401, "sign_in")
    assert hass.state("light.shelf")["state"] == "off"
    assert through_ingress(home, home.ada.id).refusal("/api/keys/create", name="Tablet") == (
        409,
        "port_closed",
    )


def test_one_confirmation_sets_up_the_card_and_a_tap_is_the_users_own_call(home, ada):
    assert home.entry()["state"] == "loaded"
    # The brightness and the colour are in no state that the recorder has. The integration looked them up.
    cosy = tile(card(ada), re.compile("Sofa.*40"))
    cosy.wait_for()
    assert comes_before(labels(card(ada)), "Sofa", "Desk")
    past = home.actions(0)
    assert [one for one in past if "%" in one[1]] == [("light.desk", "brightness 10%", "person", home.ben.id)]
    assert past.count(("light.sofa", "on", "person", home.ada.id)) == DAYS - 1
    keep_picture(ada, "card")
    began = time.time()
    tap(cosy)
    light = becomes(home, "light.sofa", "on")
    assert (light["attributes"]["brightness"], light["attributes"]["rgb_color"]) == (102, [255, 140, 40])
    assert light["context"]["user_id"] == home.ada.id
    assert wait_for(lambda: home.actions(began)) == [("light.sofa", "on", "person", home.ada.id)]
    click(cosy, "Undo")
    becomes(home, "light.sofa", "off")
    assert not ada.errors


def test_the_editor_makes_a_card_for_a_room(home, ada):
    add_card(ada, "Living Room")
    assert {re.search("Sofa|Shelf|$", label)[0] for label in labels(card(ada, 1))} == {"Sofa", "Shelf"}


def test_a_card_that_comes_back_into_view_raises_no_alarm(ada):
    leave_and_return = """(card) => {
      const parent = card.parentNode;
      card.remove();
      parent.append(card);
      return card.shadowRoot.querySelector(".er-trouble").hidden;
    }"""
    assert card(ada).evaluate(leave_and_return)
    card(ada).locator(".er-press[aria-disabled=false]").first.wait_for()


def test_a_routine_is_one_tap(home, ben):
    assert comes_before(labels(card(ben)), "Desk", "Sofa")
    for state in ("on", "off"):
        home.set_door(state)
    routine = tile(card(ben), "Porch", "routine")
    routine.wait_for()
    keep_picture(ben, "routine")
    tap(routine)
    assert {becomes(home, light, "on")["context"]["user_id"] for light in ARRIVAL} == {home.ben.id}
    routine.get_by_text("Done").wait_for()
    assert not ben.errors


def test_a_read_only_user_sees_tiles_and_operates_nothing(home, browser, ada):
    page = sign_in(browser, home.hass, "Cleo", "/my-home")
    card(page).get_by_text("the tiles only show").wait_for()
    assert labels(card(page)) and not card(page).locator(".er-press[aria-disabled=false]").count()
    page.context.close()
    answer = home.hass.attempt("edgerec/press", home.cleo.token, body={"id": SHELF_ON})
    assert answer["error"]["code"] == "read_only_user"
    assert home.hass.state("light.shelf")["state"] == "off"


def test_the_cards_commands_keep_to_the_users_rights(home, ada):
    def refusal(command, resident=home.ben, **fields):
        return home.hass.attempt(f"edgerec/{command}", resident.token, **fields).get("error", {}).get("code")

    kettle_off = action_id("switch.kettle", "off")
    assert refusal("press", body={"id": kettle_off}) == "confirm"
    assert refusal("press", body={"id": kettle_off, "confirmed": True, "remember": True}) == "forbidden"
    assert refusal("answer", body={"id": SHELF_ON, "answer": "never", "everybody": True}) == "forbidden"
    assert refusal("press", body={"id": SHELF_ON}, person=home.ada.id) == "invalid_format"
    assert refusal("outcome", press="../status") == "invalid_format"
    assert refusal("subscribe", area="attic") == "unknown_area"
    assert refusal("recorded_lights", start=0, end=1) == "unauthorized"
    assert home.hass.state("switch.kettle")["state"] == "on"

    once = {"id": SHELF_ON, "request": "the-same"}
    assert refusal("press", body=once) is None
    becomes(home, "light.shelf", "on")
    home.hass.call("light.turn_off", "light.shelf")
    assert refusal("press", body=once) is None
    assert home.hass.state("light.shelf")["state"] == "off"


def test_the_entities_and_the_action(home, ada):
    hass = home.hass
    hass.call("switch.turn_on", PAUSE)
    assert home.app.api.get("/api/list")["paused"] and becomes(home, STATUS, "paused")
    hass.call("switch.turn_off", PAUSE)
    becomes(home, STATUS, "running")
    hass.call("homeassistant.update_entity", STATUS)
    wait_for(lambda: hass.state("sensor.edgerec_hit_rate")["attributes"]["actions"], 60)
    assert 0 <= float(hass.state("sensor.edgerec_hit_rate")["state"]) <= 100
    assert not home.app.api.get("/api/search?q=edgerec")["results"]

    assert (
        get_list(home, home.ben)["person"]
        == get_list(home, home.ada, person="person.ben")["person"]
        == home.ben.id
    )
    room = get_list(home, home.ada, area="bedroom")
    assert [entry["device"] for entry in room["recommendations"]] == ["light.desk"]
    assert get_list(home, home.cleo, person="person.ben") == "Unauthorized"
    assert "does not sign in" in get_list(home, home.ada, person="person.nobody")

    spoken = hass.ask("conversation/process", text="have I forgotten anything")["response"]["speech"]
    assert "Turn off Pantry" in spoken["plain"]["speech"]

    diagnostics = hass.rest(f"/api/diagnostics/config_entry/{home.entry()['entry_id']}")["data"]
    assert diagnostics["reachable"] and diagnostics["status"]["events"]
    assert not re.search(f"{home.app.api.key}|{APP_ADDRESS}|{home.ben.id}|sofa", json.dumps(diagnostics))


def set_limits(home, daily, quiet):
    now = datetime.now(ZoneInfo(ZONE))
    start, end = (f"{now + timedelta(hours=hours):%H:%M}:00" for hours in ((-1, 1) if quiet else (2, 3)))
    flow = home.hass.rest("/api/config/config_entries/options/flow", {"handler": home.entry()["entry_id"]})
    limits = {"daily_limit": daily, "quiet_from": start, "quiet_until": end}
    home.hass.rest(f"/api/config/config_entries/options/flow/{flow['flow_id']}", limits)
    stir(home)


def stir(home):
    """Makes edgerec send new lists, and waits until they have been dealt with."""
    home.hass.call("light.toggle", "light.shelf")
    time.sleep(2)


@pytest.fixture(scope="module")
def phones(home, ada):
    """Ben's and Ada's. They have the same name, as two phones of one make have."""
    return Phone(home, home.ben, "Phone"), Phone(home, home.ada, "Phone")


def shown(phone):
    return {message["title"]: message["data"] for message in phone.messages if "title" in message}


def cleared(phone):
    return [one["data"]["tag"] for one in phone.messages if one["message"] == "clear_notification"]


def test_reminders_are_off_until_their_person_turns_them_on_and_keep_to_the_limits(home, ben, phones):
    (bens, adas), switch = phones, "switch.edgerec_reminders_phone"
    assert {one["device"] for one in get_list(home, home.ben)["reminders"]} >= set(LEFT_ON)
    assert "Google's or Apple's servers" in becomes(home, switch, "off")["attributes"]["friendly_name"]
    assert not call_as(home, home.ada, "switch.turn_on", target={"entity_id": switch})["success"]
    stir(home)
    assert not bens.messages

    set_limits(home, 2, quiet=True)
    row = card(ben).locator("label", has_text="pass through Google’s or Apple’s servers")
    row.get_by_role("switch").check()
    becomes(home, switch, "on")
    keep_picture(ben, "phone-switch")
    stir(home)
    assert not bens.messages

    set_limits(home, 1, quiet=False)
    wait_for(lambda: bens.messages)
    stir(home)
    assert [message["title"] for message in bens.messages] == ["Turn off Pantry"]
    set_limits(home, 2, quiet=False)
    assert "actions" not in wait_for(lambda: shown(bens).get("Turn off Kettle"))  # it needs a second press
    assert len(bens.messages) == 2 and not adas.messages


def test_after_home_assistant_restarts_the_card_is_back_and_nothing_is_sent_again(home, ada, ben, phones):
    began, before = time.time() + 1, len(phones[0].messages)
    assert "was lost" not in home.app.log().rpartition("following Home Assistant")[2]
    assert home.app.log().count("was lost") == 1  # when the integration was installed
    home.restart_home_assistant(card(ben).get_by_text("Connecting to Home Assistant").wait_for)
    wait_for(lambda: home.app.log().count("following Home Assistant") == 3, 90)
    card(ben).locator(".er-press[aria-disabled=false]").first.wait_for()
    becomes(home, STATUS, "running")
    assert not home.actions(began)
    stir(home)
    assert len(phones[0].messages) == before and not ben.errors


def test_a_button_that_fails_says_so(home, phones):
    emil = Resident(*home.hass.add_user("Emil", "system-users"))
    phone, switch = Phone(home, emil, "Tablet"), "switch.edgerec_reminders_tablet"
    becomes(home, switch, "off")
    assert call_as(home, emil, "switch.turn_on", target={"entity_id": switch})["success"]
    sent = wait_for(lambda: shown(phone).get("Turn off Pantry"))
    home.app.stop()
    phone.tap(sent["actions"][0]["action"])
    (failure,) = wait_for(lambda: [one for one in phone.messages if one["message"].startswith("Not done")])
    assert failure["data"]["tag"] == sent["tag"] and "actions" not in failure["data"]
    home.hass.call("switch.turn_off", switch)
    assert sent["tag"] in cleared(phone)
    home.app.start()
    assert home.hass.state("light.pantry")["state"] == "on"


def test_a_reminders_button_works_once_for_its_person_while_it_stands(home, phones):
    (bens, adas), hass = phones, home.hass
    hass.call("switch.turn_on", "switch.edgerec_reminders_phone_2")
    wait_for(lambda: len(adas.messages) == 2)
    his, hers = (shown(phone)["Turn off Pantry"]["actions"][0]["action"] for phone in phones)
    adas.tap(his)
    stir(home)
    assert hass.state("light.pantry")["state"] == "on"

    bens.tap(his)
    assert becomes(home, "light.pantry", "off")["context"]["user_id"] == home.ben.id
    hass.call("switch.turn_off", "switch.kettle")
    for phone in phones:
        wait_for(lambda phone=phone: len(cleared(phone)) == 2)
        assert set(cleared(phone)) == {data["tag"] for data in shown(phone).values()}

    hass.call("light.turn_on", "light.pantry")
    bens.tap(his)
    adas.tap(hers)
    stir(home)
    assert hass.state("light.pantry")["state"] == "on"


def repair_notices(home):
    return [
        one["issue_id"]
        for one in home.hass.ask("repairs/list_issues")["issues"]
        if one["domain"] == "edgerec"
    ]


def test_while_the_app_is_away_everything_says_so_and_a_backup_restores_it_whole(home, ben, tmp_path):
    app, hass = home.app, home.hass
    hass.ask("edgerec/answer", home.ben.token, body={"id": action_id("light.desk", "on"), "answer": "never"})
    offered, past = dict(home.supervisor.discovered), home.actions(0)
    home.supervisor.settings["watchdog"] = False  # an owner's choice
    app.stop()
    with tarfile.open(tmp_path / "backup.tar", "w") as backup:
        backup.add(app.data, ".")
    shutil.rmtree(app.data)

    card(ben).get_by_text("edgerec is not answering").wait_for()
    keep_picture(ben, "away")
    becomes(home, STATUS, "unavailable")
    hass.call("light.turn_off", "light.hall")
    assert wait_for(lambda: repair_notices(home) or time.sleep(1), 90) == ["daemon_away"]

    shutil.unpack_archive(tmp_path / "backup.tar", app.data)
    app.start()
    becomes(home, STATUS, "running")
    card(ben).locator(".er-press[aria-disabled=false]").first.wait_for()
    assert not repair_notices(home) and not any("Desk" in label for label in labels(card(ben)))
    assert home.supervisor.discovered == offered and not home.supervisor.settings["watchdog"]
    assert home.actions(0) == [*past, ("light.hall", "off", "person", home.ada.id)]
    assert app.supervisor.app_token not in app.log() and app.api.key not in app.log()


def revoke_keys(home):
    keys = KeyStore(home.app.state)
    for key in keys.all():
        keys.revoke(key.id)
    return wait_for(lambda: reauthentications(home) or time.sleep(0.5), 60)[0]


def reauthentications(home):
    return [
        flow
        for flow in home.hass.ask("config_entries/flow/progress")
        if flow["context"]["source"] == "reauth"
    ]


def test_the_app_replaces_a_revoked_key_when_it_restarts(home, ben):
    revoke_keys(home)
    becomes(home, STATUS, "unavailable")
    old = home.app.api.key
    home.app.stop()
    home.app.start()
    becomes(home, STATUS, "running")
    card(ben).locator(".er-press[aria-disabled=false]").first.wait_for()
    assert home.app.api.key != old and not reauthentications(home)


@contextmanager
def flow_of(home, flow_id=None):
    """Yields a function that submits the form."""
    start = "/api/config/config_entries/flow"
    flow_id = flow_id or home.hass.rest(start, {"handler": "edgerec"})["flow_id"]
    yield lambda **fields: home.hass.rest(f"{start}/{flow_id}", fields)
    Web(8123, home.ada.token).send("DELETE", f"{start}/{flow_id}")


def test_a_daemon_elsewhere_is_set_up_with_its_address_and_a_key(home, ada, ben):
    hass, keys = home.hass, KeyStore(home.app.state)
    assert hass.rest("/api/config/config_entries/flow", {"handler": "edgerec"})["type"] == "abort"
    home.supervisor.discovered, entry = None, home.entry()["entry_id"]
    assert Web(8123, home.ada.token).send("DELETE", f"/api/config/config_entries/entry/{entry}").status == 200
    card(ben).get_by_text("not set up").wait_for()
    assert hass.state(STATUS)["state"] is None and not list(hass.folder.glob(".storage/edgerec*"))

    service = keys.create_key(Grant("Elsewhere", "service"))
    with flow_of(home) as submit:
        for url, key, error in [
            ("ftp://hub", service, "invalid_url"),
            ("127.0.0.1:9", service, "cannot_connect"),
            (f"{hass.url}/nothing", service, "not_edgerec"),
            ("127.0.0.1", "wrong", "invalid_auth"),
            ("127.0.0.1", "two\nlines", "invalid_auth"),
            ("127.0.0.1", keys.create_key(Grant("Ben")), "not_a_service_key"),
            ("127.0.0.1", keys.create_key(Grant("Ada", "owner")), "not_a_service_key"),
        ]:
            assert list(submit(url=url, api_key=key)["errors"].values()) == [error], url

    ada.goto(f"{hass.url}/config/integrations/dashboard/add?domain=edgerec")
    click(ada, "OK")
    ada.get_by_role("textbox", name="Address").fill("127.0.0.1")
    ada.locator("input[type=password]").fill(service)
    keep_picture(ada, "elsewhere")
    click(ada, "Submit")
    becomes(home, STATUS, "running")
    card(ben).locator(".er-press[aria-disabled=false]").first.wait_for()
    assert hass.state("switch.edgerec_reminders_phone")["state"] in (None, "off")

    with flow_of(home, revoke_keys(home)["flow_id"]) as submit:
        assert submit(api_key=service)["errors"] == {"base": "invalid_auth"}
        assert submit(api_key=keys.create_key(Grant("Anew", "service")))["reason"] == "reauth_successful"
    becomes(home, STATUS, "running")

    moving = {"handler": "edgerec", "entry_id": home.entry()["entry_id"]}
    with flow_of(home, hass.rest("/api/config/config_entries/flow", moving)["flow_id"]) as submit:
        answer = submit(url=f"http://{APP_ADDRESS}:8099/", api_key=keys.create_key(Grant("Moved", "service")))
        assert answer["reason"] == "reconfigure_successful"
    becomes(home, STATUS, "running")
