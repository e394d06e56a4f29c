from bisect import bisect_right
from datetime import datetime

import numpy as np
import pytest

from edgerec.evaluation.figures import evaluate
from edgerec.evaluation.metrics import calibration, hit_rates, intervals
from edgerec.evaluation.text import full_text
from edgerec.evaluation.timeline import Timeline
from edgerec.importers.history import load_history
from edgerec.recommend.model_file import ModelFile
from edgerec.simulation.simulate import FAMILY, MONDAY, simulate
from tests.support.helpers import (
    HOMES,
    at,
    daily,
    document,
    error,
    history,
    needs_homes,
    ok,
    replayed,
    write_csv,
)
from tests.support.sized_homes import overlay


def test_targets_and_their_lists():
    events = [
        at(10, "a", "on"),
        at(11, "b", "on"),  # too soon after another change
        at(100, "sensor.s", "on"),
        at(109, "sensor.s", "off"),
        at(110, "b", "off"),
        at(500, "a", "off"),
        at(600, "a", "on", cause="automation"),
    ]
    targets = Timeline(history(events)).targets
    assert [(t.action.name, t.listed - MONDAY, t.after_quiet, t.undoes) for t in targets] == [
        (("a", "on"), 0, True, False),
        (("b", "off"), 100, False, False),
        (("a", "off"), 480, True, False),
    ]
    assert Timeline(history(events), all_changes=True).targets[-1].undoes


@pytest.mark.parametrize("flags", [(), ("--all-changes",)])
def test_evaluate_scores_the_lists_that_replay_prints(home_csv, flags):
    timeline = Timeline(load_history(home_csv, "UTC"), all_changes=bool(flags))
    lists = replayed(home_csv, *flags)
    times = [datetime.fromisoformat(one["time"]).timestamp() for one in lists]
    ranks = []
    for target in timeline.targets[timeline.test_start :]:
        shown = [
            (e["device"], e["state"])
            for e in lists[bisect_right(times, target.time - 2) - 1]["recommendations"]
        ]
        ranks.append(shown.index(target.action.name) + 1 if target.action.name in shown else 6)
    result = document("evaluate", home_csv, "--timezone", "UTC", *flags)
    assert result["targets"] == len(ranks)
    assert hit_rates(ranks).items() <= result["results"][0].items()


def test_the_report_has_baselines_intervals_calibration_slices_and_a_curve(home_csv):
    results = document("evaluate", home_csv, "--timezone", "UTC")["results"]
    assert [result["model"] for result in results] == ["starter", "pop", "daypart", "markov", "markov-gap"]
    for result in results:
        low, high = result["intervals"]["hr@1"]
        assert low < result["hr@1"] < high
        assert list(result["slices"]) == ["after_quiet", "not_undo"]
        assert result["learning_curve"][0]["day"] == 1
    assert results[0]["hr@1"] > max(result["hr@1"] for result in results[1:])
    text = ok("evaluate", home_csv)
    assert all(
        part in text for part in ("markov-gap", "95% interval", "hr@1 by day", "Calibration", "Confident")
    )


def test_a_baseline_learns_from_the_past_only(tmp_path):
    fresh = write_csv(tmp_path / "fresh.csv", [at(i * 60, f"light.{i}", "on") for i in range(50)])
    assert {result["hr@5"] for result in document("evaluate", fresh)["results"]} == {0}
    steady = write_csv(tmp_path / "steady.csv", daily(20, "light.hall"))
    assert document("evaluate", steady, "--model", "markov")["results"][0]["hr@1"] == 1


def test_metrics():
    assert hit_rates([1, 2, 5, 6]) == {"hr@1": 0.25, "hr@3": 0.5, "hr@5": 0.75, "map@5": 0.425}
    assert calibration([0.95, 0.95, 0.25, 0.25], np.array([True, True, True, False]))[0] == 0.15
    low, high = intervals(np.random.default_rng(0).integers(1, 3, 2500))["hr@1"]
    assert high - low == pytest.approx(2 * 1.96 * 0.01, rel=0.2)


def test_a_short_history_says_how_much_is_needed(tmp_path):
    path = write_csv(tmp_path / "short.csv", daily(1, "light.hall"))
    assert "holds 6 usable actions in 8 events, and an evaluation needs at least 10" in error(
        "evaluate", path
    )
    assert "needs at least 50" in error("train", path, "--out", tmp_path / "model.pt")


def test_probabilities_and_confident_are_honest_on_an_unseen_home(tmp_path):
    path = write_csv(tmp_path / "home.csv", simulate(5000, 40, FAMILY))
    starter = document("evaluate", path, "--timezone", "UTC")["results"][0]
    assert starter["ece"] <= 0.05
    assert starter["confident"]["precision"] >= 0.5 and starter["confident"]["coverage"] > 0.1


@needs_homes
def test_the_starter_on_real_homes():
    homes = ("argus-1", "argus-2", "argus-4", "mit-1")
    found = [
        document("evaluate", HOMES / f"{h}.csv", "--all-changes", "--timezone", "Europe/Berlin")
        for h in homes
    ]
    assert [result["targets"] for result in found] == [396, 92, 149, 188]
    assert np.mean([result["results"][0]["hr@1"] for result in found]) >= 0.66


def test_people_and_rooms_are_scored_on_their_own_lists():
    events = overlay([daily(20, "light.hall"), daily(20, "light.desk", seed=1)], signed=0.5)
    timeline = Timeline(history(events))
    figures = evaluate(timeline, {"starter": ModelFile.open(None)})
    starter, pop, *_ = figures["results"]
    tested = timeline.targets[timeline.test_start :]
    assert starter["by_room"]["targets"] == len(tested)
    assert starter["by_person"]["targets"] == sum(target.user is not None for target in tested)
    for key, names in (("by_room", ["part 0", "part 1"]), ("by_person", ["user 0", "user 1"])):
        assert list(starter[key]["each"]) == names and pop[key] is None
        assert starter[key]["hr@1"] > starter[key]["household_hr@1"]
    assert all(part in full_text(figures) for part in ("Each person's own list", "user 1", "part 0"))
