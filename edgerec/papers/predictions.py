"""Writes every target's rank as CSV, for a researcher's own statistics."""

import csv
import io
from collections.abc import Mapping, Sequence
from pathlib import Path

from edgerec.files import replacing
from edgerec.papers.protocol import Ranks, Scored


def write_predictions(path: Path, runs: Mapping[str, Sequence[Scored]], seeds: Sequence[int]) -> None:
    """`runs` has, for each model, one run for each seed."""
    with replacing(path) as stream:
        text = io.TextIOWrapper(stream, "utf-8", newline="")
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(("model", "seed", *Ranks._fields))
        for model, scored in runs.items():
            for seed, run in zip(seeds, scored, strict=True):
                rows = zip(*(column.tolist() for column in run.ranks), strict=True)
                writer.writerows((model, seed, *row) for row in rows)
        text.detach()  # flushes, and leaves the stream open for `replacing`
