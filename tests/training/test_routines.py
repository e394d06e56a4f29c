"""SmartSense's routines, its regulariser and its ablations."""

from itertools import pairwise

import pytest
import torch
from msgspec.structs import replace
from torch.nn.functional import logsigmoid

from edgerec.errors import EdgerecError
from edgerec.evaluation.timeline import Timeline
from edgerec.models.registry import new_model
from edgerec.models.routine_loss import RoutineLoss
from edgerec.training.routines import find_routines, number_routines, read_routines
from edgerec.training.trainer import _untrained
from firmware_bridge.device_record import DeviceRecord
from tests.support.helpers import at, daily, error, history, write_csv

VOCABULARY = [(f"light.{i}", state) for i in range(8) for state in ("on", "off")]
DEVICES = ("light.hall", "light.bath", "Desk lamp")


def test_routines_are_devices_that_change_together():
    changes = [(0, "a", "on"), (0.1, "b", "on"), (50, "c", "on"), (99, "a", "off"), (99.1, "b", "off")]
    timeline = Timeline(history(at(*change) for change in changes))
    assert number_routines(find_routines(timeline.controls), {"a": 1, "b": 2, "c": 3}) == [[1, 2]]


def test_a_homes_scenes_and_a_file_both_give_routines(tmp_path):
    events = daily(12, "light.hall")
    members = DeviceRecord(members=("light.hall", "light.gone", "light.bath"))
    scene = replace(at(-60, "scene.evening", "on"), about=members)
    (tmp_path / "routines.txt").write_text("switch.kettle light.hall\n")
    assert _untrained("smartsense", [Timeline(history(events))], None, None).routine_loss is None
    model = _untrained("smartsense", [Timeline(history([scene, *events]))], tmp_path / "routines.txt", None)
    keys = ["", *dict.fromkeys(key for key, _ in model.info.vocabulary)]
    pairs = {(keys[a], keys[b]) for a, b in model.routine_loss.together.nonzero()}
    assert pairs == {("light.hall", "light.bath"), ("switch.kettle", "light.hall")}


@pytest.mark.parametrize(
    "text",
    [
        "light.hall light.bath\nlight.bath,Desk lamp\n",
        "\ufeffMy routines\r\n\r\nLIGHT.HALL;light.bath;;\r\n;;\r\nlight.bath\tdesk lamp",
        '"light.hall", "light.bath"\nlight.bath | light.gone | Desk lamp\n',
    ],
)
def test_a_file_of_routines_as_people_save_it(text, tmp_path):
    (tmp_path / "routines").write_text(text, "utf-8", newline="")
    assert read_routines(tmp_path / "routines", DEVICES) == [list(DEVICES[:2]), list(DEVICES[1:])]


@pytest.mark.parametrize(("content", "message"), [(b"\xff\xfe", "not UTF-8"), (b"a b\n", "no line with two")])
def test_a_useless_file_of_routines_is_refused(content, message, tmp_path):
    (tmp_path / "routines").write_bytes(content)
    with pytest.raises(EdgerecError, match=message):
        read_routines(tmp_path / "routines", DEVICES)


def test_only_smartsense_takes_routines(tmp_path):
    home = write_csv(tmp_path / "home.csv", daily(12, "light.hall"))
    arguments = ("train", home, "--out", tmp_path / "model.pt", "--routines", tmp_path / "missing.txt")
    assert "only smartsense" in error(*arguments)
    assert "missing.txt: No such file" in error(*arguments, "--model", "smartsense")


def test_the_regulariser_is_the_mean_of_the_papers_loss():
    torch.manual_seed(0)
    routines, e = [[1, 2, 3], [4, 5], [1, 2]], torch.randn(7, 4)
    terms = []
    for routine in routines:
        outside = [k for k in range(1, 7) if k not in routine]
        for j, following in pairwise(routine):
            apart = sum(logsigmoid(-e[j] @ e[k]) for k in outside) * 5 / len(outside)
            terms.append(-logsigmoid(e[j] @ e[following]) - apart)
    assert RoutineLoss(routines, 6)(e).item() == pytest.approx(sum(terms).item() / len(terms), rel=1e-5)


@pytest.mark.parametrize(
    ("without", "lacks"),
    [
        ("nothing", ""),
        ("act", "action"),
        ("seq", "sequence"),
        ("reg", "routines"),
        ("all", "action sequence routines"),
    ],
)
def test_an_ablation_leaves_out_its_part(without, lacks):
    model = new_model("smartsense", VOCABULARY, {"without": without}).eval()
    batch = {"window": torch.randint(7, (4, 9, 6)), "now": torch.randint(7, (4, 2)), "label": torch.arange(4)}
    plain = model.loss(batch)
    model.use_routines([[1, 2, 3]])
    loss = model.loss(batch)
    loss.backward()
    learning = {
        name.partition("_encoder")[0] for name, value in model.named_parameters() if value.grad is not None
    }
    assert "sequence" in learning  # its layers always stay
    reads_now = not torch.equal(model(batch), model({**batch, "now": (batch["now"] + 3) % 7}))
    parts = {"action": "action" in learning, "sequence": reads_now, "routines": loss > plain}
    found = {part for part, there in parts.items() if there}
    assert found == {"action", "sequence", "routines"} - set(lacks.split())


def test_without_the_sequence_query_the_layers_outputs_are_averaged():
    model, outputs = new_model("smartsense", VOCABULARY, {"without": "seq"}).eval(), []
    model.sequence_encoder.layers.register_forward_hook(lambda _, __, rows: outputs.append(rows))
    batch = {"window": torch.randint(7, (4, 9, 6)), "now": torch.randint(7, (4, 2))}
    logits = model(batch)
    assert torch.allclose(logits, outputs[0].mean(1) @ model.controls.weight[1:].T, atol=1e-5)
    assert not torch.allclose(logits, model({**batch, "window": batch["window"].flip(1)}), atol=1e-4)


def test_encoding_each_distinct_action_once_changes_no_score():
    model = new_model("smartsense", VOCABULARY).eval()
    batch = {"window": torch.randint(3, (20, 9, 6)), "now": torch.randint(7, (20, 2))}
    singly = [model({name: values[i : i + 1] for name, values in batch.items()}) for i in range(20)]
    assert torch.allclose(model(batch), torch.cat(singly), atol=1e-4)
