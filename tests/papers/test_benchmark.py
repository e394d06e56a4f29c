"""`edgerec benchmark`, on made-up data in the papers' formats, and on SmartSense's own."""

import csv
import math
import os
import pickle
import random

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from edgerec.models.registry import new_model
from edgerec.papers import analyses, defaults, logs, ratings_file, ratings_split
from edgerec.papers.comparison import paired_difference
from edgerec.papers.protocol import Scored
from edgerec.papers.ratings_file import Ratings, read_ratings
from edgerec.papers.ratings_protocol import metrics
from edgerec.papers.ratings_split import Split
from edgerec.papers.sessions import find_sessions, split_by_session
from tests.support.helpers import ROOT, document, error, ok

SMARTSENSE = ROOT.parent / "shared" / "data" / "smartsense"
QUICK = ("--seeds", 1, "--set", "epochs=2")


def made_up_windows(seed=0):
    """30 sessions of 10 windows. Each control is followed by the next, in a ring of six."""
    rng, windows = np.random.default_rng(seed), []
    for start in range(30):
        control = (start + np.arange(19)) % 6
        events = np.stack(
            (rng.integers(7, size=19), rng.integers(8, size=19), control // 2, control, 10 * control), 1
        )
        windows += [events[i : i + 10] for i in range(10)]
    return rng.permutation(np.array(windows))


@pytest.fixture
def folder(tmp_path):
    for name, part, protocol in zip(
        logs.FILES, np.split(made_up_windows(), (210, 240)), (2, 4, 5), strict=True
    ):
        (tmp_path / name).write_bytes(pickle.dumps(part, protocol))
    (tmp_path / logs.ROUTINES).write_text("0 1 \n1 2 7 \n")
    return tmp_path


@pytest.fixture
def rows():
    """Each user goes through 12 of 80 items in order."""
    return [
        (f"u{u}", f"i{(u + t) % 80}", 1 + t % 5, 880_000_000 + 60 * t) for u in range(160) for t in range(12)
    ]


def write(path, rows, separator="\t", head="", end="\n"):
    path.write_text(head + "".join(separator.join(map(str, row)) + end for row in rows), "utf-8", newline="")
    return path


@pytest.fixture
def ratings(rows, tmp_path):
    return write(tmp_path / "u.data", rows)


@pytest.mark.skipif(not SMARTSENSE.is_dir(), reason="SmartSense's data in ../shared is not here")
@pytest.mark.parametrize(("country", "sessions"), [("sp", 1316), ("fr", 345)])
def test_pop_gives_the_published_figures(country, sessions):
    arguments = ("benchmark", "smartsense", SMARTSENSE / country, "--model", "pop", "--seeds", 1)
    (result,) = document(*arguments)["results"]
    assert {key: result[key] for key in ("hr@1", "hr@5", "map@5")} == pytest.approx(
        result["published"], abs=1e-4
    )
    assert f"({result['hr@1']:.4f})" in ok(*arguments)
    by_session = document(*arguments, "--split", "sessions")
    assert by_session["sessions"] == sessions and by_session["results"][0]["published"] is None


def test_the_document_has_means_and_spreads_over_seeds(folder):
    found = document(
        "benchmark",
        "smartsense",
        folder,
        "--model",
        "pop",
        "--model",
        "markov",
        "--model",
        "fmc",
        "--split",
        "sessions",
    )
    pop, markov, fmc = found["results"]
    assert (found["targets"], found["seeds"], found["routines"]) == (60, 3, 2)
    assert markov["hr@1"] == fmc["hr@1"] == fmc["map@5"] == 1
    rates = [run["hr@1"] for run in pop["runs"]]
    assert (pop["hr@1"], pop["std"]["hr@1"]) == pytest.approx(
        (np.mean(rates), np.std(rates, ddof=1)), abs=2e-4
    )


def test_a_split_by_session_reports_the_targets_of_every_seed(folder):
    (folder / logs.FILES[0]).write_bytes(
        pickle.dumps(np.concatenate([made_up_windows(n)[:40] for n in (0, 1)]))
    )
    arguments = ("benchmark", "smartsense", folder, "--model", "pop", "--split", "sessions")
    found = document(*arguments)
    counts = [run["targets"] for run in found["results"][0]["runs"]]
    assert found["targets_by_seed"] == counts and found["targets"] == round(np.mean(counts)) != counts[0]
    assert f"{found['targets']} targets on average ({min(counts)} to {max(counts)}" in ok(*arguments)


def predicted(path, **wanted):
    with path.open(newline="") as stream:
        return [row for row in csv.DictReader(stream) if wanted.items() <= row.items()]


@pytest.mark.parametrize("split", ["paper", "sessions"])
def test_the_predictions_name_each_window_and_give_the_table(split, folder):
    path, models = folder / "ranks.csv", ("--model", "pop", "--model", "markov")
    arguments = ("benchmark", "smartsense", folder, *models, "--split", split, "--seeds", 2, "--seed", 5)
    found = document(*arguments, "--predictions", path)
    windows = made_up_windows()[0 if split == "sessions" else 240 :]
    for result in found["results"]:
        for run in result["runs"]:
            rows = predicted(path, model=result["model"], seed=str(run["seed"]))
            assert len({row["target"] for row in rows}) == run["targets"]
            assert all(windows[int(row["target"]), -1, 4] == int(row["item"]) for row in rows)
            assert np.mean([int(row["rank"]) <= 3 for row in rows]) == pytest.approx(run["hr@3"], abs=1e-4)
    pop, markov = found["results"]
    low, high = pop["from_best"]["interval"]
    assert found["comparison"]["best"] == "markov" and markov["from_best"]["interval"] == [0, 0]
    assert low < pop["from_best"]["difference"] == pytest.approx(pop["hr@1"] - 1, abs=1e-4) and high < 0
    assert f"[{low:+.4f}, {high:+.4f}]" in ok(*arguments)
    assert "overwritten" in error(*arguments, "--predictions", folder / logs.FILES[2])


def test_the_predictions_of_ratings_name_users_and_items(rows, tmp_path):
    rows += [("u0", "i50", 5, rows[11][3]), ("a rare one", "i0", 5, 0)]  # u0 gets two test items
    path = tmp_path / "ranks.csv"
    arguments = ("benchmark", "ratings", write(tmp_path / "u.data", rows), "--model", "fmc", *QUICK)
    (result,) = document(*arguments, "--predictions", path)["results"]
    ranks = {(row["target"], row["item"]): int(row["rank"]) for row in predicted(path)}
    assert set(ranks) == {(user, item) for user, item, _, time in rows if time == rows[11][3]}
    assert sum(rank <= 20 for rank in ranks.values()) / 20 / 160 == pytest.approx(
        result["precision@20"], abs=1e-4
    )


def test_the_paired_interval_covers_the_truth_though_targets_come_in_groups():
    """Twenty targets of a group share their luck, and come back with each of three seeds."""
    rng, groups, covered = np.random.default_rng(0), np.repeat(np.arange(60), 20), 0
    for _ in range(400):
        hard, luck = rng.normal(size=1200) * 5, rng.normal(size=60)[groups]
        best = [Scored({"m": hard}, groups, None)] * 3
        runs = [Scored({"m": hard - 0.3 + luck + rng.normal(size=1200)}, groups, None) for _ in range(3)]
        _, (low, high) = paired_difference(runs, best, "m")
        covered += low < -0.3 < high
    assert 0.91 < covered / 400 < 0.98
    assert paired_difference(*[[Scored({"m": hard}, 0 * groups, None)]] * 2, "m") == (0, None)


def test_the_second_papers_models_run_on_the_first_papers_data(folder):
    models = ("--model", "sfmsm", "--model", "fossil")
    found = document("benchmark", "smartsense", folder, *models, "--seeds", 1, "--set", "epochs=12")
    assert [result["hr@1"] > 0.9 for result in found["results"]] == [True, True]


def test_ensembles_and_augmentation_are_options_and_the_table_says_so(folder, ratings):
    options = ("--set", "members=2", "--set", "shifted=0.5", *QUICK)
    text = ok("benchmark", "smartsense", folder, *options, "--plots", folder / "plots")
    assert "smartsense has members=2, shifted=0.5" in text and len(list((folder / "plots").iterdir())) == 4
    arguments = ("benchmark", "ratings", ratings, "--model", "sfmsm", "--validation-in-history", "--seeds", 1)
    (result,) = document(*arguments, "--set", "members=2", "--set", "epochs=8")["results"]
    assert result["settings"]["members"] == 2 and result["ndcg@20"] > 0.5


def test_pointer_is_an_ensemble_and_its_plain_variant_is_not(folder):
    found = document(
        "benchmark", "smartsense", folder, "--model", "pointer", "--model", "pointer-plain", *QUICK
    )
    tuned, plain = ([r["settings"][key] for key in ("members", "shifted")] for r in found["results"])
    assert (tuned, plain) == ([4, 0.9], [1, 0])
    assert defaults.for_smartsense(67_882)["pointer"].items() >= {"members": 4, "blanked": 0.1}.items()
    assert "blanked" not in defaults.for_smartsense(15_665)["pointer"]


def test_the_whole_table_runs_and_the_analyses_are_drawn(folder):
    found = document(
        "benchmark",
        "smartsense",
        folder,
        "--model",
        "all",
        "--model",
        "smartsense-all",
        *QUICK,
        "--plots",
        folder / "plots",
    )
    assert len(found["results"]) == 10 and found["results"][-1]["settings"]["without"] == "all"
    assert found["results"][5]["settings"]["cloze"] == 0  # masked items would be leaked labels
    drawn = {path.stem for path in (folder / "plots").iterdir() if path.read_bytes().startswith(b"\x89PNG")}
    maps = ("device-similarity", "hour-similarity")
    assert drawn == {
        *(f"smartsense-{name}" for name in (*maps, "action-attention", "window-attention")),
        *(f"smartsense-all-{name}" for name in maps),
    }


def test_attention_over_the_window_follows_the_present(folder):
    data = logs.Logs(folder)
    model, examples = new_model("smartsense", data.vocabulary.actions).eval(), data.examples(data.parts[1])
    weights = analyses.attention_over_window(model, model.sequence_encoder, examples)
    assert weights.shape == (8, 30, 9) and torch.allclose(weights.sum(-1), torch.ones(1))
    assert not torch.allclose(weights[0], weights[1])


def test_no_input_tells_the_target(folder):
    data = logs.Logs(folder)
    other = data.parts[0].copy()
    other[:, -1, 2:] = other[::-1, -1, 2:]
    a, b = data.examples(data.parts[0]), data.examples(other)
    assert [name for name in a if not torch.equal(a[name], b[name])] == ["label"]


@given(st.integers(0, 1000))
def test_a_split_by_session_shares_no_nine_events(seed):
    windows = made_up_windows(seed)
    parts = [windows[rows] for rows in split_by_session(find_sessions(windows), seed)]
    runs = [{run.tobytes() for window in part for run in (window[1:], window[:-1])} for part in parts]
    assert list(map(len, parts)) == [210, 30, 60] and len(set.union(*runs)) == sum(map(len, runs))


def test_bad_logs_are_refused_and_run_no_code(folder):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(folder / "ran"),)

    for content, message in [
        (pickle.dumps(Trap()), "only numpy arrays"),
        (pickle.dumps(np.array([Trap()])), "only numpy arrays"),
        (pickle.dumps([1]), "holds a list"),
        (pickle.dumps(made_up_windows())[:99], "not a pickled numpy array"),
        (pickle.dumps(made_up_windows()[:, :9]), "shape [300, 9, 5]"),
        (pickle.dumps(made_up_windows() + 7), "the weekday is"),
    ]:
        (folder / logs.FILES[1]).write_bytes(content)
        assert message in error("benchmark", "smartsense", folder)
    assert not (folder / "ran").exists()
    assert logs.FILES[0] in error("benchmark", "smartsense", folder / "nowhere")


@pytest.mark.parametrize(
    ("paper", "options", "message"),
    [
        ("smartsense", ("--model", "habit"), "input habits"),
        ("smartsense", ("--model", "starter"), "input habits"),
        ("smartsense", ("--set", "heads=4"), "width (50) must be a multiple of heads (4)"),
        ("smartsense", ("--validation-in-history",), "benchmark ratings"),
        ("smartsense", ("--predictions", "/nowhere/ranks.csv"), "not a writable folder"),
        ("smartsense", ("--model", "oracle"), "not a model"),
        ("smartsense", ("--set", "depth=3"), "'depth' is not a setting"),
        ("smartsense", ("--set", "epochs=0"), "epochs"),
        ("smartsense", ("--set", "epochs"), "NAME=VALUE"),
        ("smartsense", ("--search",), "benchmark ratings"),
        ("ratings", ("--model", "smartsense"), "input window and now"),
        ("ratings", ("--model", "daypart"), "input now"),
        ("ratings", ("--set", "mix=2"), "mix"),
        ("ratings", ("--split", "sessions"), "benchmark smartsense"),
    ],
)
def test_what_cannot_run_is_refused(paper, options, message, folder, ratings):
    assert message in error("benchmark", paper, ratings if paper == "ratings" else folder, *options)


def test_the_ratings_models_find_a_planted_order(ratings):
    names = ("all", "markov", "transrec", "caser", "sasrec", "bert4rec")
    found = document(
        "benchmark",
        "ratings",
        ratings,
        *(f"--model={name}" for name in names),
        "--seeds",
        1,
        "--set",
        "epochs=8",
        "--validation-in-history",
    )
    ndcg = {result["model"]: result["ndcg@20"] for result in found["results"]}
    assert (found["targets"], found["items"], found["records"]) == (160, 80, 1920)
    assert ndcg.pop("markov") == 1 and 2 * ndcg.pop("pop") < min(ndcg.values()), ndcg


def test_by_default_the_validation_item_is_neither_history_nor_masked(ratings, tmp_path):
    """markov then follows the last training item: to the validation item, and not to the test item."""
    arguments = ("benchmark", "ratings", ratings, "--model", "markov", "--seeds", 1)
    ok(*arguments, "--predictions", tmp_path / "ranks.csv")
    assert min(int(row["rank"]) for row in predicted(tmp_path / "ranks.csv")) > 1
    assert document(*arguments, "--validation")["results"][0]["ndcg@20"] == 1


def test_the_search_chooses_on_validation_and_is_plotted(ratings, rows, tmp_path):
    arguments = ("--model", "sfmsm", "--search", "--set", "order=2", "--set", "alpha=0.01", *QUICK)
    (result,) = document("benchmark", "ratings", ratings, *arguments, "--plots", tmp_path)["results"]
    assert sorted(trial["settings"]["mix"] for trial in result["search"]) == [0, 0.2, 0.4, 0.6, 0.8, 1]
    assert (
        result["settings"]["mix"]
        == max(result["search"], key=lambda trial: trial["ndcg@20"])["settings"]["mix"]
    )
    assert (tmp_path / "sfmsm-lambda.png").stat().st_size > 10_000
    last = rows[-1][3]
    others = [(u, f"i{(int(i[1:]) + 30) % 80}" if t == last else i, r, t) for u, i, r, t in rows]
    (again,) = document("benchmark", "ratings", write(tmp_path / "other", others), *arguments)["results"]
    assert again["search"] == result["search"] and again["ndcg@20"] != result["ndcg@20"]


@given(st.lists(st.integers(0, 5), min_size=64, max_size=64), st.booleans())
def test_the_split_holds_out_each_users_last_two_timestamps(draws, in_history):
    times = np.array(draws)
    times[:3] = (-3, -2, -1)
    users, items = np.divmod(np.arange(64), 8)
    with_rare_ones = (np.r_[users, 8, 0], np.r_[items, 0, 8], np.r_[times, 0, 9])  # a user and an item
    split = Split(Ratings(*with_rare_ones, np.arange(9), np.arange(9)), validation_in_history=in_history)
    assert split.shape == (8, 8)
    for user, own in enumerate(times.reshape(8, 8)):
        last, before = [*np.unique(own)[::-1], -9][:2]
        history = own < (last if in_history else before)
        parts = (split.test.wanted, split.validation.wanted, split.test.had, split.validation.had)
        for records, mask in zip(parts, (own == last, own == before, history, own < before), strict=True):
            assert records.rows(torch.tensor([user]))[0].tolist() == mask.tolist()
        latest = split.test.examples["items"][user]
        assert own[latest[latest > 0].numpy() - 1].tolist() == sorted(own[history])


def test_the_metrics_of_one_list():
    found = torch.tensor([[False, True, False, True] + [False] * 16])
    ndcg = (1 / math.log2(3) + 1 / math.log2(5)) / (1 + 1 / math.log2(3) + 1 / 2)
    values = [value.item() for value in metrics(found, torch.tensor([3])).values()]
    assert values == pytest.approx([0.1, 2 / 3, 2 * 0.1 * (2 / 3) / (0.1 + 2 / 3), ndcg, 1])


@pytest.mark.parametrize(
    "form",
    [
        {"separator": "::"},
        {"separator": ",", "end": "\r\n"},
        {"separator": " "},
        {"separator": ",", "head": "userId,movieId,rating,timestamp\n"},
        {"head": "user_id:token\titem_id:token\trating:float\ttimestamp:float\n"},
        {"separator": ";", "head": "\ufeffMy ratings, 1998\n\nUSER;ITEM;RATING;TIME\n", "end": ";\n;;;\n"},
    ],
)
def test_a_ratings_file_as_people_save_it(form, ratings, rows, tmp_path):
    shuffled = random.Random(0).sample([(u.upper(), i, r, t) for u, i, r, t in rows], len(rows))
    clean, other = (
        Split(read_ratings(path)) for path in (ratings, write(tmp_path / "other", shuffled, **form))
    )
    assert all(torch.equal(clean.training[name], other.training[name]) for name in clean.training)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "neither rows"),
        (b"\x1f\x8b\x08\xff", "not UTF-8"),
        (b"1,2,5,880000000\n1,3\n", "line 2 has 2 cells"),
        (b"1,2,5,880000000\n1,,5,880000000\n", "line 2 has no item"),
        (b"1,2,5,8.8E+08\n", "line 1: the time"),
        (b"1,2,5,880000000\n", "no user has 5"),
        (b"".join(b"%d,%d,5,1\n" % divmod(n, 5) for n in range(25)), "three different times"),
    ],
)
def test_a_bad_ratings_file_is_refused(content, message, tmp_path):
    (tmp_path / "ratings.csv").write_bytes(content)
    assert message in error("benchmark", "ratings", tmp_path / "ratings.csv")


def test_the_limits_of_size(ratings, tmp_path, monkeypatch):
    with (tmp_path / "huge").open("wb") as stream:
        stream.truncate(ratings_file.MAX_BYTES + 1)
    assert "over the limit of 256 MiB" in error("benchmark", "ratings", tmp_path / "huge")
    monkeypatch.setattr(ratings_split, "MAX_ITEMS", 79)
    assert "80 items, over the limit" in error("benchmark", "ratings", ratings)
