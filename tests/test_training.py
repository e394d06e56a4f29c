import numpy as np
import pytest
import torch
from msgspec.structs import replace

from edgerec.evaluation.protocol import Timeline
from edgerec.evaluation.scoring import Appearances, score
from edgerec.home.causes import Causes
from edgerec.models.recipe import Recipe
from edgerec.models.eager import EagerModel
from edgerec.models.registry import new_model
from edgerec.models.smartsense import SmartSense
from edgerec.simulation.simulate import simulate
from edgerec.training.checkpoint import STARTER_WEIGHTS, Checkpoint
from edgerec.training.confidence import choose_threshold
from edgerec.training.examples import Part, collect, stack
from edgerec.training.fit import fit, next_action
from edgerec.training.routines import find_routines
from edgerec.training.starter import train_starter
from edgerec.training.trainer import train
from tests.helpers import at, daily, document, history, run, write_csv

VOCABULARY = [(f"light.{i}", state) for i in range(8) for state in ("on", "off")]


def same_weights(a, b):
    return all(
        torch.equal(x, y) for x, y in zip(a.state_dict().values(), b.state_dict().values(), strict=True)
    )


def starter():
    return Checkpoint.load(STARTER_WEIGHTS).model


def examples(events, most):
    timeline = Timeline(history(events))
    part = Part(timeline.targets, [], most)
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


def test_routines_are_devices_that_change_together():
    events = [
        at(0, "a", "on"),
        at(0.1, "b", "on"),
        at(50, "c", "on"),
        at(99, "a", "off"),
        at(99.1, "b", "off"),
    ]
    assert find_routines(map(Causes().judge, events), {"a": 1, "b": 2, "c": 3}) == [[1, 2]]


def test_the_routine_regulariser_draws_a_routine_together():
    torch.manual_seed(0)
    model = new_model("smartsense", VOCABULARY)
    model.use_routines([[1, 2, 3], [4, 5]])
    optimiser = torch.optim.Adam(model.parameters(), 0.02)
    for _ in range(60):
        optimiser.zero_grad()
        model.penalty().backward()
        optimiser.step()
    similarity = model.devices.weight @ model.devices.weight.T
    assert min(similarity[1, 2], similarity[2, 3], similarity[4, 5]) > 1 > -1 > similarity[1, 7]


@pytest.mark.parametrize(("part", "encoder"), [("act", "action_encoder"), ("seq", "sequence_encoder")])
def test_an_ablation_leaves_out_its_encoder(part, encoder):
    info = new_model("smartsense", VOCABULARY).info
    batch = {"window": torch.randint(7, (4, 9, 6)), "now": torch.randint(7, (4, 2))}
    for without in ((), (part,)):
        model = SmartSense(info, without=without)
        model(batch).sum().backward()
        assert (getattr(model, encoder).key.weight.grad is None) == bool(without)
