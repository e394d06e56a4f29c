"""One contract for every model, from `train` to the hub's file."""

import os
import pickle
import re
import zipfile
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch
from msgspec.structs import replace

from edgerec.errors import ModelError
from edgerec.home.habits.window import CONTROL, DEVICE
from edgerec.models.eager import EagerModel
from edgerec.models.registry import MODELS, new_model
from edgerec.recommend.model_file import STARTER, ModelFile
from edgerec.recommend.ranker import Ranker
from edgerec.simulation.simulate import MONDAY
from edgerec.training import exporting
from edgerec.training.checkpoint import STARTER_WEIGHTS, Checkpoint
from edgerec.training.fit import fit, measure
from edgerec.training.objectives import next_action
from tests.support.brokers import daemon
from tests.support.helpers import ROOT, at, daily, document, error, home_after, ok, replayed, write_csv


@pytest.fixture(scope="module", params=MODELS)
def checkpoint(request, home_csv, tmp_path_factory):
    """Stands in for the shared fixture, with every model. Few epochs keep that quick."""
    path, kind = tmp_path_factory.mktemp("model") / f"{request.param}.pt", MODELS[request.param]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(kind, "recipe", kind.recipe.changed({"epochs": 15}))
        ok("train", home_csv, "--out", path, "--model", request.param, "--timezone", "UTC")
    return path


@pytest.fixture(scope="module")
def model_file(checkpoint):
    ok("export", checkpoint, "--out", checkpoint.with_suffix(".onnx"))
    return checkpoint.with_suffix(".onnx")


def planted(count):
    """Each of two users keeps to four of the eight actions, and the target is the one after the latest."""
    user = torch.randint(2, (count,))
    controls = 1 + 4 * user[:, None] + torch.randint(3, (count, 10))
    controls[:, 9] = controls[:, 8] + 1
    window = torch.randint(7, (count, 9, 6))
    window[..., CONTROL], window[..., DEVICE] = controls[:, :9], (controls[:, :9] + 1) // 2
    now = torch.randint(7, (count, 2))
    return {"window": window, "now": now, "items": controls[:, :9], "user": user, "label": controls[:, 9] - 1}


@pytest.mark.parametrize("name", [name for name in MODELS if name != "habit"])
def test_it_learns_a_planted_pattern(name):
    torch.manual_seed(0)
    vocabulary = [(f"light.{i}", state) for i in range(4) for state in ("on", "off")]
    model = new_model(
        name,
        vocabulary,
        {
            "epochs": 6 + 14 * (name == "transrec"),
            "batch": 32,
            "learning_rate": max(3e-3, MODELS[name].recipe.learning_rate),
        },
        users=2,
    )
    assert fit(model, next_action, planted(512), planted(64), model.recipe, title="")
    # These two see no order, so they can only tell which half.
    within = 3 if name in ("bpr", "fism") else 1
    assert (measure(model, next_action, planted(200)).rank <= within).float().mean() > 0.95


def test_it_takes_an_empty_window_and_an_unknown_action(model_file):
    ranker = Ranker(ModelFile.open(model_file))
    unknown = [at(0, "light.unheard_of", "on"), at(60, "light.unheard_of", "off")]
    for events in ([], unknown):
        ranking = ranker.rank(home_after(events), MONDAY + 120, 100)
        # With no vocabulary, a model has nothing to offer before it has seen a device.
        assert bool(ranking.actions) == bool(events or ranker.scorer.info.vocabulary)
        assert all(0 <= probability <= 1 for probability in ranking.probabilities)


def test_it_saves_and_loads(checkpoint, tmp_path):
    first = Checkpoint.load(checkpoint)
    first.model.recipe = first.model.recipe.changed({"patience": 99})
    first.save(tmp_path / "again.pt")
    second = Checkpoint.load(tmp_path / "again.pt")
    assert (second.model.info, second.model.recipe) == (first.model.info, first.model.recipe)
    outputs = [EagerModel(one.model).run(one.samples[-1])[0] for one in (first, second)]
    assert np.array_equal(*outputs) and outputs[0].std() > 0


def test_the_daemon_serves_it(model_file, port, client, events, tmp_path):
    event = replace(next(event for event in events if event.kind == "control"), id="first")
    expected = replayed(write_csv(tmp_path / "home.csv", [event]), "--model", model_file)[-1]
    with daemon(port, tmp_path, "--clock", "events", "--model", model_file):
        client.wait_status("online")
        served = client.ask(
            event.device, event.state, "first", time=event.time, kind="control", cause=event.cause
        )
    assert served["recommendations"] == expected["recommendations"]
    assert served["recommendations"] or ModelFile.open(model_file).info.vocabulary is None


def test_the_file_is_int8_self_contained_and_free_of_paths(model_file):
    content = model_file.read_bytes()
    assert {path.suffix for path in model_file.parent.iterdir()} == {".pt", ".onnx"}
    for trace in (str(ROOT), str(model_file.parent), "site-packages", ".py"):
        assert trace.encode() not in content
    floats = [
        t for t in onnx.load_from_string(content).graph.initializer if t.data_type == onnx.TensorProto.FLOAT
    ]
    assert all(np.prod(tensor.dims) < 256 or np.prod(tensor.dims) == max(tensor.dims) for tensor in floats)
    assert ModelFile(content).info.format == 1


def test_the_file_agrees_with_torch_on_inputs_that_the_check_did_not_see(checkpoint, model_file, events):
    rankers = [Ranker(EagerModel(Checkpoint.load(checkpoint).model)), Ranker(ModelFile.open(model_file))]
    for cut in (300, 2000, len(events)):
        home = home_after(events[:cut])
        expected, found = (ranker.rank(home, home.time, 100) for ranker in rankers)
        assert dict(zip(*found[:2], strict=True)) == pytest.approx(
            dict(zip(*expected[:2], strict=True)), abs=0.03
        )
        assert 0 < sum(found.probabilities) < 1 - home.habits.novelty + 1e-4


def test_it_has_learned_from_a_homes_history(model_file, home_csv):
    model, pop, *_ = document("evaluate", home_csv, "--model", model_file, "--timezone", "UTC")["results"]
    assert pop["model"] == "pop"
    # A home is one user, so BPR can learn no more than popularity.
    assert model["map@5"] > pop["map@5"] - 0.1 * (model_file.stem == "bpr")


@pytest.mark.parametrize("checkpoint", ["habit"], indirect=True)
def test_a_file_is_scored_only_after_its_training_data(model_file, events, tmp_path):
    until = ModelFile.open(model_file).info.trained_until
    seen = [event for event in events if event.time <= until]
    assert "no action later than" in error(
        "evaluate", write_csv(tmp_path / "seen.csv", seen), "--model", model_file
    )
    little_more = write_csv(tmp_path / "more.csv", events[: len(seen) + 300])
    assert (
        document("evaluate", little_more, "--model", model_file)["targets"]
        < document("evaluate", little_more)["targets"]
    )


def test_it_never_offers_a_present_state_and_bears_unknown_devices(model_file, events, tmp_path):
    mixed = [
        replace(e, device="light.unheard_of") if i % 7 == 0 and e.kind == "control" else e
        for i, e in enumerate(events[:900])
    ]
    path = write_csv(tmp_path / "home.csv", [replace(event, id=str(i)) for i, event in enumerate(mixed)])
    lists = replayed(path, "--model", model_file)
    assert lists[-1]["recommendations"]
    for one in lists:
        states = {
            e.device: e.state for e in mixed[: int(one["after"]) + 1] if not e.device.startswith("scene.")
        }
        assert all(states.get(entry["device"]) != entry["state"] for entry in one["recommendations"])


def test_evaluate_trains_a_model_by_name(tmp_path):
    path = write_csv(tmp_path / "home.csv", daily(12, "light.hall"))
    results = document("evaluate", path, "--model", "sfmsm", "--model", "siar")["results"]
    assert [(result["model"], result["hr@1"] > 0.8) for result in results[:2]] == [
        ("sfmsm", True),
        ("siar", True),
    ]


def test_the_manuals_example_runs_a_file_in_plain_onnxruntime(tmp_path, monkeypatch, capsys):
    with zipfile.ZipFile(ROOT / "tests" / "released" / "models-0.2.0.zip") as archive:
        (tmp_path / "home.onnx").write_bytes(archive.read("pointer.onnx"))
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "models.md").read_text(), re.DOTALL)
    monkeypatch.chdir(tmp_path)
    exec(example, {})
    actions = ModelFile.open(tmp_path / "home.onnx").info.vocabulary
    assert capsys.readouterr().out.strip() in [str(list(action)) for action in actions]


@pytest.mark.parametrize("checkpoint", ["habit"], indirect=True)
class TestExport:
    def test_fp32(self, checkpoint, tmp_path):
        report = document("export", checkpoint, "--out", tmp_path / "model.onnx", "--precision", "fp32")
        assert report["top_error"] < 1e-5 and report["bytes"] == (tmp_path / "model.onnx").stat().st_size

    def test_nothing_is_written_if_the_check_fails(self, checkpoint, tmp_path, monkeypatch):
        def ruin(model):
            for tensor in model.graph.initializer:
                if tensor.data_type == onnx.TensorProto.FLOAT:
                    tensor.raw_data = bytes(len(tensor.raw_data))

        monkeypatch.setattr(exporting, "quantize", ruin)
        out = tmp_path / "model.onnx"
        out.write_text("the old model")
        assert "differs too much" in error("export", checkpoint, "--out", out)
        assert list(tmp_path.iterdir()) == [out] and out.read_text() == "the old model"

    def test_a_checkpoint_is_not_a_model_file(self, checkpoint, home_csv):
        assert "edgerec export" in error("replay", home_csv, "--model", checkpoint)
        assert "overwritten" in error("export", checkpoint, "--out", checkpoint)


def test_loading_a_checkpoint_runs_no_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"info": Trap()}, tmp_path / "zip.pt")
    (tmp_path / "plain.pt").write_bytes(pickle.dumps(Trap(), 2))
    for name in ("zip.pt", "plain.pt"):
        assert "not a checkpoint" in error("export", tmp_path / name, "--out", tmp_path / "model.onnx")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b'"format":1', b'"format":2', "newer edgerec"),
        (b"lift:hour", b"lift:moon", "'lift:moon', which this edgerec lacks"),
    ],
)
def test_a_file_from_the_future_is_refused(old, new, message):
    with pytest.raises(ModelError, match=message):
        Ranker(ModelFile(STARTER.read_bytes().replace(old, new)))


def test_the_shipped_file_and_weights_are_the_same_starter(events):
    home = home_after(events)
    scorers = (ModelFile.open(None), EagerModel(Checkpoint.load(STARTER_WEIGHTS).model))
    file, weights = (Ranker(scorer).rank(home, home.time, 5) for scorer in scorers)
    assert scorers[0].info == scorers[1].info and scorers[0].info.trained_until is None
    assert file.probabilities == pytest.approx(weights.probabilities, abs=0.02)


@pytest.mark.parametrize("name", ["habit", "pointer", "smartsense"])
@pytest.mark.parametrize("version", ["0.1.0", "0.2.0"])
def test_released_files_still_open_export_and_serve(version, name, events, tmp_path):
    """That version wrote them, from weights that repeat a short random pattern and so pack small."""
    with zipfile.ZipFile(ROOT / "tests" / "released" / f"models-{version}.zip") as archive:
        old_checkpoint, old_file = (
            archive.extract(f"{name}.{suffix}", tmp_path) for suffix in ("pt", "onnx")
        )
    ok("export", old_checkpoint, "--out", tmp_path / "new.onnx")
    home = home_after(events[:600])
    old, new = (
        Ranker(ModelFile.open(Path(path))).rank(home, home.time, 100)
        for path in (old_file, tmp_path / "new.onnx")
    )
    assert dict(zip(*new[:2], strict=True)) == pytest.approx(dict(zip(*old[:2], strict=True)), rel=0.01)
    assert max(old.probabilities) > 1.03 * min(old.probabilities)  # more than the tolerance above
    assert replayed(write_csv(tmp_path / "home.csv", events[:200]), "--model", old_file)[-1][
        "recommendations"
    ]
