"""Does adding pointer's log probabilities to habit's help? Validation targets only.

Takes histories as arguments, and adds three long simulated homes.
"""

import sys
from pathlib import Path

import numpy as np

from edgerec.evaluation.timeline import Timeline
from edgerec.importers.history import load_history
from edgerec.models.eager import EagerModel
from edgerec.recommend.ranker import Ranker
from edgerec.simulation.simulate import FAMILY, simulate
from edgerec.training.trainer import train
from tests.support.sized_homes import timeline_of

WEIGHTS = (0, 0.1, 0.25, 0.5, 1)


def hit_rates(timeline: Timeline) -> np.ndarray:
    rankers = [Ranker(EagerModel(train(name, [timeline]).checkpoint.model)) for name in ("habit", "pointer")]
    targets = timeline.targets[timeline.validation_start : timeline.test_start]
    hits = np.zeros(len(WEIGHTS))
    engine = timeline.engine()
    home = engine.home
    for index in engine.walk(timeline.history.events, [target.listed for target in targets]):
        habit, pointer = (
            dict(zip(*r.rank(home, targets[index].listed, 2000)[:2], strict=True)) for r in rankers
        )
        for i, weight in enumerate(WEIGHTS):
            scores = {action: p * pointer.get(action, 1e-3) ** weight for action, p in habit.items()}
            hits[i] += max(scores, key=scores.get, default=None) == targets[index].action
    return hits / len(targets)


def main() -> None:
    timelines = {
        Path(p).stem: Timeline(load_history(Path(p), "Europe/Berlin"), all_changes=True) for p in sys.argv[1:]
    }
    for seed, style in ((7001, FAMILY), (7002, None), (7003, None)):
        timelines[f"simulated {seed}"] = timeline_of(simulate(seed, 180, style))
    print(f"{'pointer weight':34}", *(f"{weight:5}" for weight in WEIGHTS))
    for name, timeline in timelines.items():
        print(
            f"{name:18} {len(timeline.targets):7} targets",
            *(f"{rate:.3f}" for rate in hit_rates(timeline)),
            flush=True,
        )


if __name__ == "__main__":
    main()
