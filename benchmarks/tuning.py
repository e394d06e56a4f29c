"""HR@1 of the starter and of the file from `edgerec train`, in a simulated flat of 240 days."""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.viewers import FLAT
from edgerec.evaluation.scoring import score
from edgerec.recommend.model_file import ModelFile
from edgerec.simulation.simulate import simulate
from edgerec.training.exporting import export_checkpoint
from edgerec.training.trainer import train
from tests.support.sized_homes import timeline_of


def main() -> None:
    timeline = timeline_of(simulate(7400, 240, FLAT))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "home.onnx")
        print(export_checkpoint(train("habit", [timeline]).checkpoint, path))
        models = {"starter": ModelFile.open(None), "tuned": ModelFile.open(path)}
    scores = score(timeline, models, timeline.test_start)
    for name in models:
        print(
            f"{name}: {np.mean(np.array(scores[name].ranks) == 1):.3f} of {len(scores[name].ranks)} targets"
        )


if __name__ == "__main__":
    main()
