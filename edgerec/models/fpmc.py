"""FPMC (Rendle, Freudenthaler, Schmidt-Thieme; WWW 2010): FMC plus a user-item factorisation."""

from torch import Tensor

from edgerec.models.base import Batch
from edgerec.models.factorised import Lookup, dot
from edgerec.models.fmc import FMC


class FPMC(FMC):
    """Scores an item by the last one and by the user's taste."""

    inputs = ("user", "items")

    def build(self) -> None:
        super().build()
        self.users, self.items = self.table(self.user_count), self.table(self.action_count)

    def score(self, batch: Batch, lookup: Lookup) -> Tensor:
        taste = dot(lookup.rows(self.users, batch["user"]), lookup.of_candidates(self.items))
        return taste + super().score(batch, lookup)
