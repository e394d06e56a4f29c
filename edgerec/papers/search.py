"""Chooses settings on validation data."""

import logging
import math
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

from edgerec.errors import ModelError
from edgerec.papers.protocol import Protocol, Settings

Grid = Mapping[str, Sequence[object]]

# S-FMSM's L, λ and L2. Stopping at the best validation epoch takes the place of its three epoch counts.
PAPER_GRID: Grid = {"order": (1, 2, 3), "mix": (0.0, 0.2, 0.4, 0.6, 0.8, 1.0), "alpha": (0.1, 0.01, 0.001)}
MAX_TRIALS = 1000

log = logging.getLogger(__name__)


def combinations(protocol: Protocol, name: str, grid: Grid) -> list[Settings]:
    """Every combination of the settings that this model has, checked and typed."""
    recipe = protocol.recipe(name, {})
    if recipe is None:
        return [{}]
    grid = {key: values for key, values in grid.items() if key in recipe.settings()}
    if (count := math.prod(map(len, grid.values()))) > MAX_TRIALS:
        raise ModelError(f"the search has {count:,} combinations, over the limit of {MAX_TRIALS:,}")
    recipes = (recipe.changed(dict(zip(grid, values, strict=True))) for values in product(*grid.values()))
    return [{key: getattr(changed, key) for key in grid} for changed in recipes]


def search(protocol: Protocol, name: str, choices: Sequence[Settings], seed: int) -> list[dict[str, Any]]:
    """One trial for each choice, the best first."""
    trials: list[dict[str, Any]] = []
    for settings in choices:
        value = protocol.score(protocol.train(name, settings, seed), "validation", seed).means[
            protocol.headline
        ]
        trials.append({"settings": settings, protocol.headline: round(value, 4)})
        log.info("%s with %s: validation %s %.4f", name, settings, protocol.headline, value)
    return sorted(trials, key=lambda trial: -trial[protocol.headline])
