"""S-FMSM's protocol: rank the items that a user has not had."""

from pathlib import Path

import torch
from torch import Tensor, nn

from edgerec.models.base import Batch, Model
from edgerec.models.factorised import Factorised
from edgerec.papers import defaults, published
from edgerec.papers.protocol import Figures, Part, Protocol
from edgerec.papers.ratings_file import read_ratings
from edgerec.papers.ratings_split import Held, Split
from edgerec.training.fit import fit
from edgerec.training.learner import take
from edgerec.training.objectives import Outcome

TOP = 20
MOST_WATCHED = 5000  # users whose validation items decide when to stop


class RatingsProtocol(Protocol):
    offers = ("user", "items")
    defaults = defaults.RATINGS
    table = ("pop", "bpr", "fism", "fpmc", "fossil", "sfmsm")
    headline = "ndcg@20"
    columns = ("precision@20", "recall@20", "f1@20", "ndcg@20", "1-call@20")

    def __init__(self, path: Path) -> None:
        self.split = split = Split(read_ratings(path))
        self.users, items = split.shape
        self.actions = [(str(item), "") for item in range(items)]
        self.about = {"users": self.users, "items": items, "records": split.count}
        self.source = published.ratings_source(path, split.shape)

    def training(self, seed: int) -> Batch:
        return self.split.training

    def fit(self, model: Model, seed: int) -> None:
        held = self.split.validation
        _know(model, held)

        def objective(module: nn.Module, batch: Batch) -> Outcome:
            found, wanted = _found(module, batch, held), held.wanted.counts[batch["user"]]
            first = (found.cumsum(1) == 0).sum(1) + 1
            return Outcome(1 - metrics(found, wanted)["ndcg@20"], first)

        watched = torch.randperm(len(held.examples["user"]))[:MOST_WATCHED]
        validation = take(held.examples, watched, watched.device)
        title = f"{model.info.model}, seed {seed}"
        fit(model, objective, self.split.training, validation, model.recipe, title=title, gpu=False)

    @torch.no_grad()
    def score(self, model: nn.Module, part: Part, seed: int) -> Figures:
        held = self.split.test if part == "test" else self.split.validation
        _know(model, held)
        users = held.examples["user"]
        # Filled in place: small results kept between large scores would fragment the heap.
        found = torch.empty(len(users), min(TOP, len(self.actions)), dtype=torch.bool)
        for rows in torch.arange(len(users)).split(256):
            found[rows] = _found(model, take(held.examples, rows, rows.device), held)
        wanted = held.wanted.counts[users]
        return {"targets": len(found), **{k: v.mean().item() for k, v in metrics(found, wanted).items()}}


def metrics(found: Tensor, wanted: Tensor) -> dict[str, Tensor]:
    """For each user, from which places of their list hold a wanted item, and how many they wanted."""
    hits, gains = found.sum(1), 1 / torch.arange(2, TOP + 2, dtype=torch.float64).log2()
    ideal = gains.cumsum(0)[wanted.clamp(max=TOP) - 1]
    values = (
        hits / TOP,
        hits / wanted,
        2 * hits / (TOP + wanted),
        (found * gains[: found.shape[1]]).sum(1) / ideal,
        (hits > 0).double(),
    )
    return dict(zip(RatingsProtocol.columns, values, strict=True))


def _know(model: nn.Module, held: Held) -> None:
    """At test, the validation items are part of each user's history."""
    if isinstance(model, Factorised):
        model.records = held.had


def _found(model: nn.Module, batch: Batch, held: Held) -> Tensor:
    """Which places of each user's list hold a wanted item."""
    user = batch["user"]
    scores = model(batch).float().nan_to_num(-1e30).masked_fill_(held.had.rows(user), -torch.inf)
    top = scores.topk(min(TOP, scores.shape[1])).indices
    return held.wanted.holds(user[:, None], top)
