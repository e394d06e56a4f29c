"""Weighs whether some delays are too alike to be a person's."""

import math
from bisect import bisect_left, bisect_right
from dataclasses import dataclass

PROMPT = 6.0  # seconds within which a hub answers a trigger, however unevenly
AROUND_CLOCK = 600.0  # seconds either side of a time of day in which a person's habit would show

_SPREADS = (0.6, 0.9)  # of the logarithm of a person's reaction times
_QUICKEST = 1.0  # seconds: the median of the quickest person's reactions
_PUNCTUAL = 150.0  # seconds either way: a person who gets up with an alarm clock


@dataclass(slots=True)
class Fit:
    evidence: float  # the logarithm of the odds of a machine against a person
    centre: float
    low: float  # the delays that count as the machine's
    high: float


def reach(centre: float, grain: float, *, daily: bool) -> tuple[float, float]:
    """Where a person with a habit at `centre` would also act."""
    if daily:
        return centre - AROUND_CLOCK, centre + AROUND_CLOCK
    if centre <= PROMPT:
        return 0.0, 3 * centre + 4 + 3 * grain
    around = max(0.2 * centre, min(0.5 * centre, 10), 4 * grain)
    return centre - around, centre + around


def fit(delays: list[float], centre: float, grain: float, *, daily: bool, stated: bool) -> Fit | None:
    """The best window around `centre`. `delays` are sorted and within reach; `grain` is the log's time step.

    With `stated`, the hub has said that these are an automation's, and only their timing is in question.
    """
    prompt = centre <= PROMPT and not daily
    if daily:
        widths = [2.0, 8.0, 32.0]
    elif prompt:
        widths = [0.02 + 0.03 * centre, 0.05 + 0.25 * centre, 0.15 + 0.6 * centre]
    else:
        widths = [0.1, 0.5, 0.5 + 0.01 * centre, min(1.5, 0.1 * centre) + 0.025 * centre]
    best = None
    for width in widths:
        # In a log of whole seconds, a fixed delay shows as one of two neighbouring values.
        for low, high in _windows(centre, width, grain):
            start, stop = bisect_left(delays, low), bisect_right(delays, high)
            hits = stop - start
            if hits < 2:
                continue
            if prompt:
                chance = _reaction_share(low, high, centre)
            else:
                near, far = reach(centre, grain, daily=daily)
                chance = (high - low) / (2 * _PUNCTUAL if daily else 0.6 * (far - near))
            # One hit only placed the window, unless it lies where a machine's would.
            free = 0 if prompt or _is_round(centre, width, grain) else 1
            evidence = _evidence(hits - free, len(delays) - hits, chance / 4 if stated else chance)
            if evidence > (best.evidence if best else 0):
                middle = (delays[(start + stop - 1) // 2] + delays[(start + stop) // 2]) / 2
                margin = min(0.6 * width + grain, 2 + 0.02 * centre)
                best = Fit(evidence, middle, low - margin, high + margin)
    return best


def _windows(centre: float, width: float, grain: float) -> list[tuple[float, float]]:
    if not grain:
        return [(centre - width, centre + width)]
    low, high = round((centre - width) / grain) - 0.5, round((centre + width) / grain) + 0.5
    steps = [(low, high)] if high - low > 1 else [(low, high), (low - 1, high), (low, high + 1)]
    return [(first * grain, last * grain) for first, last in steps]


def _is_round(centre: float, width: float, grain: float) -> bool:
    return grain <= 1 and width <= 2 and (centre + 0.1) % 60 <= width + 0.1


def _reaction_share(low: float, high: float, centre: float) -> float:
    median = max(centre, _QUICKEST)
    below, above = math.log(max(low, 1e-3) / median), math.log(max(high, 1e-3) / median)
    shares = (math.erf(above / (s * 2**0.5)) - math.erf(below / (s * 2**0.5)) for s in _SPREADS)
    return max(max(shares) / 2, min(0.25 * (high - max(low, 0)), 0.25), 0.01)


def _evidence(hits: int, misses: int, chance: float) -> float:
    """A likelihood ratio; nothing unless the machine would account for most of the window's hits."""
    if chance >= 0.95 or hits * (1 - chance) < 3 * misses * chance:
        return 0.0
    share = hits / (hits + misses)
    against = misses * math.log((1 - share) / (1 - chance)) if misses else 0.0
    return hits * math.log(share / chance) + against
