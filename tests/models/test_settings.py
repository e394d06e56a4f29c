"""The settings that reach every model: sizes, ensembles and augmentation."""

import numpy as np
import pytest
import torch

from edgerec.errors import ModelError
from edgerec.home.habits.window import CONTROL, DEVICE, HOUR, WEEKDAY
from edgerec.models.augmentation import blank_actions, shift_weekdays
from edgerec.models.eager import EagerModel
from edgerec.models.layers import linear
from edgerec.models.registry import MODELS, new_model
from edgerec.recommend.model_file import ModelFile
from edgerec.training.checkpoint import Checkpoint
from tests.support.helpers import daily, error, ok, write_csv

VOCABULARY = [(f"light.{i}", state) for i in range(8) for state in ("on", "off")]
SEQUENCE_MODELS = [name for name in MODELS if name != "habit"]
TRANSFORMERS = ("pointer", "smartsense", "sasrec", "bert4rec")


def examples(count=32):
    torch.manual_seed(0)
    window = torch.randint(1, 7, (count, 9, 6))
    return {
        "window": window,
        "now": torch.randint(7, (count, 2)),
        "items": window[..., CONTROL].clone(),
        "user": torch.zeros(count, dtype=torch.long),
        "label": torch.randint(16, (count,)),
    }


def built(name, **settings):
    torch.manual_seed(0)
    model = new_model(name, VOCABULARY, settings)
    model.use_examples(examples())
    return model


@pytest.mark.parametrize(
    ("name", "setting", "value"),
    [
        *((name, "width", 12) for name in SEQUENCE_MODELS),
        *((name, *size) for name in TRANSFORMERS for size in (("layers", 1), ("layers", 3))),
        *((name, *size) for name in TRANSFORMERS for size in (("heads", 1), ("expansion", 2))),
        ("caser", "horizontal", 3),
        ("caser", "vertical", 1),
        ("sfmsm", "order", 1),
    ],
)
def test_a_size_changes_the_model(name, setting, value):
    usual, changed = built(name).eval(), built(name, **{setting: value}).eval()
    assert not torch.equal(usual(examples()), changed(examples()))
    changed.training_loss(examples()).backward()
    assert all(weight.grad is not None for weight in changed.parameters())


@pytest.mark.parametrize("name", SEQUENCE_MODELS)
def test_an_ensemble_averages_its_members_and_trains_them_all(name):
    model, batch = built(name, members=3, shifted=0.5, blanked=0.2).eval(), examples()
    each = torch.stack([member(batch).softmax(-1) for member in model.networks()])
    assert len(each) == 3 and not torch.equal(each[0], each[1])
    assert torch.allclose(model(batch).softmax(-1), each.mean(0), atol=1e-6)
    model.training_loss(batch).backward()
    assert all(weight.grad is not None for weight in model.parameters())


def test_habit_forms_no_ensemble():
    with pytest.raises(ModelError, match="cannot form an ensemble"):
        new_model("habit", settings={"members": 2})


def test_a_shift_moves_all_weekdays_of_an_example_alike_and_nothing_else():
    batch = examples(2000)
    moved = shift_weekdays(batch, 0.7)
    days = (moved["now"][:, :1] - batch["now"][:, :1]) % 7
    assert (days > 0).float().mean() == pytest.approx(0.7 * 6 / 7, abs=0.04)
    moved["window"][..., WEEKDAY] = (moved["window"][..., WEEKDAY] - days) % 7
    moved["now"][:, :1] = batch["now"][:, :1]
    assert all(torch.equal(moved[name], examples(2000)[name]) for name in batch)


def test_blanking_hides_the_same_actions_in_both_inputs_and_keeps_their_times():
    batch = examples(500)
    blanked = blank_actions(batch, 0.2)
    hidden = blanked["items"] == 0
    assert hidden.float().mean() == pytest.approx(0.2, abs=0.03) and batch["items"].all()
    assert all(torch.equal(blanked["window"][..., column] == 0, hidden) for column in (DEVICE, CONTROL))
    assert torch.equal(blanked["window"][..., HOUR], batch["window"][..., HOUR])


@pytest.mark.parametrize(("name", "setting"), [("smartsense", "shifted"), ("caser", "blanked")])
def test_augmentation_changes_training_and_not_scoring(name, setting):
    plain, augmented, batch = built(name).eval(), built(name, **{setting: 0.5}).eval(), examples()
    assert torch.equal(plain(batch), augmented(batch))
    assert plain.training_loss(batch) != augmented.training_loss(batch)


def test_train_takes_settings_and_an_ensemble_is_exported(tmp_path):
    home, out = write_csv(tmp_path / "home.csv", daily(12, "light.hall")), tmp_path / "model.pt"
    settings = ("--set", "members=2", "--set", "horizontal=2", "--set", "epochs=2")
    ok("train", home, "--out", out, "--model", "caser", *settings)
    ok("export", out, "--out", tmp_path / "model.onnx")
    checkpoint, file = Checkpoint.load(out), ModelFile.open(tmp_path / "model.onnx")
    assert len(checkpoint.model.networks()) == checkpoint.model.recipe.horizontal == 2
    sample = checkpoint.samples[0]
    assert np.allclose(file.run(sample)[0], EagerModel(checkpoint.model).run(sample)[0], atol=0.01)
    assert "settings are fixed" in error("train", home, "--out", out, *settings)
    assert "'depth' is not a setting" in error(
        "train", home, "--out", out, "--model", "fmc", "--set", "depth=1"
    )


@pytest.mark.parametrize("name", ["sasrec", "bert4rec"])
def test_a_checkpoint_with_the_layer_names_of_0_2_0_opens(name, tmp_path):
    model = built(name).eval()
    Checkpoint(model, []).save(tmp_path / "model.pt")
    content = torch.load(tmp_path / "model.pt")
    content["weights"] = {
        key.replace("layers.0.", "first.").replace("layers.1.", "second."): value
        for key, value in content["weights"].items()
    }
    torch.save(content, tmp_path / "model.pt")
    assert torch.equal(Checkpoint.load(tmp_path / "model.pt").model(examples()), model(examples()))


@pytest.mark.parametrize("rows", [7, 512, 520])
def test_the_fast_linear_layer_gives_torchs_values_and_gradients(rows):
    torch.manual_seed(0)
    parts = [torch.randn(shape, requires_grad=True) for shape in ((rows, 5), (3, 5), (3,))]
    ours, torchs = linear(*parts), torch.nn.functional.linear(*parts)
    assert torch.allclose(ours, torchs, atol=1e-5)
    gradients = (torch.autograd.grad(result.square().sum(), parts) for result in (ours, torchs))
    assert all(torch.allclose(a, b, rtol=1e-3, atol=1e-3) for a, b in zip(*gradients, strict=True))
