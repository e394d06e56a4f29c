import json
import os
import random
import socket
import subprocess
import sys

import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from edgerec.demo.embedded_broker import free_port
from edgerec.evaluation.scoring import Appearances, score
from edgerec.evaluation.timeline import Timeline
from edgerec.models.eager import EagerModel
from edgerec.models.recipe import Recipe
from edgerec.simulation.simulate import simulate
from edgerec.training.checkpoint import STARTER_WEIGHTS, Checkpoint
from edgerec.training.confidence import choose_threshold
from edgerec.training.examples import ExampleSet, collect, stack
from edgerec.training.fit import fit
from edgerec.training.objectives import next_action, rank_of
from edgerec.training.starter import train_starter
from edgerec.training.trainer import train
from edgerec.training.tuning import starter_with_ids
from tests.support.helpers import at, daily, document, history, run, write_csv
from tests.support.sized_homes import timeline_of


def same_weights(a, b):
    return all(
        torch.equal(x, y) for x, y in zip(a.state_dict().values(), b.state_dict().values(), strict=True)
    )


def starter():
    return Checkpoint.load(STARTER_WEIGHTS).model


def examples(events, most):
    timeline = Timeline(history(events))
    part = ExampleSet(timeline.targets, [], most)
    collect(timeline, starter().info, [part], np.random.default_rng(0))
    return stack([part.actions])


def test_the_seed_decides_the_model_and_the_test_targets_do_not():
    events = daily(15, "light.hall")
    models = [
        train("pointer", [Timeline(history(some))], seed).checkpoint.model
        for some, seed in (
            (events, 1),
            (events[:-2] + [replace(e, device="light.x") for e in events[-2:]], 1),
            (events, 2),
        )
    ]
    assert same_weights(models[0], models[1]) and not same_weights(models[0], models[2])


def test_tuning_is_no_worse_than_the_starter_on_validation(events):
    timeline = Timeline(history(events))
    models = {"starter": starter(), "tuned": train("habit", [timeline]).checkpoint.model}
    scores = score(
        timeline, {name: EagerModel(model) for name, model in models.items()}, timeline.validation_start
    )
    hits = {
        name: scores[name].ranks[: timeline.test_start - timeline.validation_start].count(1)
        for name in models
    }
    assert hits["tuned"] >= hits["starter"]


def test_tuning_on_nonsense_hands_back_the_starter(events):
    good, model = examples(events, 64), starter()
    wrong = {**good, "label": torch.zeros_like(good["label"])}
    assert not fit(model, next_action, wrong, good, Recipe(1e-2, epochs=2), title="", pretrained=True)
    assert same_weights(model, starter())


def test_sampled_negatives_stand_for_all(events):
    whole, sampled = examples(events, 64), examples(events, 8)
    assert sampled["habits"].shape[1] == 8 < whole["habits"].shape[1]
    assert torch.allclose(*(batch["offset"].float().exp().sum(1) for batch in (whole, sampled)), rtol=0.01)


def test_several_histories_train_one_model(tmp_path):
    paths = [write_csv(tmp_path / f"{name}.csv", daily(10, f"light.{name}")) for name in ("hall", "desk")]
    result = run("train", *paths, "--out", tmp_path / "model.pt", "--model", "smartsense")
    assert {"light.hall", "light.desk"} <= {
        key for key, _ in Checkpoint.load(tmp_path / "model.pt").model.info.vocabulary
    }
    assert all(name in result.stdout for name in ("smartsense", "pop", "markov", "daypart"))
    assert "edgerec import" in result.stderr
    assert document("train", *paths, "--out", tmp_path / "model.pt")["targets"] == 24


def test_the_starter_can_be_trained_from_nothing():
    checkpoint = train_starter(homes=3)
    timeline = Timeline(history(simulate(9000, 5)))
    scores = score(timeline, {"new": EagerModel(checkpoint.model)}, 0)
    assert scores["new"].ranks.count(1) > scores["pop"].ranks.count(1)
    assert checkpoint.samples and checkpoint.model.info.confident_at >= 0.5


def test_the_threshold_rises_until_it_is_precise():
    strength = np.repeat([0.55, 0.75], 100)
    assert choose_threshold([Appearances(strength, strength > 0.6)], 0.5) == 0.575
    assert choose_threshold([Appearances(strength, strength > 0)], 0.5) == 0.5


def test_two_processes_under_torchrun_train_the_model_that_one_does(tmp_path):
    paths = [
        write_csv(tmp_path / f"{name}.csv", daily(11, f"light.{name}")) for name in ("hall", "desk", "bed")
    ]
    arguments = ["train", *paths, "--model", "fmc", "--timezone", "UTC"]
    torchrun = [
        "torch.distributed.run",
        "--nproc-per-node",
        2,
        "--master-addr",
        "127.0.0.1",
        "--master-port",
        free_port(),
    ]
    done = subprocess.run(
        [
            sys.executable,
            "-m",
            *map(str, [*torchrun, "-m", "edgerec", *arguments, "--out", tmp_path / "two.pt", "--json"]),
        ],
        env={**os.environ, "GLOO_SOCKET_IFNAME": socket.if_indextoname(1)},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    two, one = json.loads(done.stdout), document(*arguments, "--out", tmp_path / "one.pt")
    assert done.stderr.count("Wrote") == 1
    assert (
        two["results"][1:] == one["results"][1:]
        and two["results"][0]["hr@1"] >= one["results"][0]["hr@1"] > 0.7
    )
    assert Checkpoint.load(tmp_path / "two.pt").model.info == Checkpoint.load(tmp_path / "one.pt").model.info


def _fit_habit(examples):
    torch.manual_seed(0)
    model = starter()
    fit(model, next_action, examples, examples, Recipe(1e-3, batch=32, epochs=2), title="")
    return torch.nn.utils.parameters_to_vector(model.parameters()).detach()


def _fit_in_group(rank, folder):
    torch.distributed.init_process_group("gloo", f"file://{folder}/store", world_size=2, rank=rank)
    torch.save(_fit_habit(torch.load(folder / "examples.pt")), folder / f"{rank}.pt")
    torch.distributed.destroy_process_group()


def test_processes_that_share_each_batch_end_with_the_weights_of_one(events, tmp_path, monkeypatch):
    some = {name: values[:128].clone() for name, values in examples(events, 24).items()}
    torch.save(some, tmp_path / "examples.pt")
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", socket.if_indextoname(1))
    torch.multiprocessing.spawn(_fit_in_group, (tmp_path,), 2)
    first, second, alone = torch.load(tmp_path / "0.pt"), torch.load(tmp_path / "1.pt"), _fit_habit(some)
    before = torch.nn.utils.parameters_to_vector(starter().parameters())
    assert torch.equal(first, second)
    assert (first - alone).norm() < 0.02 * (before - alone).norm()


@given(st.lists(st.integers(-2, 2), min_size=1, max_size=8), st.data())
def test_a_rank_is_the_place_in_the_hubs_order(scores, data):
    label = data.draw(st.integers(0, len(scores) - 1))
    order = (-np.array(scores)).argsort(kind="stable").tolist()
    assert rank_of(torch.tensor([label]), torch.tensor([scores]).float()).item() == order.index(label) + 1


def test_scores_that_are_not_numbers_are_no_hit():
    assert rank_of(torch.tensor([0]), torch.full((1, 6), torch.nan)).item() > 5


def two_sensor_home(days, first_day=0, lamps=("light.left", "light.right")):
    """After the door, which lamp is wanted depends on whether two sensors agree. Neither tells it alone."""
    rng, events = random.Random(first_day), []
    for start in range(first_day * 86400, (first_day + days) * 86400, 1800):
        states = [rng.choice(("on", "off")) for _ in "ab"]
        lamp = lamps[states[0] == states[1]]
        events += [at(start + i, f"binary_sensor.{'ab'[i]}", state) for i, state in enumerate(states)]
        for i in range(4):
            events += [
                at(start + 100 + 9 * i + j, f"binary_sensor.m{i}", s) for j, s in enumerate(("on", "off"))
            ]
        on = start + rng.uniform(150, 400)
        events += [at(on, lamp, "on"), at(on + rng.uniform(60, 600), lamp, "off")]
    return events


def test_a_tuned_model_learns_what_counters_cannot_and_still_offers_a_new_device():
    events = two_sensor_home(20)
    trained = train("habit", [timeline_of(events)])
    models = {"starter": EagerModel(starter()), "tuned": EagerModel(trained.checkpoint.model)}

    def hit_rates(some):
        timeline = timeline_of(some)
        scores = score(timeline, models, len(timeline.targets) - 200)
        return [scores[name].ranks.count(1) / 200 for name in models]

    before, after = hit_rates(events)
    assert trained.improved and after > before + 0.1
    before, after = hit_rates(events + two_sensor_home(7, 20, lamps=("light.new", "light.new")))
    assert after > 0.95 and before > 0.95


def test_untrained_layers_with_ids_change_no_probability(events):
    timeline = Timeline(history(events[:1500]))
    models = {"starter": EagerModel(starter()), "ids": EagerModel(starter_with_ids([timeline]))}
    scores = score(timeline, models, timeline.test_start)
    assert models["ids"].info.known_states
    assert np.allclose(scores["ids"].top_probabilities, scores["starter"].top_probabilities, atol=1e-5)


def test_a_short_history_cannot_prove_a_gain_so_the_starter_is_kept():
    trained = train("habit", [timeline_of(two_sensor_home(8))])
    assert not trained.improved and not trained.checkpoint.model.info.known_states
