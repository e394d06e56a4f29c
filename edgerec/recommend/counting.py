"""The formula of every counting baseline: in `evaluate`, in the daemon's statistics and in `benchmark`."""

from collections.abc import Iterable
from typing import Any


def backed_off_rates(counts: Iterable[tuple[Any, Any]], prior: Any = 0.0) -> Any:
    """Each action's hits over its chances, in the most specific of some contexts.

    `counts` holds hits and chances, as numpy arrays or torch tensors, from the most general context to the
    most specific. Each context starts from one chance at the rate of the one before, so it decides only where
    it has seen enough. With no context first and the last action second, this is `markov`.
    """
    rates = prior
    for hits, chances in counts:
        rates = (hits + rates) / (chances + 1)
    return rates
