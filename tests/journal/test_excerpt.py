"""A rebuild reads a bounded part of the journal, and loses nothing that must last."""

import pytest

from edgerec import Engine
from edgerec.daemon.home_loader import HomeLoader
from edgerec.home.action import Action
from edgerec.home.choices import choice_event
from edgerec.home.clock import DAY
from edgerec.journal import excerpt
from edgerec.journal.store import Journal
from edgerec.simulation.simulate import MONDAY
from firmware_bridge.device_record import DeviceRecord
from firmware_bridge.event import HOME_ASSISTANT, TRIGGERED
from tests.support.helpers import at, daily, engine_after

HUB = {"route": HOME_ASSISTANT, "arrival": 2e9}


@pytest.fixture(autouse=True)
def small_bounds(monkeypatch):
    for name, value in (("MOST_EVENTS", 400), ("LEAST_EVENTS", 100), ("CONTROL_DAYS", 60), ("_SLICE", 700)):
        monkeypatch.setattr(excerpt, name, value)


def rebuilt(folder, *parts):
    """Each part is stored after the one before, whatever its times."""
    engine = Engine(None, "UTC", top_k=50)
    with Journal(folder, create=True) as journal:
        journal.set_zone(engine.home.clock.zone, replace=True)
        for part in parts:
            journal.append(sorted(part, key=lambda event: event.time), {})
        assert HomeLoader(engine, journal, lambda: float("inf")).work(600)
    return engine


def listed(engine):
    return {
        (entry.device, entry.state): entry for entry in engine.recommend(engine.home.time).recommendations
    }


def test_what_is_read_does_not_grow_with_the_years(tmp_path):
    counts = []
    for years in (1, 5):
        engine = rebuilt(tmp_path / str(years), daily(365 * years, "light.hall")[:-4])
        counts.append(engine.home.window.count)
        assert next(iter(listed(engine))) == ("light.hall", "on")
    assert 300 < counts[1] < 1.1 * counts[0] < 500


def test_a_short_history_is_read_whole(tmp_path):
    events = daily(40, "light.hall")
    assert listed(rebuilt(tmp_path, events)) == listed(engine_after(events, top_k=50))


@pytest.mark.parametrize("imported_later", [False, True])
def test_what_must_last_survives_at_any_age(tmp_path, imported_later):
    old = [
        at(1, "light.old", "", about=DeviceRecord(identity="1"), **HUB),
        at(2, "light.old", "on", **HUB),
        at(300, "light.old", "off", **HUB),
    ]
    old += [
        at(400, "light.old", "on", feedback="never"),
        at(500, "light.new", "", about=DeviceRecord(identity="1"), **HUB),
    ]
    old += [
        choice_event("level", "switch.kettle", "free", MONDAY + 600),
        at(700, "hall motion", "on", kind="sensor", label="Motion"),
    ]
    old += [
        at(800 + 600 * i, "climate.a", value, property="temperature", **HUB)
        for i, value in enumerate(["180"] + ["20", "21"] * 20)
    ]
    # One run in hundreds unlocks the door, which is unlocked by hand every day too.
    for day in range(1, 200):
        run = {"context_id": f"r{day}", "user": "u", **HUB}
        old += [
            at(day * DAY, "script.leave", "on", **run),
            *[at(day * DAY + 20, "lock.a", "unlocked", **run)] * (day == 50),
        ]
        old += [
            at(day * DAY + 900 * i, "lock.a", state, context_id=f"l{day}{i}", user="u", **HUB)
            for i, state in enumerate(("unlocked", "locked"), 1)
        ]
    for day in range(10, 30):
        old += [
            at(day * DAY + 4000 + day * 50, "binary_sensor.cellar", "on"),
            at(day * DAY + 4010 + day * 51, "light.tree", "on", cause="person"),
        ]
        old += [at(day * DAY + 9000, "automation.a", TRIGGERED, kind="sensor", context_id=f"a{day}", **HUB)]
        old += [
            at(day * DAY + 9000.1, "light.tree", "off", context_id=f"a{day}", **HUB),
            at(day * DAY + 9500, "binary_sensor.cellar", "off"),
        ]
    life = [
        *daily(700, "light.hall"),
        at(700 * DAY, "hall motion", "off"),
        at(700 * DAY + 9, "hall motion", "on"),
    ]
    engine = rebuilt(tmp_path, *([life, old] if imported_later else [old + life]))
    home, found = engine.home, listed(engine)
    assert home.window.count < 600 and "light.new" in {state.device.key for state in home.actions.states}
    assert {device for device, _ in found} == {"light.hall", "light.bath", "switch.kettle", "light.tree"}
    assert not found["switch.kettle", "on"].confirm
    assert home.devices.find(Action("light.tree", "state", "on")).chosen >= excerpt.OCCASIONS
    assert home.devices.find(Action("light.tree", "state", "off")).chosen == 0
    assert [
        engine.trust.judge_device(home, home.devices.by_key[key]).level
        for key in ("script.leave", "climate.a")
    ] == ["guarded"] * 2
