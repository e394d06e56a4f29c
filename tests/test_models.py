"""One contract for every model, from `train` to the hub's file."""

import os
import pickle

import numpy as np
import onnx
import pytest
import torch
from msgspec.structs import replace

from edgerec.errors import ModelError
from edgerec.hub.model_file import STARTER, ModelFile
from edgerec.hub.ranker import Ranker
from edgerec.models.eager import EagerModel
from edgerec.training import exporting
from edgerec.training.checkpoint import STARTER_WEIGHTS, Checkpoint
from tests.helpers import ROOT, document, error, home_after, replayed, write_csv


def test_the_file_is_int8_self_contained_and_free_of_paths(model_file):
    content = model_file.read_bytes()
    assert {path.suffix for path in model_file.parent.iterdir()} == {".pt", ".onnx"}
    for trace in (str(ROOT), str(model_file.parent), "site-packages", ".py"):
        assert trace.encode() not in content
    sizes = {True: 0, False: 0}
    for tensor in onnx.load_from_string(content).graph.initializer:
        sizes[tensor.data_type == onnx.TensorProto.INT8] += np.prod(tensor.dims)
    assert sizes[True] > 10 * sizes[False]
    assert ModelFile(content).info.format == 1


def test_the_file_agrees_with_torch_on_inputs_that_the_check_did_not_see(checkpoint, model_file, events):
    rankers = [Ranker(EagerModel(Checkpoint.load(checkpoint).model)), Ranker(ModelFile.open(model_file))]
    for cut in (300, 2000, len(events)):
        home = home_after(events[:cut])
        expected, found = (ranker.rank(home, home.causes.time, 100) for ranker in rankers)
        assert dict(zip(*found[:2], strict=True)) == pytest.approx(
            dict(zip(*expected[:2], strict=True)), abs=0.03
        )
        assert sum(found.probabilities) == pytest.approx(1 - home.habits.novelty, abs=1e-4)


def test_it_has_learned_and_is_scored_only_after_its_training_data(model_file, home_csv, events, tmp_path):
    model, pop, *_ = document("evaluate", home_csv, "--model", model_file, "--timezone", "UTC")["results"]
    assert model["hr@1"] > pop["hr@1"] and pop["model"] == "pop"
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
    file, weights = (Ranker(scorer).rank(home, home.causes.time, 5) for scorer in scorers)
    assert scorers[0].info == scorers[1].info and scorers[0].info.trained_until is None
    assert file.probabilities == pytest.approx(weights.probabilities, abs=0.02)
