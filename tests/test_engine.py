"""The Python API."""

import json
import subprocess
import sys
import time
from datetime import UTC, datetime
from itertools import pairwise
from zoneinfo import ZoneInfo

import msgspec
import numpy as np
import pytest

import edgerec
from edgerec import ArgumentError, Engine, Event
from edgerec.journal.store import Journal
from edgerec.simulation.simulate import MONDAY
from firmware_bridge.domains import CONTROLS
from firmware_bridge.event import HOME_ASSISTANT
from tests.support.helpers import at, daily, document, engine_after, replayed, write_csv


def test_importing_it_loads_no_library():
    program = (
        "import edgerec, sys; print(edgerec.__version__, {'numpy', 'msgspec', 'click'} & set(sys.modules))"
    )
    printed = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stdout
    assert printed == f"{edgerec.__version__} set()\n"


def test_every_public_name_says_what_it_is_for():
    assert all(getattr(edgerec, name).__doc__ for name in edgerec.__all__)
    assert not hasattr(edgerec, "Missing")


def test_it_gives_the_lists_that_replay_prints(events, tmp_path):
    path = write_csv(tmp_path / "home.csv", events[:400])
    printed, engine, compared = {one["time"]: one for one in replayed(path)}, Engine(timezone="UTC"), 0
    history = edgerec.load_history(str(path), "UTC").events
    for event, following in pairwise(history):
        engine.observe(event)
        listed = json.loads(msgspec.json.encode(engine.recommend(event.time)))
        if listed["time"] in printed and following.time > event.time:
            assert listed == printed[listed["time"]]
            compared += 1
    assert compared > 200


def test_a_state_folders_events_can_be_observed(tmp_path):
    stored = [
        Event(MONDAY, "light.hall", "off", seed=True, route="zigbee2mqtt"),
        Event(MONDAY + 60, "light.hall", "on", command=True, route="zigbee2mqtt"),
        Event(MONDAY + 61, "light.hall", "on", cause="person", route="zigbee2mqtt"),
        Event(MONDAY + 600, "light.hall", "off"),
    ]
    with Journal(tmp_path, create=True) as journal:
        journal.append(stored, {})
    taken = map(Engine(timezone=UTC).observe, edgerec.load_history(tmp_path).events)
    assert [action and action.state for action in taken] == [None, None, "on", "off"]


def test_an_action_says_who_took_it():
    engine = Engine(timezone=UTC)
    taken = engine.observe(Event(np.float64(MONDAY), " light.hall", "ON", user="u1", id="1"))
    assert (taken.device, taken.attribute, taken.value, taken.user) == ("light.hall", "state", "on", "u1")
    assert engine.observe(Event(MONDAY + 9, "light.hall", "off", id="1")) is None
    assert engine.observe(Event(MONDAY + 10, "sensor.outside", 21.5)) is None
    dimmed = engine.observe(Event(MONDAY + 60, "light.hall", "40", property="brightness"))
    assert (dimmed.attribute, dimmed.value, dimmed.state, dimmed.user) == (
        "brightness",
        40,
        "brightness 40%",
        None,
    )


def test_a_late_answer_has_its_callers_user_and_a_wall_switch_has_none():
    engine, hub = Engine(timezone=UTC), {"route": HOME_ASSISTANT, "arrival": 2e9}
    events = [
        at(0, "light.slow", "on", command=True, context_id="a", user="u1", **hub),
        at(7, "light.slow", "on", context_id="lost", **hub),
        at(100, "light.hall", "on", context_id="b", user="u2", **hub),
        at(102, "light.hall", "off", context_id="b", user="u2", **hub),  # Home Assistant lends the context
    ]
    assert [taken.user for taken in map(engine.observe, events) if taken] == ["u1", "u2", None]


def test_now_is_seconds_a_datetime_or_the_present():
    berlin = ZoneInfo("Europe/Berlin")
    engine = Engine(timezone="Europe/Berlin")
    engine.observe(at(0, "light.hall", "on"))
    moment = datetime.fromtimestamp(MONDAY + 90, berlin)
    assert (
        engine.recommend(MONDAY + 90)
        == engine.recommend(moment)
        == engine.recommend(moment.replace(tzinfo=None))
    )
    assert abs(datetime.fromisoformat(engine.recommend().time).timestamp() - time.time()) < 5


def test_asking_about_today_does_not_spoil_a_history_that_goes_on():
    events = daily(30, "light.hall")[:-4]
    asked = engine_after(events[:8])
    asked.recommend()
    for event in events[8:]:
        asked.observe(event)
    assert asked.recommend(events[-1].time) == engine_after(events).recommend(events[-1].time)


@pytest.mark.parametrize("domain", sorted(CONTROLS - {"scene", "script"}))
def test_no_label_holds_a_domain(domain):
    taken = Engine(timezone=UTC).observe(at(0, f"{domain}.house_mode", "Night"))
    assert taken.label == "Set House mode to Night"


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Engine(timezone="Mars/Olympus"), "Mars/Olympus"),
        (lambda: Engine(timezone=1), "time zone 1"),
        (lambda: Engine(model=3), "model must be a path"),
        (lambda: Engine("missing.onnx"), "missing.onnx"),
        (lambda: Engine(top_k=0), "top_k"),
        (lambda: Engine(allow=[1]), "allow"),
        (lambda: Engine().observe({"device": "a"}), "edgerec.Event"),
        (lambda: Engine().observe(Event("noon", "a", "on")), "event.time"),
        (lambda: Engine().observe(Event(float("nan"), "a", "on")), "event.time"),
        (lambda: Engine().observe(Event(1.8e12, "a", "on")), "event.time"),
        (lambda: Engine().observe(Event(0, "", "on")), "device is empty"),
        (lambda: Engine().observe(Event(0, "a", None)), "state"),
        (lambda: Engine().observe(Event(0, "a", "on", cause="ghost")), "cause"),
        (lambda: Engine().observe(Event(0, "a", "on", property="hue")), "property"),
        (lambda: Engine().observe(Event(0, "a", "on", details={"rgb_color": "red"})), "rgb_color"),
        (lambda: Engine().recommend("today"), "now must be"),
        (lambda: Engine().recommend(float("inf")), "now"),
        (lambda: Engine().recommend(person=7), "person"),
        (lambda: engine_after([at(0, "a", "on")]).recommend(MONDAY - 1), "before the last event"),
        (lambda: edgerec.load_history(None), "path"),
        (lambda: edgerec.load_history("missing.csv"), "missing.csv"),
        (lambda: edgerec.evaluate("missing.csv", []), "models is empty"),
        (lambda: edgerec.evaluate(5), "history"),
        (lambda: edgerec.train([], "out.onnx"), "histories is empty"),
        (lambda: edgerec.train("missing.csv", "out.onnx", seed=-1), "seed"),
    ],
)
def test_a_bad_argument_is_named(call, cause):
    with pytest.raises(edgerec.EdgerecError, match=cause):
        call()


def test_evaluate_returns_what_the_command_prints(home_csv):
    found = edgerec.evaluate(home_csv, ["starter", "markov"], timezone="UTC")
    assert json.loads(json.dumps(found)) == document(
        "evaluate", home_csv, "--model", "starter", "--model", "markov", "--timezone", "UTC"
    )


def test_train_never_overwrites_its_history(home_csv):
    with pytest.raises(ArgumentError, match="is an input"):
        edgerec.train(home_csv, home_csv)


def test_one_command_trains_and_exports_beside_an_export_py(home_csv, tmp_path):
    for name in ("export.py", "csv.py"):
        (tmp_path / name).write_text("raise SystemExit('the wrong module')")
    command = [sys.executable, "-m", "edgerec", "train", home_csv, "--out", "home.onnx", "--json"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["file"]["agreement"] >= 0.99
    assert Engine(tmp_path / "home.onnx").ranker.scorer.info.trained_until
