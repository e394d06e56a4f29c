"""A researcher's own model, from the manual's example to the hub."""

import csv
import pickle
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import edgerec
from edgerec.papers.logs import FILES
from tests.support.brokers import daemon
from tests.support.helpers import ROOT, daily, document, error, offered, ok, write_csv

PAGE = (ROOT / "docs" / "custom-models.md").read_text()
EXAMPLE, WITH_SETTINGS = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
LAST_LINE = 'return self.output(self.items(batch["items"]).flatten(1))'
TRAIN = ("train", "home.csv", "--set", "epochs=2", "--out", "mine.pt", "--model")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The current folder, with the example and a home's history."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "meta_path", list(sys.meta_path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    write_csv(tmp_path / "home.csv", daily(20, "light.hall"))
    save(EXAMPLE)
    yield
    for name in ("mine", "deep", "lab", "lab.nets"):
        sys.modules.pop(name, None)


def save(source):
    Path("mine.py").write_text(source)
    sys.modules.pop("mine", None)


def test_the_manuals_example_is_benchmarked_exported_and_served(port, client, tmp_path):
    assert len([line for line in EXAMPLE.splitlines() if line]) <= 10
    Path("fr").mkdir()
    ring = (np.arange(300)[:, None] + np.arange(10)) % 6
    windows = np.stack((0 * ring, 0 * ring, ring // 2, ring, ring), -1)
    for name, part in zip(FILES, np.split(windows, (210, 240)), strict=True):
        Path("fr", name).write_bytes(pickle.dumps(part))
    (block,) = re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL)
    benchmark, evaluate, train, export, serve = (shlex.split(line)[1:] for line in block.splitlines())

    assert document(*benchmark, "--set", "epochs=3")["results"][0]["hr@1"] == 1
    with Path("ranks.csv").open() as stream:
        assert {row["model"] for row in csv.DictReader(stream)} == {"mine:Mine", "markov"}
    mine, pop, *_ = document(*evaluate)["results"]
    assert mine["model"] == "mine:Mine" and mine["hr@1"] > max(0.9, pop["hr@1"])
    ok(*train)
    ok(*export)

    Path("mine.py").unlink()  # the hub has no use for the code
    with daemon(port, tmp_path, "--clock", "events", "--model", tmp_path / serve[-1]):
        client.wait_status("online")
        for number, event in enumerate(daily(3, "light.hall")[:-1]):
            served = client.ask(event.device, event.state, str(number), time=event.time, cause="person")
    assert offered(served)[0] == ("light.bath", "off")


@pytest.mark.parametrize("program", [["-m", "edgerec"], ["-P", "-c", "from edgerec.cli import main; main()"]])
def test_the_current_folder_is_searched_and_hides_nothing(program):
    """The second program is what the installed `edgerec` script runs."""
    for name in ("export", "onnx", "tqdm"):
        Path(f"{name}.py").write_text("raise SystemExit('hidden')")
    Path("lab").mkdir()
    Path("lab/nets.py").write_text("from mine import Mine")
    arguments = [*TRAIN, "lab.nets:Mine", "--out", "mine.onnx"]
    done = subprocess.run([sys.executable, *program, *arguments], capture_output=True, text=True)
    assert done.returncode == 0 and Path("mine.onnx").exists(), done.stderr


def test_own_settings_and_an_ensemble_through_python():
    Path("deep.py").write_text(WITH_SETTINGS)
    settings = {"depth": 3, "members": 2, "epochs": 2}
    edgerec.train("home.csv", "deep.pt", model="deep:Deep", settings=settings)
    assert document("export", "deep.pt", "--model", "deep:Deep", "--out", "deep.onnx")["agreement"] > 0.98
    with pytest.raises(edgerec.ModelError, match="depth"):
        edgerec.train("home.csv", "deep.pt", model="deep:Deep", settings={"depth": "many"})


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("mine.py:Mine", "not of the form package.module:Class"),
        ("./lab/mine:Mine", "not of the form"),
        ("mine:", "not of the form"),
        ("yours:Mine", "there is no module yours"),
        ("mine:Yours", "mine has no Yours; its models are Mine"),
        ("mine:nn", "not a subclass of edgerec.models.Model"),
        ("mine:Model", "not a subclass"),
        ("torch.nn:Linear", "not a subclass"),
        ("export:Mine", "hides the one in the current folder"),
        ("mine", "package.module:Class"),
    ],
)
def test_a_wrong_name_is_refused(name, message):
    Path("export.py").write_text(EXAMPLE)
    Path("u.data").write_text("".join(f"{n // 6},{n % 6},5,{n}\n" for n in range(36)))
    for command in (
        TRAIN,
        ("evaluate", "home.csv", "--model"),
        ("benchmark", "ratings", "u.data", "--model"),
    ):
        assert message in error(*command, name)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("from torch", "from torchh", r"mine.py, line 1: ModuleNotFoundError: No module named 'torchh'"),
        ("(Model):", "(Model)", r"SyntaxError: .*mine.py, line 5"),
        ('("items",)', '"items"', "`inputs` must be a tuple"),
        ('("items",)', '("label",)', "with names from window, now, items, user"),
        ("def build", "def make", "no method `build`"),
        ("def build", "recipe = {}\n    def build", "`recipe` must be an instance"),
        ("nn.Linear", "nn.Lineal", r"`build` failed at .*mine.py, line 10: AttributeError"),
        ("def build(self):", "def build(self):\n        return", "no weights to train"),
        ("9 *", "8 *", r"`forward` failed at .*mine.py, line 13: RuntimeError"),
        ('batch["items"]', 'batch["label"]', "reads 'label', but its inputs are items"),
        ("flatten(1))", "flatten(1))[:, 1:]", r"here \[3, 6\], not \[3, 5\]"),
        ("flatten(1))", "flatten(1)).detach()", "`loss` failed"),
    ],
)
def test_a_mistake_in_the_class_is_named(old, new, message):
    save(EXAMPLE.replace(old, new))
    assert re.search(message, error(*TRAIN, "mine:Mine")) and not Path("mine.pt").exists()


def test_a_checkpoint_imports_nothing_and_takes_only_its_own_class():
    ok(*TRAIN, "mine:Mine")
    export = ("export", "mine.pt", "--out", "mine.onnx")
    save(f"{EXAMPLE}\nopen('imported', 'w').close()\nclass Other(Mine): pass")
    assert "never imports code" in error(*export, env={"EDGEREC_MODEL": "home.onnx"})
    assert not Path("imported").exists()
    assert "holds the model 'mine:Mine', not mine:Other" in error(*export, "--model", "mine:Other")
    assert "not caser" in error(*export, "--model", "caser")
    for old, new, message in [
        ("self.output", "self.last", "Missing key"),
        ('("items",)', '("items", "now")', "inputs were items"),
        ("flatten(1)", "flatten(1).relu()", "other probabilities"),
    ]:
        save(EXAMPLE.replace(old, new))
        assert message in error(*export, "--model", "mine:Mine")
    assert not Path("mine.onnx").exists()
    Path("deep.py").write_text(EXAMPLE)
    ok(*export, "--model", "deep:Mine")


def test_a_checkpoint_of_edgerecs_own_takes_no_class():
    ok(*TRAIN, "fmc")
    assert "holds the model 'fmc'" in error("export", "mine.pt", "--out", "mine.onnx", "--model", "mine:Mine")


def test_a_model_that_cannot_be_exported_says_why():
    save(
        EXAMPLE.replace(
            LAST_LINE, f'if batch["items"].sum() < 0:\n            return None\n        {LAST_LINE}'
        )
    )
    ok(*TRAIN, "mine:Mine")
    assert "must not branch" in error("export", "mine.pt", "--out", "mine.onnx", "--model", "mine:Mine")
