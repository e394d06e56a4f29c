"""What an owner does without a terminal: choices, forgetting, keys, files and models."""

import html
import re

import pytest

from edgerec.daemon.web.files_api import MAX_MODEL
from edgerec.recommend.model_file import STARTER
from tests.support.brokers import wait_for
from tests.support.dialect_cases import Z
from tests.support.helpers import daily, document, write_csv
from tests.support.web_hub import HOSTILE, Web, action_id, running_hub

FILE = {"Content-Type": "application/octet-stream"}


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    with running_hub(tmp_path_factory.mktemp("hub") / "state") as hub:
        yield hub


@pytest.fixture(scope="module")
def owner(hub):
    return hub.client("Landlord", "owner")


def words(client, path):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", client.get(path).decode())).split())


def test_devices_show_their_level_and_last_action_and_take_choices(hub, owner):
    owner.press("desk", "on")
    assert re.search(
        r"Turned on today at \d\d:\d\d, by a person \(Landlord\)", words(owner, "/devices?q=desk")
    )
    assert "Guarded, because it is an oven" in words(owner, "/devices?q=oven")
    assert b"<img src=x" not in owner.get("/devices") and HOSTILE in words(owner, "/devices")
    assert words(owner, "/devices?from=5000") == words(owner, "/devices")

    def choose(name, choice, value):
        return owner.post("/api/devices/choice", device=Z + name, choice=choice, value=value)

    choose("bed", "area", "Upstairs"), choose("sofa", "hidden", "yes"), choose("hall", "level", "guarded")
    assert owner.get("/api/areas") == {"areas": ["Upstairs"]}
    assert action_id("bed", "on") in owner.tiles("?area=Upstairs")
    assert owner.get("/api/search?q=sofa")["results"] == []
    assert owner.refusal("/api/press", id=action_id("hall", "on"), confirmed=True) == (403, "guarded")
    choose("hall", "level", "")
    assert owner.press("hall", "on")["state"] == "done"
    assert owner.refusal("/api/devices/choice", device=Z + "bed", choice="level", value="lax")[0] == 400
    assert owner.refusal("/api/devices/choice", device=Z + "bed", choice="floor", value="free")[0] == 400
    assert owner.refusal("/api/devices/forget", device="*") == (404, "unknown_device")


def test_a_history_is_imported_reported_downloaded_and_forgotten(hub, owner, tmp_path):
    def imported(content):
        assert owner.send("POST", "/api/history", content, **FILE).status == 202
        return wait_for(lambda: re.search("Added .*|The import failed.*", words(owner, "/status")), 120)[0]

    failure = imported(b"\x00\x01 not a history")
    assert failure.startswith("The import failed. The file") and str(hub.state) not in failure
    content = write_csv(tmp_path / "home.csv", daily(12, "light.porch")).read_bytes()
    assert imported(content).startswith("Added 96 of the file’s 96 events")
    wait_for(lambda: "Porch" in words(owner, "/habits"), 120)

    assert owner.post("/api/devices/forget", device="light.porch") == {"message": "Forgot 24 events."}
    assert "Porch" not in words(owner, "/habits") + words(owner, "/devices")
    (tmp_path / "copy.sqlite").write_bytes(owner.get("/api/history"))
    devices = {action["device"] for action in document("inspect", tmp_path / "copy.sqlite")["actions"]}
    assert "light.bath" in devices and "light.porch" not in devices
    wait_for(lambda: not list(hub.state.glob("transfer-*")))


def test_a_model_is_checked_before_it_is_used(hub, owner):
    refused = owner.send("POST", "/api/model", STARTER.read_bytes()[:5000], **FILE)
    assert (refused.status, refused.body["code"]) == (422, "bad_model") and not (
        hub.state / "model.onnx"
    ).exists()
    assert (
        owner.send("POST", "/api/model", b"", **FILE, **{"Content-Length": str(MAX_MODEL + 1)}).status == 413
    )
    assert owner.send("POST", "/api/model", STARTER.read_bytes(), **FILE).status == 200
    wait_for(lambda: f"model from {hub.state / 'model.onnx'}" in hub.process.log())
    assert "Go back to the starter" in words(owner, "/status")
    owner.post("/api/model/remove")
    wait_for(lambda: "model from the starter" in hub.process.log())


def test_an_owner_invites_and_revokes(hub, owner):
    made = owner.post("/api/keys/create", name="Wall", role="tablet", area="Hall")
    assert made["link"].startswith(f"{hub.url}sign-in#") and made["qr"].startswith("data:image/svg+xml")
    program = Web(hub.port, owner.post("/api/keys/create", name="Flows", key=True)["key"])
    page = owner.get("/status").decode()
    assert "Shared tablet in Hall" in page and program.key not in page and made["link"][-64:] not in page
    assert program.get("/api/list")["person"] == "Flows"
    owner.post("/api/keys/revoke", id=re.search(r'Revoke: Flows".*?"id": "(\w+)"', page)[1])
    assert program.refusal("/api/list") == (401, "sign_in")
    assert owner.refusal("/api/keys/revoke", id="../journal.sqlite") == (404, "unknown_key")
    assert owner.refusal("/api/keys/create", name=" ") == (400, "refused")
