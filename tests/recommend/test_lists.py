"""What the starter's lists promise."""

import math
import re
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgerec.engine import Engine
from edgerec.evaluation.scoring import score
from edgerec.home.clock import DAY
from edgerec.recommend.model_file import ModelFile
from edgerec.simulation.simulate import MONDAY
from tests.support.helpers import at, daily, engine_after, replayed, write_csv
from tests.support.sized_homes import sized_home, timeline_of


@pytest.fixture(scope="module")
def starter():
    return ModelFile.open(None)


def on_arrival(starter, events):
    """The list after the last day's front door."""
    return engine_after(events[:-4], starter).recommend(events[-5].time).recommendations


def test_a_list_has_the_documented_shape(tmp_path):
    events = [at(0.25, "light.hall", "on"), at(70, "light.hall", "off", id="e2")]
    lists = replayed(write_csv(tmp_path / "home.csv", events))
    assert [one["time"][11:] for one in lists] == [
        "00:00:00.250+00:00",
        "00:01:00.000+00:00",
        "00:01:10.000+00:00",
    ]
    assert (lists[-1]["after"], lists[-1]["expires"]) == ("e2", "2026-01-05T00:04:10.000+00:00")
    (entry,) = lists[-1]["recommendations"]
    assert list(entry) == ["id", "device", "state", "label", "probability", "confident", "reason", "confirm"]
    assert (entry["device"], entry["state"], entry["label"]) == ("light.hall", "on", "Turn on Hall")
    assert replayed(tmp_path / "home.csv", "--since", "2026-01-05T00:01:00") == lists[1:]


@pytest.mark.parametrize("cut", [1, 157, 800])
def test_cutting_a_history_short_changes_no_earlier_list(tmp_path, events, cut):
    whole = replayed(write_csv(tmp_path / "whole.csv", events[:1500]))
    short = replayed(write_csv(tmp_path / "short.csv", events[:cut]))
    assert short and whole[: len(short)] == short


@given(
    st.lists(
        st.tuples(
            st.sampled_from([0, 0.5, 3, 100, 5e5, -20]),
            st.sampled_from(["light.a", "light.b", "c\n'{x}\"", "sensor.d"]),
            st.sampled_from(["on", "off", "1", "2.5", "1e308", "nan", "unavailable"]),
            st.sampled_from([None, None, None, "sensor", "control"]),
            st.sampled_from(["unknown", "unknown", "automation"]),
        ),
        min_size=20,
        max_size=120,
    )
)
def test_any_events_give_a_sound_list(starter, steps):
    engine, time = Engine(starter, UTC), 0
    home = engine.home
    for gap, device, state, kind, cause in steps:
        time += gap
        home.step(at(time, device, state, kind=kind, cause=cause))
        entries = engine.recommend(home.time).recommendations
        probabilities = [entry.probability for entry in entries]
        assert probabilities == sorted(probabilities, reverse=True) and math.fsum(probabilities) <= 1.0001
        assert len({entry.id for entry in entries}) == len(entries)
        for entry in entries:
            assert home.devices.by_key[entry.device].state.name != entry.state
            hits, chances = map(int, re.match(r"(\d+) of (\d+) ", entry.reason).groups())
            assert 0 < hits <= chances and "\n" not in entry.reason + entry.label


def test_a_habit_is_first_within_days(starter):
    first = on_arrival(starter, daily(4, "light.hall"))[0]
    assert (first.device, first.state) == ("light.hall", "on")


@pytest.mark.parametrize("old_days", [30, 300])
def test_a_changed_habit_wins_within_two_weeks(starter, old_days):
    events = daily(old_days, "light.hall") + daily(14, "light.desk", old_days)
    assert on_arrival(starter, events)[0].device == "light.desk"


def test_a_new_device_is_offered_after_its_first_use(starter):
    events = daily(30, "light.hall") + daily(2, "light.new", 30)
    assert ("light.new", "on") in [(entry.device, entry.state) for entry in on_arrival(starter, events)]


def test_a_very_large_home_beats_markov_by_a_fifth():
    timeline = timeline_of(sized_home(250, 1750, 25))
    scores = score(timeline, {"starter": ModelFile.open(None)}, timeline.test_start)
    assert scores["starter"].ranks.count(1) > 1.2 * scores["markov"].ranks.count(1) > 0


def test_a_firm_habit_is_confident(starter):
    first = on_arrival(starter, daily(30, "light.hall"))[0]
    assert first.confident and first.probability > 0.8


def test_a_sleeping_or_empty_home_shows_nothing_confident(starter):
    events = daily(30, "light.hall")
    engine = engine_after(events, starter)
    for now in range(int(MONDAY + 30 * DAY), int(MONDAY + 33 * DAY), 60):
        assert not any(e.confident for e in engine.recommend(now).recommendations), datetime.fromtimestamp(
            now
        )


def test_nothing_is_confident_while_everybody_is_out(starter):
    events = [at(0, "person.resident", "not_home"), *daily(30, "light.hall")]
    assert not any(entry.confident for entry in on_arrival(starter, events))
