"""What is listed, what needs a second press, and what is never offered."""

import json
import zipfile
from pathlib import Path

import pytest

from edgerec.home.action import Action
from edgerec.home.choices import choice_event
from edgerec.simulation.simulate import MONDAY
from firmware_bridge.device_record import Command, DeviceRecord
from firmware_bridge.event import HOME_ASSISTANT, TRIGGERED
from tests.support.helpers import at, document, engine_after, error, ok, replayed, write_csv

HUB = {"route": HOME_ASSISTANT, "arrival": 2e9}


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trust")
    zipfile.ZipFile(Path(__file__).with_name("inputs") / "trust.zip").extractall(folder)
    return folder


def ever_listed(history, *options):
    """Each action that any list offers, and whether it always needs confirming."""
    found = {}
    for entry in (
        entry for one in replayed(history, "--top-k", 30, *options) for entry in one["recommendations"]
    ):
        assert not (entry["confirm"] and "command" in entry)
        name = entry["device"], entry["state"]
        found[name] = found.get(name, True) and entry["confirm"]
    return found


def described(key, seconds=0, **record):
    return at(seconds, key, "", about=DeviceRecord(**record), **HUB)


def level(events, key, state="on", **options):
    engine = engine_after(events, **options)
    return engine.trust.judge(engine.home, Action(key, "state", state)).level


def test_nothing_risky_is_free_whatever_it_is_called(inputs):
    found = ever_listed(inputs / "risky.jsonl")
    assert found and all(found.values())
    assert not {"climate.oven", "cover.hoftor", "switch.herdplatte"} & {device for device, _ in found}


def test_harmless_devices_with_risky_words_are_listed(inputs):
    found = ever_listed(inputs / "harmless.jsonl")
    assert len({device for device, _ in found}) == 5
    assert {device for (device, _), confirm in found.items() if not confirm} == {
        "cover.balcony_door",
        "cover.patio_door_shutter",
    }


def test_a_relay_is_as_guarded_as_its_lock_and_a_switch_as_its_valve(inputs):
    assert set(ever_listed(inputs / "relay-as-lock.db")) == {("lock.front_door", "locked")}
    assert ever_listed(inputs / "valve-two-routes.jsonl") == {}
    assert all(ever_listed(inputs / "door-button-script.jsonl").values())


def test_a_scene_stays_guarded_when_its_lock_is_forgotten(inputs, tmp_path):
    ok("import", inputs / "unlocking-scene.jsonl", "--state-dir", tmp_path)
    ok("history", "forget", "--state-dir", tmp_path, "--device", "lock.front")
    assert {device for device, _ in ever_listed(tmp_path)} == {"light.hall"}
    assert b"lock.front" not in (tmp_path / "journal.sqlite").read_bytes()


def test_no_code_is_stored_or_shown(inputs, tmp_path):
    lines = map(json.loads, (inputs / "codes.jsonl").read_text().splitlines())
    payloads = (
        line["payload"] if isinstance(line["payload"], dict) else json.loads(line["payload"])
        for line in lines
    )
    states = {(payload["event_data"].get("new_state") or {}).get("state", "") for payload in payloads}
    codes = {state.removesuffix(".0") for state in states if len(state) > 3}
    ok("import", inputs / "codes.jsonl", "--state-dir", tmp_path / "state")
    ok("report", inputs / "codes.jsonl", "--out", tmp_path / "report.html")
    shown = ok("replay", inputs / "codes.jsonl") + (tmp_path / "report.html").read_text()
    stored = (tmp_path / "state" / "journal.sqlite").read_bytes()
    assert len(codes) >= 3 and not [code for code in codes if code in shown or code.encode() in stored]


@pytest.mark.parametrize(
    "name", ["a1" * 16, "person.resident", "resident", "Resident", "device_tracker.resident_phone"]
)
def test_a_person_is_forgotten_with_their_trackers_by_any_name(inputs, tmp_path, name):
    ok("import", inputs / "whereabouts.jsonl", "--state-dir", tmp_path)
    ok("history", "forget", "--state-dir", tmp_path, "--person", name)
    stored = (tmp_path / "journal.sqlite").read_bytes().lower()
    assert b"resident" not in stored and b"a1a1a1" not in stored and b"light.hall" in stored


@pytest.mark.parametrize(
    ("key", "record", "state", "expected"),
    [
        *(
            (f"{domain}.a", {}, "on", "free")
            for domain in ("light", "fan", "media_player", "climate", "vacuum")
        ),
        *(
            (f"{domain}.a", {}, "on", "confirm")
            for domain in ("switch", "select", "number", "cover", "script", "scene")
        ),
        *(
            (f"{domain}.a", {}, "on", "confirm")
            for domain in ("input_boolean", "water_heater", "lawn_mower", "remote")
        ),
        *((f"{domain}.a", {}, "off", "guarded") for domain in ("valve", "siren", "alarm_control_panel")),
        *(("cover.a", {"category": name}, "closed", "guarded") for name in ("garage", "gate", "door")),
        *(
            ("cover.a_door", {"category": name}, "open", "free")
            for name in ("blind", "shade", "shutter", "curtain")
        ),
        ("lock.a", {}, "locked", "free"),
        ("lock.a", {}, "unlocked", "guarded"),
        ("lock.a", {}, "open", "guarded"),
        ("hall", {}, "on", "confirm"),
        ("hall", {}, "unlocked", "guarded"),
        ("switch.desk_lamp", {}, "on", "confirm"),
        ("tasmota/den/shutter1", {"category": "motor"}, "open", "confirm"),
        ("cover.kitchen_blind", {}, "open", "free"),
        ("cover.patio_door_blind", {}, "open", "confirm"),
        ("cover.garage_shutter", {}, "open", "guarded"),
        ("cover.garage_door", {"category": "shutter"}, "open", "guarded"),
        ("cover.a", {"label": "Portail"}, "open", "guarded"),
        ("light.garage", {}, "on", "free"),
        ("light.front_door", {}, "on", "free"),
        ("light.oven_light", {}, "on", "free"),
        ("light.a", {"label": "Türöffner"}, "on", "confirm"),
        ("fan.garden_valve", {}, "on", "confirm"),
        ("climate.garage", {}, "heat", "free"),
        ("climate.a", {"label": "Sauna thermostat"}, "heat", "guarded"),
        ("light.all", {"members": ("light.a", "light.b")}, "on", "free"),
        ("light.all", {"members": ("light.a", "switch.b")}, "on", "confirm"),
        ("light.shown", {"wraps": ("switch.b",)}, "on", "confirm"),
        ("lock.all", {"members": ("lock.a", "lock.b")}, "locked", "free"),
        ("scene.film", {"members": ("light.a", "media_player.b")}, "on", "free"),
        ("scene.night", {"members": ("light.a", "lock.b")}, "on", "guarded"),
        ("scene.loop", {"members": ("scene.loop", "light.a")}, "on", "free"),
    ],
)
def test_levels(key, record, state, expected):
    assert level([described(key, **record)], key, state) == expected


@pytest.mark.parametrize(
    ("degrees", "unit", "expected"),
    [
        (22, None, "free"),
        (70, "°F", "free"),
        (70, None, "confirm"),
        (41, "°C", "guarded"),
        (180, None, "guarded"),
        (180, "°F", "guarded"),
    ],
)
def test_a_high_set_point_makes_the_whole_thermostat_stricter_for_good(degrees, unit, expected):
    events = [described("climate.a", unit=unit)]
    events += [
        at(i * 60, "climate.a", str(value), property="temperature", **HUB)
        for i, value in enumerate((degrees, 20), 1)
    ]
    assert level(events, "climate.a", "heat") == expected


def test_neither_a_rename_nor_a_poorer_record_lowers_a_level():
    assert (
        level([described("cover.a", category="garage"), described("cover.a", 9, category="blind")], "cover.a")
        == "guarded"
    )
    assert (
        level([described("switch.oven", identity="1"), described("switch.b", 9, identity="1")], "switch.b")
        == "guarded"
    )
    assert level([at(0, "a", "on", label="Oven"), at(9, "a", "off", label="Plug")], "a") == "guarded"


def test_what_a_device_sets_off_counts():
    script = [
        at(0, "script.a", "on", context_id="c", user="u", **HUB),
        at(40, "lock.b", "unlocked", context_id="c", **HUB),
    ]
    assert level(script, "script.a") == "guarded"
    assert level([at(0, "script.a", "on"), at(1, "lock.b", "unlocked")], "script.a") == "guarded"
    helper = [
        at(0, "input_boolean.a", "on", context_id="c", user="u", **HUB),
        at(1, "automation.b", TRIGGERED, context_id="run", parent_id="c", kind="sensor", **HUB),
        at(1.1, "light.hall", "on", context_id="run", parent_id="c", **HUB),
        at(2, "valve.b", "open", context_id="run", parent_id="c", **HUB),
    ]
    assert (level(helper, "input_boolean.a"), level(helper, "light.hall")) == ("guarded", "free")


def test_one_chance_meeting_with_a_lock_does_not_hide_a_plug():
    events = [
        at(0, "lock.a", "locked"),
        at(0.1, "switch.b", "on"),
        at(500, "switch.b", "off"),
        at(900, "switch.b", "on"),
    ]
    assert (level(events[:2], "switch.b"), level(events, "switch.b")) == ("guarded", "confirm")


def test_only_the_owners_word_lowers_a_level_and_only_for_the_form_that_it_names():
    events = [described("lock.a", wraps=("switch.b",))]
    assert level(events, "switch.b") == "guarded"
    assert level(events, "switch.b", allow=["switch.*"]) == "free"
    assert level(events, "lock.a", "unlocked", allow=["switch.*"]) == "guarded"
    assert (
        level([*events, choice_event("level", "lock.a", "confirm", MONDAY)], "lock.a", "unlocked")
        == "confirm"
    )
    assert level([choice_event("level", "light.a", "guarded", MONDAY)], "light.a", allow=["*"]) == "guarded"


def used(key, **record):
    commands = {"on": Command("a/set", "ON")}
    return [described(key, commands=commands, **record), at(10, key, "on", **HUB), at(500, key, "off", **HUB)]


def entries(events, **options):
    engine = engine_after(events, **options)
    return engine.recommend(engine.home.time).recommendations


def test_a_hidden_entity_is_not_suggested_unless_an_owner_shows_it():
    assert entries(used("light.a")) and not entries(used("light.a", hidden=True))
    assert entries([*used("light.a", hidden=True), choice_event("hidden", "light.a", "no", MONDAY)])


def test_all_changes_ranks_everything_but_gives_no_command_and_keeps_never():
    (entry,) = entries(used("valve.a"), all_changes=True)
    assert entry.confirm and entry.command is None
    assert entries(used("light.a"), all_changes=True)[0].command
    assert not entries(used("light.a"), all_changes=True, never=["light.*"])


def test_an_owners_choices_are_set_and_listed_from_the_command_line(tmp_path):
    events = [
        at(i * 500 + len(key) * 9, key, state)
        for key in ("switch.a", "cover.garage", "light.b")
        for i, state in enumerate(("on", "off"))
    ]
    ok("import", write_csv(tmp_path / "home.csv", events), "--state-dir", tmp_path)
    place = ("--state-dir", tmp_path)

    def last():
        return {entry["device"]: entry["confirm"] for entry in replayed(tmp_path)[-1]["recommendations"]}

    findings = {f["subject"]: f["text"] for f in document("doctor", *place)["findings"]}
    assert findings["guarded"] == "cover.garage: its name says that it is a garage door"
    assert findings["controls"] == "cover.garage, light.b, switch.a" and "to confirm" in findings
    ok("device", "set", "cover.*", "--level", "confirm", *place)
    ok("device", "set", "light.b", "--hide", "--area", "Study", *place)
    assert last()["cover.garage"] and "light.b" not in last()
    assert [
        (row["device"], row["area"], row["choices"])
        for row in document("device", "list", "--chosen", *place)["devices"]
    ] == [
        ("light.b", "Study", {"hidden": "yes", "area": "Study"}),
        ("cover.garage", None, {"level": "confirm"}),
    ]
    ok("device", "set", "cover.garage", "--level", "auto", *place)
    ok("device", "set", "light.b", "--show", *place)
    assert "cover.garage" not in last() and "light.b" in last()
    assert "guarded" in ok("device", "list", *place)
    assert "no device is named" in error("device", "set", "light.c", "--hide", *place)
    assert "say what to choose" in error("device", "set", "light.b", *place)
