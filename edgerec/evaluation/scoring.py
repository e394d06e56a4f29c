"""Replays a history once, and records what each model and baseline would have shown."""

import heapq
from array import array
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgerec.engine import Engine
from edgerec.evaluation.action_log import Target
from edgerec.evaluation.baselines import BASELINES, Baselines
from edgerec.evaluation.timeline import Timeline
from edgerec.home.action import Action
from edgerec.home.habits.viewer_scopes import area_key
from edgerec.home.viewer import HOUSEHOLD, Viewer
from edgerec.recommend.model_file import Scorer

TOP_K = 5
MISS = TOP_K + 1  # the rank of a target that was not listed


class Appearances(NamedTuple):
    """How strong each entry of each minute's list was, and whether it came true."""

    strength: NDArray[np.float64]  # probability times soon
    followed: NDArray[np.bool_]  # by that action, within ten minutes


@dataclass
class Scores:
    """For each scored target: its rank, the list's top probability, and the strength of its own entry."""

    ranks: list[int] = field(default_factory=list)
    top_probabilities: "array[float]" = field(default_factory=lambda: array("d"))
    strengths: "array[float]" = field(default_factory=lambda: array("d"))
    entries: "array[float]" = field(default_factory=lambda: array("d"))  # pairs, as in `Appearances`
    # For each person and room, in pairs: a target's rank on its own list, and that on the household's.
    viewer_ranks: dict[Viewer, bytearray] = field(default_factory=dict)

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


class Watch(NamedTuple):
    """Something else that looks at the home during the replay."""

    moments: Iterable[float]  # in order
    look: Callable[[Engine, float], None]


def score(
    timeline: Timeline,
    models: Mapping[str, Scorer],
    first: int,
    minutes: Sequence[float] = (),
    earlier: Collection[int] = (),
    *,
    by_viewer: bool = False,
    skimmed: tuple[float, float] = (0.0, 0.0),
    watch: Watch | None = None,
) -> dict[str, Scores]:
    """Score the `earlier` targets and those from index `first` on, and the models' lists at `minutes`.

    With `by_viewer`, the targets from `first` on are also scored on their person's and their room's list.
    Between the two times of `skimmed` only the baselines learn, so nothing may be scored there.
    """
    earlier = set(earlier)
    engine = timeline.engine(TOP_K)
    home, engines = engine.home, {name: engine.with_model(model) for name, model in models.items()}
    baselines, scores = Baselines(), {name: Scores() for name in (*engines, *BASELINES)}

    def look_at_minute(_: Engine, now: float) -> None:
        for name, scored in engines.items():
            if "activity" in models[name].info.inputs and not home.presence.at_rest(now):
                actions, probabilities, soon = scored.rank(now)
                for action, probability in zip(actions, probabilities, strict=True):
                    scores[name].entries.extend((probability * soon, timeline.followed(now, action)))

    stops: Iterable[tuple[float, Target | Callable[[Engine, float], None]]] = heapq.merge(
        ((target.listed, target) for target in timeline.targets),
        ((minute, look_at_minute) for minute in sorted(minutes)),
        ((moment, watch.look) for moment in watch.moments) if watch else (),
        key=itemgetter(0),
    )
    index = 0
    for now, stop in engine.stop_at(timeline.events_skimming(*skimmed), stops, skimmed):
        if not isinstance(stop, Target):
            stop(engine, now)
            continue
        action = stop.action
        if index >= first or index in earlier:
            for name, scored in engines.items():
                scores[name].add(action, *scored.rank(now))
                for viewer in _viewers_of(stop) if by_viewer and index >= first else ():
                    ranks = (_rank_of(action, scored.rank(now, viewer).actions), scores[name].ranks[-1])
                    scores[name].viewer_ranks.setdefault(viewer, bytearray()).extend(ranks)
            for name, listed in zip(BASELINES, baselines.rank(home, now, TOP_K), strict=True):
                scores[name].add(action, *listed)
        baselines.expect(home, now, action)
        index += 1
    return scores
