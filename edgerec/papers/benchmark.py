"""Runs models under a protocol, over seeds, into one JSON document."""

import logging
import time
from collections.abc import Callable, Sequence
from statistics import fmean, stdev
from typing import Any

from torch import nn

from edgerec.papers.protocol import Figures, Part, Protocol, Settings
from edgerec.papers.published import FIGURES
from edgerec.papers.search import Grid, combinations, search

Document = dict[str, Any]

log = logging.getLogger(__name__)


def benchmark(
    protocol: Protocol,
    names: Sequence[str],
    seeds: Sequence[int],
    grid: Grid,
    part: Part = "test",
    inspect: Callable[[str, nn.Module], None] = lambda name, model: None,
) -> Document:
    """Where the grid leaves a choice, validation makes it. `inspect` gets each model of the first seed."""
    choices = {name: combinations(protocol, name, grid) for name in names}  # fails before any work
    published = FIGURES.get(protocol.source or "", {}) if part == "test" else {}
    results = []
    for name in names:
        trials = search(protocol, name, choices[name], seeds[0]) if len(choices[name]) > 1 else None
        settings: Settings = trials[0]["settings"] if trials else choices[name][0]
        runs: list[Figures] = []
        for seed in seeds:
            start = time.process_time()
            model = protocol.train(name, settings, seed)
            figures = protocol.score(model, part, seed)
            runs.append({"seed": seed, **figures, "cpu_seconds": round(time.process_time() - start, 1)})
            log.info(
                "%s, seed %d: %s %s %.4f", name, seed, part, protocol.headline, figures[protocol.headline]
            )
            if seed == seeds[0]:
                inspect(name, model)
        metrics = {key: [run[key] for run in runs] for key in runs[0] if "@" in key}
        recipe = protocol.recipe(name, settings)
        results.append(
            {
                "model": name,
                **{key: round(fmean(values), 4) for key, values in metrics.items()},
                "std": {key: round(stdev(v), 4) if len(v) > 1 else None for key, v in metrics.items()},
                "published": published.get(name),
                "settings": recipe and recipe.settings(),
                "runs": [{key: round(value, 4) for key, value in run.items()} for run in runs],
                "search": trials,
            }
        )
    # The session split is drawn anew with each seed; each run has its own count.
    targets = results[0]["runs"][0]["targets"]  # type: ignore[index]
    about = {"part": part, "seeds": len(seeds), "source": protocol.source, **protocol.about}
    return {"targets": targets, **about, "results": results}
