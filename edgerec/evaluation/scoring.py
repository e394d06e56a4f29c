"""Replays a history once, and records what each model and baseline would have shown."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgerec.evaluation.baselines import BASELINES
from edgerec.evaluation.timeline import Target, Timeline
from edgerec.home.action import Action
from edgerec.home.habits.viewer_scopes import area_key
from edgerec.home.viewer import HOUSEHOLD, Viewer
from edgerec.recommend.model_file import Scorer

TOP_K = 5
MISS = TOP_K + 1  # the rank of a target that was not listed
_CURVE = 4000  # targets: enough for each day's point to be steady


class Appearances(NamedTuple):
    """How strong each entry of each minute's list was, and whether it came true."""

    strength: NDArray[np.float64]  # probability times soon
    followed: NDArray[np.bool_]  # by that action, within ten minutes


@dataclass
class Scores:
    """For each scored target: its rank, the list's top probability, and the strength of its own entry."""

    ranks: list[int] = field(default_factory=list)
    top_probabilities: list[float] = field(default_factory=list)
    strengths: list[float] = field(default_factory=list)
    entries: list[tuple[float, bool]] = field(default_factory=list)  # see `Appearances`
    # For each person and room: the ranks of its targets on its own list, each with that on the household's.
    viewer_ranks: dict[Viewer, list[tuple[int, int]]] = field(default_factory=dict)

    def add(
        self, target: Action, actions: list[Action], probabilities: list[float], soon: float = 0.0
    ) -> None:
        rank = _rank_of(target, actions)
        self.ranks.append(rank)
        self.top_probabilities.append(probabilities[0] if probabilities else 0.0)
        self.strengths.append(0.0 if rank == MISS else probabilities[rank - 1] * soon)

    @property
    def appearances(self) -> Appearances:
        strength, followed = np.array(self.entries).reshape(-1, 2).T
        return Appearances(strength, followed > 0)


def _rank_of(target: Action, actions: list[Action]) -> int:
    return actions.index(target) + 1 if target in actions else MISS


def _viewers_of(target: Target) -> list[Viewer]:
    """The person who took the action and its device's room, as far as they are known."""
    viewers = (Viewer(person=target.user or None), Viewer(area=area_key(target.area) or None))
    return [viewer for viewer in viewers if viewer != HOUSEHOLD]


def curve_targets(start: int, stop: int) -> list[int]:
    """The targets that stand for these in a learning curve: all of the first, then a sample."""
    dense = min(start + _CURVE, stop)
    return [*range(start, dense), *range(dense, stop, max(math.ceil((stop - dense) / _CURVE), 1))]


def score(
    timeline: Timeline,
    models: Mapping[str, Scorer],
    first: int,
    minutes: Sequence[float] = (),
    earlier: Collection[int] = (),
    *,
    by_viewer: bool = False,
) -> dict[str, Scores]:
    """Score the `earlier` targets and those from index `first` on, and the models' lists at `minutes`.

    With `by_viewer`, the targets from `first` on are also scored on their person's and their room's list.
    """
    earlier = set(earlier)
    engine = timeline.engine(TOP_K)
    home, engines = engine.home, {name: engine.with_model(model) for name, model in models.items()}
    baselines = {name: make() for name, make in BASELINES.items()}
    scores = {name: Scores() for name in (*engines, *baselines)}
    targets = timeline.targets
    moments = [*(target.listed for target in targets), *minutes]
    for index in engine.walk(timeline.history.events, moments):
        now = moments[index]
        if index >= len(targets):
            for name, scored in engines.items():
                if "activity" in models[name].info.inputs and not home.presence.at_rest(now):
                    actions, probabilities, soon = scored.rank(now)
                    for action, probability in zip(actions, probabilities, strict=True):
                        scores[name].entries.append((probability * soon, timeline.followed(now, action)))
            continue
        action = targets[index].action
        if index >= first or index in earlier:
            for name, scored in engines.items():
                scores[name].add(action, *scored.rank(now))
                for viewer in _viewers_of(targets[index]) if by_viewer and index >= first else ():
                    ranks = (_rank_of(action, scored.rank(now, viewer).actions), scores[name].ranks[-1])
                    scores[name].viewer_ranks.setdefault(viewer, []).append(ranks)
            for name, baseline in baselines.items():
                scores[name].add(action, *baseline.rank(home, now, TOP_K))
        for baseline in baselines.values():
            baseline.expect(home, now, action)
    return scores
