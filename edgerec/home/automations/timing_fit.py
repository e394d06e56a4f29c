"""Weighs whether some delays are too alike to be a person's."""

import math
from bisect import bisect_left, bisect_right
from dataclasses import dataclass

PROMPT = 5.5  # seconds within which a delay is weighed against a person's reaction
_UNEVEN = 2.5  # seconds within which a hub answers a trigger, however unevenly

AROUND_CLOCK = 600.0  # seconds either side of a time of day in which a person's habit would show
_PUNCTUAL = 150.0  # seconds either way: a person who gets up with an alarm clock
_QUICKEST = 1.0  # seconds: the median of the quickest person's reactions
_SPREADS = (0.6 * 2**0.5, 0.9 * 2**0.5)  # of the logarithm of a person's reaction times, as erf takes them


@dataclass(slots=True)
class Fit:
    evidence: float  # the logarithm of the odds of a machine against a person
    centre: float
    low: float  # the delays that count as the machine's
    high: float


@dataclass(slots=True)
class Timing:
    grain: float  # the step of the log's times, or 0
    daily: bool  # the delays count from midnight
    own: bool  # they count from the same device's last change, which a bouncing relay also follows promptly
    stated: bool  # the hub says that it is an automation, so that only its timing is in question

    def reach(self, centre: float) -> tuple[float, float]:
        """Where a person with a habit at `centre` would also act."""
        if self.daily:
            return centre - AROUND_CLOCK, centre + AROUND_CLOCK
        if centre <= PROMPT:
            return 0.0, 3 * centre + 4 + 3 * self.grain
        around = max(min(_around(centre), AROUND_CLOCK), 3 * self.grain)
        return centre - around, centre + around

    def fit(self, delays: list[float], centre: float) -> Fit | None:
        """The best window around `centre`. `delays` are sorted, and within reach."""
        prompt = centre <= PROMPT and not self.daily
        # However long the delay, a person who goes by the clock keeps it as well as a time of day.
        habit = 2 * _PUNCTUAL if self.daily else min(2 * _PUNCTUAL, 1.2 * _around(centre) + 0.3 * self.grain)
        best, most = None, 2.0 if self.grain else min(10.0, 1.5 + 0.25 * len(delays))
        for low, high in self._windows(delays, centre, prompt):
            start, stop = bisect_left(delays, low), bisect_right(delays, high)
            hits = stop - start
            if hits < 2:
                continue
            chance = _reaction_share(low, high, centre) if prompt else (high - low) / habit
            # One hit only placed the window, unless it lies at a whole minute, as a machine's would.
            free = not (prompt or (high - low < 6 and high % 60 < high - low))
            evidence = _evidence(hits - free, len(delays) - hits, chance / 4 if self.stated else chance)
            if evidence > most:
                middle = (delays[(start + stop - 1) // 2] + delays[(start + stop) // 2]) / 2
                margin = min(0.3 * (high - low), 2 + 0.02 * centre)
                best, most = Fit(evidence, middle, low - margin, high + margin), evidence
        return best

    def _windows(self, delays: list[float], centre: float, prompt: bool) -> list[tuple[float, float]]:
        if self.daily:
            widths = [2.0, 8.0, 32.0]
        elif prompt:
            widths = [0.02 + 0.03 * centre, 0.02 + 0.12 * centre]
        else:
            widths = [0.1, 0.5, 0.5 + 0.01 * centre, min(1.5, 0.1 * centre) + 0.025 * centre]
            widths = [min(width, limit) for width, limit in zip(widths, (2.0, 2.0, 8.0, 32.0), strict=True)]
        windows = [(centre - width, centre + width) for width in widths]
        if prompt and not self.own and (centre <= _UNEVEN or self.stated):
            windows += [(centre / ratio - 0.05, centre * ratio + 0.08) for ratio in (1.25, 1.5, 1.8)]
            # However slow a hub is at times, it has a limit. People have none.
            usual = bisect_right(delays, 2.5 * centre + 0.1)
            if usual > 4:
                windows.append((delays[0] * (1 - 1 / usual), delays[usual - 1] * (1 + 1 / usual) + 0.05))
        grain = self.grain
        if not grain:
            return windows
        # In a log of whole seconds, a fixed delay shows as one of two neighbouring values.
        step = round(centre / grain)
        steps = {(round(low / grain), round(high / grain)) for low, high in windows}
        steps |= {(step - 1, step), (step, step + 1)}
        return [((first - 0.5) * grain, (last + 0.5) * grain) for first, last in sorted(steps)]


def _around(delay: float) -> float:
    return max(0.2 * delay, min(0.6 * delay, 10))


def _reaction_share(low: float, high: float, centre: float) -> float:
    """The most of a person's reactions that would fall in the window."""
    median = max(centre, _QUICKEST)
    below, above = math.log(max(low, 1e-3) / median), math.log(high / median)
    narrow, wide = _SPREADS
    erf = math.erf
    share = max(erf(above / narrow) - erf(below / narrow), erf(above / wide) - erf(below / wide)) / 2
    return max(share, min(0.25 * (high - max(low, 0)), 0.25))


def _evidence(hits: int, misses: int, chance: float) -> float:
    """A likelihood ratio; nothing unless the machine would account for most of the window's hits."""
    if chance >= 0.95 or hits * (1 - chance) < 3 * misses * chance:
        return 0.0
    share = hits / (hits + misses)
    against = misses * math.log((1 - share) / (1 - chance)) if misses else 0.0
    return hits * math.log(share / chance) + against
