"""S-FMSM's protocol: rank the items that a user has not had."""

from pathlib import Path

import torch
from torch import Tensor, nn

from edgerec.models.base import Batch, Model
from edgerec.models.factorised import Factorised
from edgerec.papers import defaults, published
from edgerec.papers.protocol import Part, Protocol, Ranks, Scored
from edgerec.papers.ratings_file import read_ratings
from edgerec.papers.ratings_split import HeldOut, Split
from edgerec.training.fit import fit
from edgerec.training.learner import take
from edgerec.training.objectives import Outcome, rank_of

TOP = 20  # the length of a list in the paper
MOST_VALIDATED = 5000  # users whose validation items decide when to stop; this bounds an epoch's cost
_AT_ONCE = 256  # rows of scores; with 30,000 items they take 30 MB


class RatingsProtocol(Protocol):
    """Runs on a file of ratings. A target is a user, who may have several held-out items."""

    offers = ("user", "items")
    defaults = defaults.RATINGS
    table = ("pop", "bpr", "fism", "fpmc", "fossil", "sfmsm")
    headline = "ndcg@20"
    columns = ("precision@20", "recall@20", "f1@20", "ndcg@20", "1-call@20")

    def __init__(self, path: Path, *, validation_in_history: bool = False) -> None:
        self.split = split = Split(read_ratings(path), validation_in_history=validation_in_history)
        self.users, items = split.shape
        self.actions = [(str(item), "") for item in range(items)]
        self.about = {"users": self.users, "items": items, "records": split.count}
        self.about["validation_in_history"] = validation_in_history
        # The published figures are not comparable with those from a longer history.
        self.source = None if validation_in_history else published.ratings_source(path, split.shape)

    def training(self, seed: int) -> Batch:
        return self.split.training

    def fit(self, model: Model, seed: int) -> None:
        held = self.split.validation
        _give_history(model, held)

        def objective(module: nn.Module, batch: Batch) -> Outcome:
            found = _found(_ranks(module, batch, held), held.wanted.counts[batch["user"]])
            first = (found.cumsum(1) == 0).sum(1) + 1
            return Outcome(1 - metrics(found, held.wanted.counts[batch["user"]])["ndcg@20"], first)

        sampled = torch.randperm(len(held.examples["user"]))[:MOST_VALIDATED]
        validation = take(held.examples, sampled, sampled.device)
        title = f"{model.info.model}, seed {seed}"
        fit(model, objective, self.split.training, validation, model.recipe, title=title, gpu=False)

    @torch.no_grad()
    def score(self, model: nn.Module, part: Part, seed: int) -> Scored:
        split = self.split
        held = split.test if part == "test" else split.validation
        _give_history(model, held)
        users, wanted = held.examples["user"], held.wanted
        # Filled in place: small results kept between large scores would fragment the heap.
        ranks, done = torch.empty_like(wanted.items), 0
        for rows in torch.arange(len(users)).split(_AT_ONCE):
            some = _ranks(model, take(held.examples, rows, rows.device), held)
            ranks[done : done + len(some)] = some
            done += len(some)
        values = metrics(_found(ranks, wanted.counts[users]), wanted.counts[users])
        names = split.user_names[wanted.users.numpy()]
        return Scored(
            {name: value.double().numpy() for name, value in values.items()},
            users.numpy(),
            Ranks(names, names, split.item_names[wanted.items.numpy()], ranks.numpy()),
        )


def metrics(found: Tensor, wanted: Tensor) -> dict[str, Tensor]:
    """For each user, from which places of their list hold a wanted item, and how many they wanted."""
    hits, gains = found.sum(1), 1 / torch.arange(2, TOP + 2, dtype=torch.float64).log2()
    ideal = gains.cumsum(0)[wanted.clamp(max=TOP) - 1]
    values = (
        hits / TOP,
        hits / wanted,
        2 * hits / (TOP + wanted),
        (found * gains).sum(1) / ideal,
        (hits > 0).double(),
    )
    return dict(zip(RatingsProtocol.columns, values, strict=True))


def _give_history(model: nn.Module, held: HeldOut) -> None:
    """The factorised models read all of a user's items, and not only the latest nine."""
    for network in model.modules():
        if isinstance(network, Factorised):
            network.records = held.had


def _ranks(model: nn.Module, batch: Batch, held: HeldOut) -> Tensor:
    """The rank of each wanted item among those that its user has not had, user by user."""
    user = batch["user"]
    scores = model(batch).float().nan_to_num(-1e30).masked_fill(held.had.rows(user), -torch.inf)
    rows, items = held.wanted.pairs(user)
    chunks = zip(rows.split(_AT_ONCE), items.split(_AT_ONCE), strict=True)
    return torch.cat([rank_of(item, scores[row]) for row, item in chunks])


def _found(ranks: Tensor, wanted: Tensor) -> Tensor:
    """Which of the first `TOP` places of each user's list hold one of their `wanted` items."""
    found = torch.zeros(len(wanted), TOP + 1, dtype=torch.bool)
    found[torch.repeat_interleave(wanted), (ranks - 1).clamp(max=TOP)] = True
    return found[:, :TOP]
