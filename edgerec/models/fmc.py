"""FMC (Rendle, Freudenthaler, Schmidt-Thieme; WWW 2010): a factorised matrix of first-order transitions."""

from typing import ClassVar

from torch import Tensor

from edgerec.models.base import Batch
from edgerec.models.factorised import Factorised, Lookup, dot


class FMC(Factorised):
    """Scores an item by how likely it is to follow the last one."""

    inputs: ClassVar[tuple[str, ...]] = ("items",)

    def build(self) -> None:
        self.last, self.following = self.table(self.action_count + 1), self.table(self.action_count)

    def score(self, batch: Batch, lookup: Lookup) -> Tensor:
        return dot(lookup.rows(self.last, batch["items"][:, -1]), lookup.of_candidates(self.following))
