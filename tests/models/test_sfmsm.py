"""S-FMSM against a plain loop written from the paper's formula, and the sparse records under it."""

import math

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.nn.functional import logsigmoid

from edgerec.models.records import Records
from edgerec.models.registry import new_model

ITEMS, ALPHA = 7, 0.1
sequences = st.lists(
    st.lists(st.integers(0, ITEMS - 1), min_size=1, max_size=ITEMS - 1, unique=True), min_size=2, max_size=4
)


def records_of(histories):
    users, items = torch.tensor([(user, item) for user, had in enumerate(histories) for item in had]).T
    return Records(users, items, (len(histories), ITEMS))


def random_model(name, users, **settings):
    torch.manual_seed(0)
    vocabulary = [(str(item), "") for item in range(ITEMS)]
    model = new_model(
        name, vocabulary, {"width": 3, "alpha": ALPHA, "negatives": 1, **settings}, users
    ).double()
    for weight in model.parameters():
        torch.nn.init.normal_(weight)
    return model


def batch_of(pasts, labels):
    items = [[0] * (9 - len(past)) + [item + 1 for item in past] for past in pasts]
    return {"user": torch.arange(len(pasts)), "items": torch.tensor(items), "label": torch.tensor(labels)}


def cosine(i, j, sets):
    with_i, with_j = ({n for n, had in enumerate(sets) if item in had} for item in (i, j))
    return len(with_i & with_j) / math.sqrt(max(len(with_i) * len(with_j), 1))


def formula(model, u, i, had, past, sets):
    W, mix = model.W.weight, model.recipe.mix
    others = [j for j in had if j != i]
    total = sum((W[j] / math.sqrt(len(others)) for j in others), torch.zeros(3).double())
    for back, j in enumerate(past[::-1][: model.recipe.order], 1):
        eta = model.eta.weight[0, -back] + model.user_eta.weight[u, -back]
        stored = torch.tensor(cosine(i, j, sets)).half().item()
        total = total + eta * ((1 - mix) + mix * stored) * W[j]
    return model.bias.weight[i, 0] + model.V.weight[i] @ total


@settings(max_examples=15)
@given(sequences, st.sampled_from([0, 0.4, 1]), st.integers(1, 3))
def test_scores_and_gradients_are_those_of_the_formula(histories, mix, order):
    model = random_model("sfmsm", len(histories), mix=mix, order=order)
    batch = batch_of([had[:-1] for had in histories], [had[-1] for had in histories])
    model.records = records_of(histories)
    model.use_examples(batch)
    expected = [
        [formula(model, u, i, had, had[:-1], histories).item() for i in range(ITEMS)]
        for u, had in enumerate(histories)
    ]
    assert torch.allclose(model(batch), torch.tensor(expected).double(), atol=1e-5)

    torch.manual_seed(1)
    negatives, plain = model.negatives(batch)[:, 0].tolist(), 0
    for u, (had, negative) in enumerate(zip(histories, negatives, strict=True)):
        better, worse = (formula(model, u, i, had, had[:-1], histories) for i in (had[-1], negative))
        pair = [had[-1], negative]
        touched = (
            model.W.weight[had],
            model.V.weight[pair],
            model.bias.weight[pair],
            model.eta.weight,
            model.user_eta.weight[u],
        )
        plain += (-logsigmoid(better - worse) + ALPHA / 2 * sum(x.square().sum() for x in touched)) / len(
            histories
        )
    torch.manual_seed(1)
    wanted, found = (
        torch.autograd.grad(loss, list(model.parameters())) for loss in (plain, model.loss(batch))
    )
    assert all(torch.allclose(a, b, atol=1e-6) for a, b in zip(wanted, found, strict=True))


def test_in_a_home_the_window_is_the_users_items():
    pasts, labels = [[1, 2, 1, 4], [], [6, 6]], [1, 0, 2]
    model, batch = random_model("sfmsm", 3, mix=0.6), batch_of(pasts, labels)
    model.use_examples(batch)
    windows = [{*past, label} for past, label in zip(pasts, labels, strict=True)]
    expected = [
        [formula(model, u, i, set(past), past, windows).item() for i in range(ITEMS)]
        for u, past in enumerate(pasts)
    ]
    assert torch.allclose(model(batch), torch.tensor(expected).double(), atol=1e-5)
    drawn = torch.cat([model.negatives(batch) for _ in range(100)], 1)
    assert [set(row.tolist()) for row in drawn] == [set(range(ITEMS)) - {label} for label in labels]


def test_fossil_is_the_case_of_no_mix():
    batch = batch_of([[1, 2, 3], [4]], [0, 5])
    fossil, sfmsm = random_model("fossil", 2), random_model("sfmsm", 2, mix=0)
    sfmsm.use_examples(batch)
    sfmsm.load_state_dict(fossil.state_dict(), strict=False)
    assert torch.allclose(fossil(batch), sfmsm(batch))


@given(sequences)
def test_records_answer_as_a_dense_matrix_would(histories):
    torch.manual_seed(0)
    records, users = records_of(histories), torch.arange(len(histories)).flip(0)
    dense = torch.tensor([[item in had for item in range(ITEMS)] for had in histories])
    assert torch.equal(records.rows(users), dense[users])
    assert torch.equal(records.holds(users[:, None], torch.arange(ITEMS)), dense[users])
    for user, drawn in zip(users, records.draw_outside(users, 200), strict=True):
        assert set(drawn.tolist()) == set(range(ITEMS)) - set(histories[user])
    assert records.cosines[1, 2].item() == pytest.approx(cosine(1, 2, histories), abs=1e-3)
