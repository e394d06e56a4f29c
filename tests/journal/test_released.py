"""Journals that released versions wrote open whole."""

import json
import shutil
import zipfile

import msgspec
from msgspec.structs import replace

from edgerec.importers.history import load_history
from edgerec.journal.forget import expire
from edgerec.journal.store import Journal
from tests.support.brokers import daemon
from tests.support.helpers import (
    RELEASED,
    at,
    daily,
    document,
    engine_after,
    numbered,
    offered,
)


def test_a_journal_of_format_1_opens_whole(port, client, tmp_path):
    """The fixture was written by edgerec 0.1.0."""
    shutil.copy(RELEASED / "journal-0.1.0.sqlite", tmp_path / "journal.sqlite")
    history = load_history(tmp_path)
    expected = [replace(event, label="Ä", user="u") for event in numbered(daily(3, "light.hall"))]
    assert (history.events, str(history.zone), history.skipped) == (
        expected,
        "Europe/Berlin",
        {"malformed": 2},
    )
    with daemon(port, tmp_path):
        client.send({"device": "light.hall", "state": "on", "id": "e0"}, retain=True)
        client.wait_status("online")
        assert len(offered(client.ask("light.new", "on", "new"))) == 3
    assert document("inspect", tmp_path)["events"] == len(expected) + 1


def test_a_journal_of_format_2_opens_whole(tmp_path):
    """Version 0.2.0 wrote the journal, and beside it the events that it read back and its last list."""
    zipfile.ZipFile(RELEASED / "journal-0.2.0.zip").extractall(tmp_path)
    expected = json.loads((tmp_path / "expected.json").read_text())
    history = load_history(tmp_path)
    assert (str(history.zone), history.skipped) == ("Europe/Berlin", {"malformed": 2})
    events = [{"seed": 0, "command": 0, **one} for one in json.loads(msgspec.json.encode(history.events))]
    # An answer to a level now has the form of a report. A select's option stays an option.
    changed = [(old, new) for old, new in zip(expected["events"], events, strict=True) if old != new]
    assert [(old["state"], new["property"], new["state"]) for old, new in changed] == [
        ("brightness 40%", "brightness", "40")
    ]
    engine = engine_after(history.events, top_k=20)
    assert sorted(
        said.state.action.name for kind, said in engine.home.answers.standing() if kind == "never"
    ) == [
        ("light.desk", "brightness 40%"),
        ("select.mode", "volume 30%"),
    ]
    assert {entry.id for entry in engine.recommend(engine.home.time).recommendations} == set(expected["ids"])


def test_never_on_a_level_outlasts_expiry_and_a_lit_lamp_is_not_offered(tmp_path):
    zipfile.ZipFile(RELEASED / "journal-0.2.0.zip").extractall(tmp_path)
    lamp = {"route": "homeassistant", "user": "u"}
    later = [
        at(40 * 86400 + i * 600, "light.desk", state, **lamp) for i, state in enumerate(("on", "off", "on"))
    ]
    later += [
        at(41 * 86400 + i * 600, "light.desk", level, property="brightness", **lamp)
        for i, level in enumerate(("90", "40"))
    ]
    with Journal(tmp_path) as journal:
        journal.merge(later)
        assert expire(journal, later[0].time - 1, [])
        engine = engine_after(journal.events())
    assert {entry.state for entry in engine.recommend(engine.home.time).recommendations} == {
        "off",
        "brightness 90%",
    }
