"""Lists, presses and answers, through a real daemon and broker."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.brokers import wait_for
from tests.support.dialect_cases import Z
from tests.support.helpers import document
from tests.support.web_hub import action_id, running_hub


@pytest.fixture
def hub(tmp_path):
    with running_hub(tmp_path / "state") as hub:
        yield hub


def test_a_new_home_has_a_full_page_and_says_that_it_is_learning(hub):
    resident = hub.client()
    board = resident.get("/api/list")
    assert board["recommendations"] == [] and len(board["more"]) == 8
    assert [notice["code"] for notice in board["notices"]] == ["learning"]
    assert all(entry["operable"] and not entry["confirm"] for entry in board["more"])

    hub.zigbee.report("kettle", "ON"), hub.zigbee.report("hall", "ON"), hub.zigbee.report("hall", "OFF")
    hub.settle()
    assert [entry["label"] for entry in resident.get("/api/list")["recommendations"]] == ["Turn on Hall"]
    assert len(resident.tiles()) == 8

    def found(text):
        return [
            (entry["label"], entry["confirm"]) for entry in resident.get(f"/api/search?q={text}")["results"]
        ]

    assert found("KETT") == [("Turn off Kettle", True), ("Turn on Kettle", True)]
    assert found("balcony+on") == [("Turn on Balcony", False)]
    assert found("front") == [("Lock Front", False)]
    assert ("Turn on Oven", True) not in found("oven") and found("") == []


def test_a_press_is_sent_followed_learnt_and_undone(hub):
    resident, neighbour, commands = hub.client("Resident"), hub.client("Neighbour"), hub.zigbee.commands
    done = resident.press("hall", "on", shown=resident.tiles()[action_id("hall", "on")]["shown"])
    assert done["state"] == "done" and done["undo"] == {"label": "Turn off Hall", "confirm": False}
    assert commands == [("hall", {"state": "ON"})]
    (action,) = document("inspect", hub.state)["actions"]
    assert (action["device"], action["state"], action["cause"], action["user"]) == (
        Z + "hall",
        "on",
        "person",
        "Resident",
    )

    assert neighbour.refusal("/api/undo", press=done["press"]) == (404, "unknown_press")
    undone = resident.post("/api/undo", press=done["press"])
    assert resident.post("/api/undo", press=done["press"])["press"] == undone["press"]
    assert resident.get(f"/api/presses/{undone['press']}")["state"] == "done"
    assert commands[1:] == [("hall", {"state": "OFF"})]

    done = resident.press("sofa", "on")
    hub.zigbee.report("sofa", "OFF"), hub.settle()
    assert resident.refusal("/api/undo", press=done["press"]) == (409, "no_undo")


def test_only_what_trust_allows_is_performed(hub):
    resident, owner = hub.client(), hub.client("Landlord", "owner")
    hub.zigbee.ask("light.plain", "on", "a"), hub.zigbee.ask("light.plain", "off", "b")
    kettle, hall = action_id("kettle", "on"), action_id("hall", "on")
    for body, refusal in (
        ({"id": action_id("oven", "on"), "confirmed": True}, (403, "guarded")),
        ({"id": kettle}, (409, "confirm")),
        ({"id": kettle, "confirmed": "yes"}, (400, "bad_request")),
        ({"id": kettle, "confirmed": True, "remember": True}, (403, "forbidden")),
        ({"id": hall, "shown": "otherwise"}, (409, "changed")),
        ({"id": hall, "topic": Z + "front/set"}, (400, "bad_request")),
        ({"id": hall, "perform": "caller"}, (403, "forbidden")),
        ({"id": action_id("light.plain", "on")}, (409, "no_route")),
        ({"id": "0" * 12}, (404, "unknown_entry")),
    ):
        assert resident.refusal("/api/press", **body) == refusal, body
    hub.settle()
    assert hub.zigbee.commands == []

    done = resident.press("kettle", "on", confirmed=True)
    assert resident.refusal("/api/undo", press=done["press"]) == (409, "confirm")
    owner.press("kettle", "off", confirmed=True, remember=True)
    assert resident.press("kettle", "on")["state"] == "done"

    hub.zigbee.report("front", "LOCK"), hub.zigbee.report("front", "UNLOCK"), hub.settle()
    assert owner.refusal("/api/press", id=action_id("front", "unlocked"), confirmed=True) == (403, "guarded")


def test_undo_never_unlocks_even_where_unlocking_is_allowed(tmp_path):
    with running_hub(tmp_path, "--allow", Z + "front") as hub:
        resident = hub.client()
        done = resident.press("front", "locked")
        assert done["state"] == "done" and done["undo"] is None
        assert resident.refusal("/api/undo", press=done["press"], confirmed=True) == (409, "no_undo")
        assert hub.zigbee.commands == [("front", {"state": "LOCK"})]


def test_a_repeated_request_acts_once_and_silence_is_a_failure(hub):
    resident, body = hub.client(), {"id": action_id("mute", "on"), "request": "one"}
    with ThreadPoolExecutor(6) as pool:
        presses = list(pool.map(lambda _: resident.post("/api/press", **body), range(6)))
    assert {(press["press"], press["state"]) for press in presses} == {(presses[0]["press"], "pending")}
    assert resident.refusal("/api/press", id=action_id("hall", "on"), request="one") == (
        409,
        "request_reused",
    )
    outcome = resident.get(f"/api/presses/{presses[0]['press']}")
    assert outcome["state"] == "failed" and "did not answer" in outcome["error"]
    assert hub.zigbee.commands == [("mute", {"state": "ON"})]


def test_answers_are_a_persons_own_and_are_taken_back_singly(hub):
    resident, neighbour, owner = (
        hub.client("Resident"),
        hub.client("Neighbour"),
        hub.client("Landlord", "owner"),
    )
    hall, sofa, desk = (action_id(name, "on") for name in ("hall", "sofa", "desk"))
    (
        resident.post("/api/answer", id=hall, answer="never"),
        resident.post("/api/answer", id=sofa, answer="dismiss"),
    )
    assert resident.refusal("/api/answer", id=desk, answer="never", everybody=True) == (403, "forbidden")
    owner.post("/api/answer", id=desk, answer="never", everybody=True)
    assert {hall, sofa, desk} & set(resident.tiles()) == set() and {hall, sofa, desk} & set(
        neighbour.tiles()
    ) == {
        hall,
        sofa,
    }
    standing = {
        (one["label"], one["answer"], one["restorable"]) for one in resident.get("/api/answers")["answers"]
    }
    assert standing == {
        ("Turn on Hall", "never", True),
        ("Turn on Sofa", "dismiss", True),
        ("Turn on Desk", "never", False),
    }
    assert resident.get("/api/search?q=hall+on")["results"][0]["id"] == hall

    (
        resident.post("/api/answer", id=hall, answer="restore"),
        resident.post("/api/answer", id=desk, answer="restore"),
    )
    assert {hall, sofa, desk} & set(resident.tiles()) == {hall}


def test_a_stream_follows_the_home_until_its_key_is_revoked(hub):
    resident, service = hub.client(), hub.client("Bridge", "service")
    with resident.stream() as messages:
        lists = (content for kind, content in messages if kind == "list")
        assert next(lists)["person"] == "Resident"
        hub.zigbee.send({"device": "light.new", "state": "on", "id": "news"})
        assert next(one for one in lists if one["after"] == "news")
        service.post("/api/pause", paused=True)
        assert next(one for one in lists if one["paused"])["notices"][0]["code"] == "paused"
        assert wait_for(lambda: service.get("/api/status")["paused"])
        for path in (hub.state / "keys").iterdir():
            path.unlink()
        assert [content["code"] for kind, content in messages if kind == "end"] == ["sign_in"]
