"""Training speed and accuracy beside RecBole's, on one thread.

    python -m benchmarks.training_speed RATINGS_FILE RECBOLE_PYTHON [MODEL...]

RECBOLE_PYTHON is the interpreter of a venv with `recbole==1.2.1` and `numpy<2`. Both sides get the same
records, sizes, batch, dropout, learning rate and epochs, and one piece of code scores both on validation.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch

from edgerec.models.factorised import Factorised
from edgerec.models.registry import new_model
from edgerec.papers.ratings_protocol import RatingsProtocol
from edgerec.training.learner import Learner
from edgerec.training.objectives import next_action

SHALLOW = {"batch": 1024, "width": 20, "learning_rate": 0.01, "epochs": 15}
DEEP = {"batch": 1024, "width": 50, "learning_rate": 0.003, "epochs": 4, "dropout": 0.2}
MODELS = {"fossil": SHALLOW, "fpmc": SHALLOW, "sasrec": DEEP, "bert4rec": DEEP, "caser": DEEP}


class Stored(torch.nn.Module):
    """RecBole's scores for each user, as a model."""

    def __init__(self, scores):
        super().__init__()
        self.scores = scores

    def forward(self, batch):
        return self.scores[batch["user"]]


def ours(protocol, name, **settings):
    torch.manual_seed(0)
    recipe = protocol.recipe(name, MODELS[name] | settings)
    model = new_model(name, protocol.actions, recipe.settings(), protocol.users)
    if isinstance(model, Factorised):
        model.records = protocol.split.validation.had
    learner = Learner(model, next_action, protocol.split.training, recipe)
    wall, cpu = time.perf_counter(), time.process_time()
    for _ in range(recipe.epochs):
        list(learner.epoch())
    examples = recipe.epochs * len(protocol.split.training["label"])
    timing = {"examples": examples, "wall": time.perf_counter() - wall, "cpu": time.process_time() - cpu}
    with learner.averaged():
        return timing, protocol.score(model.eval(), "validation", 0).means["ndcg@20"]


def theirs(protocol, name, python):
    training = protocol.split.training
    with tempfile.TemporaryDirectory() as folder:
        np.savez(Path(folder, "records.npz"), users=training["user"], items=training["label"])
        arguments = (name, json.dumps(MODELS[name]), *map(str, protocol.split.shape))
        peer = Path(__file__).resolve().with_name("recbole_peer.py")
        done = subprocess.run([python, peer, *arguments], cwd=folder, capture_output=True, text=True)
        if done.returncode:
            sys.exit(done.stderr)
        timing = json.loads(Path(folder, "timing.json").read_text())
        scores = torch.from_numpy(np.load(Path(folder, "scores.npy")))
    return timing, protocol.score(Stored(scores), "validation", 0).means["ndcg@20"]


def main(ratings, python, *names):
    torch.set_num_threads(1)
    protocol = RatingsProtocol(Path(ratings))
    print("model     side      examples/CPU s  examples/wall s  times RecBole's  validation NDCG@20")
    for name in names or MODELS:
        sides = {"RecBole": theirs(protocol, name, Path(python).absolute()), "edgerec": ours(protocol, name)}
        if protocol.recipe(name, {}).bfloat16:
            sides["float32"] = ours(protocol, name, bfloat16=False)
        base = sides["RecBole"][0]["examples"] / sides["RecBole"][0]["cpu"]
        for side, (timing, ndcg) in sides.items():
            cpu, wall = (timing["examples"] / timing[clock] for clock in ("cpu", "wall"))
            print(f"{name:10}{side:8}{cpu:16,.0f}{wall:17,.0f}{cpu / base:17.1f}{ndcg:20.4f}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
