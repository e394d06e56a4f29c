"""BPR (Rendle et al.; UAI 2009): r(u, i) = b_i + U_u · V_i. On a home, one user, it learns popularity."""

from torch import Tensor

from edgerec.models.base import Batch
from edgerec.models.factorised import Factorised, Lookup, dot


class BPR(Factorised):
    """Scores an item by its bias and its product with the user's vector."""

    inputs = ("user",)

    def build(self) -> None:
        self.users, self.items = self.table(self.user_count), self.table(self.action_count)
        self.bias = self.table(self.action_count, 1)

    def score(self, batch: Batch, lookup: Lookup) -> Tensor:
        taste = dot(lookup.rows(self.users, batch["user"]), lookup.of_candidates(self.items))
        return lookup.of_candidates(self.bias)[..., 0] + taste
