"""What bounds memory and time in a long history, tried on a short one with small limits."""

import math
import random
from datetime import UTC

import pytest

from edgerec.evaluation import effort, packed_log
from edgerec.evaluation.figures import evaluate
from edgerec.evaluation.timeline import Timeline
from edgerec.home.clock import DAY
from edgerec.importers.history import History
from edgerec.recommend.model_file import ModelFile
from edgerec.simulation.simulate import simulate
from tests.support.helpers import at, history
from tests.support.sized_homes import sized_home, timeline_of


def test_packed_actions_read_as_they_were(monkeypatch):
    def read():
        timeline = Timeline(history(simulate(0, 4)))
        controls = [(c.time, c.state.action, c.role, c.target, c.user) for c in timeline.controls]
        targets = [(t.time, t.listed, t.action, t.after_quiet, t.undoes) for t in timeline.targets]
        assert timeline.targets[25:70] == list(timeline.targets.starting_at(25))[:45]
        assert timeline.people.times().tolist() == [change.time for change in timeline.people]
        return controls, targets, timeline.targets[-1].time, timeline.targets[31].time

    plain = read()
    monkeypatch.setattr(packed_log, "PART", 20)
    assert len(plain[1]) > 80 and read() == plain


def test_minutes_long_after_any_change_are_left_out():
    times = (30, 630, DAY + 30, DAY + 150)
    timeline = timeline_of([at(time, "light.a", ("on", "off")[n % 2]) for n, time in enumerate(times)])
    minutes = timeline.minutes(0, 4) - at(0, "", "").time
    assert minutes.tolist() == [*range(60, 630 + 3600, 60), DAY + 60, DAY + 120]


def test_a_skimmed_history_scores_every_target_about_as_well(monkeypatch):
    timeline, models = timeline_of(sized_home(4, 4, 8)), {"starter": ModelFile.open(None)}
    monkeypatch.setattr(effort, "_MOST_MINUTES", 100)
    whole = evaluate(timeline, models)
    for name, limit in {"WARM_UP_CELLS": 3200, "WARM_UP_DAYS": 1, "_START_CELLS": 800}.items():
        monkeypatch.setattr(effort, name, limit)
    skimmed = evaluate(timeline, models)
    assert skimmed["targets"] == whole["targets"] > 200
    (ours, *baselines), (exact, *exact_baselines) = skimmed["results"], whole["results"]
    assert ours["hr@1"] == pytest.approx(exact["hr@1"], abs=0.04)
    assert [result["map@5"] for result in baselines] == [result["map@5"] for result in exact_baselines]
    assert [point["day"] for point in ours["learning_curve"]] == [1, 7, 8]


def test_skimming_takes_no_automation_for_a_person_although_it_leaves_the_sensors_out():
    rng, events = random.Random(0), []
    for start in range(0, 60 * 3600, 3600):
        for state, offset in (("on", 0), ("off", 1800)):
            moved = start + offset + rng.uniform(0, 600)
            events += [at(moved, "binary_sensor.motion", state), at(moved + 0.3, "light.hall", state)]
            events.append(at(moved + rng.uniform(100, 900), "light.desk", state))
    timeline = Timeline(History("home", events, UTC))
    skimmed = list(timeline.events_skimming(0, math.inf))
    home = timeline.engine().home
    for event in skimmed:
        home.skim(event)
    assert len(skimmed) == len(timeline.controls) == 240
    assert 120 <= home.window.count == len(timeline.people) < 140
