"""TransRec (He, Kang, McAuley; RecSys 2017): r(u, j) = β_j - ‖V_last + t + t_u - V_j‖², with ‖V‖ ≤ 1."""

from torch import Tensor

from edgerec.models.base import Batch
from edgerec.models.factorised import Factorised, Lookup, dot


class TransRec(Factorised):
    """Scores an item by how near it lies to the last item plus a learned translation."""

    inputs = ("items",)

    def build(self) -> None:
        self.items, self.bias = self.table(self.action_count), self.table(self.action_count, 1)
        self.translation = self.table(1)
        self.users = self.table(self.user_count) if self.user_count > 1 else None

    def score(self, batch: Batch, lookup: Lookup) -> Tensor:
        last = batch["items"][:, -1]
        # With no last item, or an unknown one, the translation starts at the origin.
        start = _in_ball(lookup.rows(self.items, (last - 1).clamp(min=0))) * (last > 0)[:, None]
        point = start + self.translation.weight
        if self.users:
            point = point + lookup.rows(self.users, batch["user"])
        candidates = _in_ball(lookup.of_candidates(self.items))
        distance = (
            point.square().sum(1, keepdim=True) - 2 * dot(point, candidates) + candidates.square().sum(-1)
        )
        return lookup.of_candidates(self.bias)[..., 0] - distance


def _in_ball(points: Tensor) -> Tensor:
    return points * points.square().sum(-1, keepdim=True).clamp(min=1).rsqrt()
