"""S-FMSM (Zhong, Lin, Pan, Ming; IEEE BigComp 2020), and Fossil (He, McAuley; ICDM 2016), its case λ = 0.

    r(u, i) = FISM's r(u, i) + V_i · Σ_l (η_l + η_lᵘ) ((1 - λ) + λ s(i, i_l)) W_{i_l}

s is the cosine of two items in the training data: over users, or in a home over windows.
"""

from typing import Annotated

import torch
from msgspec import Meta
from torch import Tensor

from edgerec.home.habits.window import LENGTH
from edgerec.models.base import Batch
from edgerec.models.factorised import Factorised, FactorisedRecipe, Lookup, dot
from edgerec.models.fism import FISM
from edgerec.models.records import Records


class FossilRecipe(FactorisedRecipe, frozen=True):
    """Fossil's settings."""

    order: Annotated[int, Meta(ge=1, le=LENGTH)] = 3  # L


class SFMSMRecipe(FossilRecipe, frozen=True):
    """S-FMSM's settings."""

    mix: Annotated[float, Meta(ge=0, le=1)] = 0.4  # λ


class Fossil(FISM):
    """FISM plus the latest few items, with weights for each user."""

    inputs = ("user", "items")
    recipe: FossilRecipe = FossilRecipe()
    ranking_loss = Factorised.ranking_loss

    def build(self) -> None:
        super().build()
        self.eta, self.user_eta = (self.table(rows, self.recipe.order) for rows in (1, self.user_count))

    def score(self, batch: Batch, lookup: Lookup) -> Tensor:
        latest, user = batch["items"][:, -self.recipe.order :], batch["user"]  # oldest first, as are the η
        known, latest = latest > 0, (latest - 1).clamp(min=0)
        eta = (lookup.rows(self.eta, torch.zeros_like(user)) + lookup.rows(self.user_eta, user)) * known
        V = lookup.of_candidates(self.V)
        scores = self.long_term(batch, lookup, V)
        for item, weight in zip(latest.T, eta.split(1, 1), strict=True):
            # This row of W is in I_u, so `long_term` has already added it to the L2 penalty.
            product = dot(self.W.weight.index_select(0, item) * weight, V)
            scores = scores + self.mixed_similarity(item, lookup.candidates) * product
        return scores

    def mixed_similarity(self, item: Tensor, candidates: Tensor | None) -> Tensor | float:
        return 1.0


class SFMSM(Fossil):
    """Fossil, with each of the latest items weighted by its fixed similarity to the candidate."""

    recipe: SFMSMRecipe = SFMSMRecipe()

    cosines: Tensor

    def build(self) -> None:
        super().build()
        # `empty` takes no memory until it is written, and `use_examples` or a checkpoint replaces it first.
        self.register_buffer("cosines", torch.empty(self.action_count, self.action_count))

    def use_examples(self, examples: Batch) -> None:
        if self.records:
            self.cosines = self.records.cosines
            return
        windows = torch.cat((examples["items"] - 1, examples["label"][:, None]), 1)
        row, place = (windows >= 0).nonzero().T
        self.cosines = Records(row, windows[row, place], (len(windows), self.action_count)).cosines.float()

    def mixed_similarity(self, item: Tensor, candidates: Tensor | None) -> Tensor:
        cosines = self.cosines[item] if candidates is None else self.cosines[item[:, None], candidates]
        return 1 - self.recipe.mix + self.recipe.mix * cosines.to(self.V.weight.dtype)
