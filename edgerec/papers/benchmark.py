"""Runs models under a protocol, over seeds, into one JSON document."""

import logging
import time
from collections.abc import Callable, Sequence
from statistics import fmean, stdev
from typing import Any

from torch import nn

from edgerec.papers.comparison import LEVEL, paired_difference
from edgerec.papers.protocol import Part, Protocol, Scored, Settings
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
) -> tuple[Document, dict[str, list[Scored]]]:
    """The document, and each model's scores for each seed.

    Where the grid leaves a choice, validation makes it. `inspect` gets each model of the first seed.
    """
    choices = {name: combinations(protocol, name, grid) for name in names}  # fails before any work
    published = FIGURES.get(protocol.source or "", {}) if part == "test" else {}
    headline = protocol.headline
    results: list[Document] = []
    scores: dict[str, list[Scored]] = {name: [] for name in names}
    for name in names:
        trials = search(protocol, name, choices[name], seeds[0]) if len(choices[name]) > 1 else None
        settings: Settings = trials[0]["settings"] if trials else choices[name][0]
        runs = []
        for seed in seeds:
            start = time.process_time()
            model = protocol.train(name, settings, seed)
            scores[name].append(scored := protocol.score(model, part, seed))
            seconds = round(time.process_time() - start, 1)
            runs.append({"seed": seed, "targets": len(scored.groups), **scored.means, "cpu_seconds": seconds})
            log.info("%s, seed %d: %s %s %.4f", name, seed, part, headline, scored.means[headline])
            if seed == seeds[0]:
                inspect(name, model)
        metrics = {key: [run[key] for run in runs] for key in scored.metrics}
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

    best = max(names, key=lambda name: fmean(run.means[headline] for run in scores[name]))
    for name, result in zip(names, results, strict=True):
        mean, interval = paired_difference(scores[name], scores[best], headline)
        result["from_best"] = {
            "difference": round(mean, 4),
            "interval": interval and [round(end, 4) for end in interval],
        }
    targets = [len(run.groups) for run in scores[best]]  # a split by session is drawn anew with each seed
    document = {
        "targets": round(fmean(targets)),
        "targets_by_seed": targets,
        "part": part,
        "seeds": len(seeds),
        "source": protocol.source,
        **protocol.about,
        "comparison": {"best": best, "metric": headline, "level": LEVEL},
        "results": results,
    }
    return document, scores
