"""Weighs whether some delays are too alike to be a person's.

A delay is the time from a trigger, or from midnight, to an action. A machine puts nearly all its delays
into a narrow window. The evidence for a machine is how much likelier the delays are from one than from
the most punctual person. "Tuned" marks values chosen on the tuning seeds of benchmarks/automations.py.
"""

import math
from bisect import bisect_left, bisect_right
from dataclasses import dataclass

PROMPT = 5.5  # seconds: a delay up to this is compared with a person's reaction time. Tuned
CLOCK_REACH = 600.0  # seconds either side of a time of day in which a person's habit would show. By hand

# The most punctual person. The first is a promise to users; the others are tuned.
_PUNCTUAL_SPAN = 300.0  # seconds over which their times of day, and their long delays, are spread
_HABIT_SHARE = 0.2  # shorter delays vary by this share either way,
_SHORT_HABIT_SHARE, _SHORT_HABIT_SECONDS = 0.6, 10.0  # or by this share, up to so many seconds
_HABIT_SPAN, _ROUNDING_SPAN = 1.2, 0.3  # their span, as multiples of that variation and of the log's step
_QUICKEST_REACTION = 1.0  # seconds: their median reaction is no quicker
_REACTION_SPREADS = (0.6 * 2**0.5, 0.9 * 2**0.5)  # log-normal deviations of 0.6 and 0.9, scaled for erf
_MIN_REACTION_SHARE = 0.25  # any one second may hold this share of their reactions
_REACH_FACTOR, _REACH_SECONDS = 3, 4.0  # reactions count up to factor * delay + seconds

# Half-widths of the windows that are tried for a machine, all tuned.
_CLOCK_WIDTHS = (2.0, 8.0, 32.0)  # seconds around a time of day
_PROMPT_WIDTHS = ((0.02, 0.03), (0.02, 0.12))  # seconds, plus a share of the delay
# A hub's answer to a trigger varies with its load, so that wider windows are tried for short delays.
_HUB_SECONDS = 2.5
_HUB_RATIOS = (1.25, 1.5, 1.8)  # from delay / ratio to delay * ratio,
_HUB_EARLY, _HUB_LATE = 0.05, 0.08  # and so many seconds more
_OUTLIER_FACTOR, _OUTLIER_SECONDS = 2.5, 0.1  # a delay beyond factor * centre + seconds is not the hub's
_MIN_RANGE_SAMPLES = 5
# The chosen window is widened by a share of its width, but at most by seconds plus a share of the delay.
_MARGIN_OF_WIDTH, _MARGIN_SECONDS, _MARGIN_OF_DELAY = 0.3, 2.0, 0.02

# A machine's evidence grows with each sample and a coincidence's does not, so more samples need more. Tuned.
_BASE_EVIDENCE, _EVIDENCE_A_SAMPLE, _AMPLE_EVIDENCE = 1.5, 0.25, 10.0
_COARSE_LOG_EVIDENCE = 2.0  # in a log of whole seconds or minutes, a machine's evidence grows slowly too
_STATED_ODDS = 4  # how much each sample favours a machine if the source says that it is one
_WHOLE_MINUTE_WIDTH = 6.0  # seconds: a narrower window that holds a whole minute is unlikely to by chance
_MAX_CHANCE = 0.95  # a window that would hold this share of a person's delays shows nothing
_MIN_EXCESS = 3  # the window must hold this many times the delays that a person would put there


@dataclass(slots=True)
class Fit:
    """The window of delays that best fits a machine, and how well it does."""

    evidence: float  # the logarithm of the odds of a machine against a person
    centre: float
    low: float  # delays from `low` to `high` count as the machine's
    high: float


@dataclass(slots=True)
class Timing:
    """How a rule's delays were measured, which decides what they are compared with."""

    step: float  # the seconds to which the log rounds its times, or 0 if it keeps fractions
    daily: bool  # the delays count from midnight
    own: bool  # they count from the same device's last change, which a bouncing relay also follows promptly
    stated: bool  # the source says that it is an automation, so that only its timing is in question

    def reach(self, centre: float) -> tuple[float, float]:
        """The range of delays in which a person with a habit at `centre` would also act."""
        if self.daily:
            return centre - CLOCK_REACH, centre + CLOCK_REACH
        rounding = _REACH_FACTOR * self.step
        if centre <= PROMPT:
            return 0.0, _REACH_FACTOR * centre + _REACH_SECONDS + rounding
        around = max(min(_habit_variation(centre), CLOCK_REACH), rounding)
        return centre - around, centre + around

    def fit(self, delays: list[float], centre: float) -> Fit | None:
        """The best window around `centre`, or None if a person could well have made these delays.

        `delays` are sorted, and within reach.
        """
        prompt = centre <= PROMPT and not self.daily
        habit_span = _PUNCTUAL_SPAN
        if not self.daily:
            # However long the delay, a person who goes by the clock keeps it as well as a time of day.
            habit_span = min(habit_span, _HABIT_SPAN * _habit_variation(centre) + _ROUNDING_SPAN * self.step)
        best = None
        to_beat = min(_AMPLE_EVIDENCE, _BASE_EVIDENCE + _EVIDENCE_A_SAMPLE * len(delays))
        if self.step:
            to_beat = _COARSE_LOG_EVIDENCE
        for low, high in self._windows(delays, centre, prompt):
            start, stop = bisect_left(delays, low), bisect_right(delays, high)
            hits, width = stop - start, high - low
            if hits < 2:
                continue
            chance = _reaction_share(low, high, centre) if prompt else width / habit_span
            if self.stated:
                chance /= _STATED_ODDS
            # One hit only served to place the window, unless its place is telling: a machine's is prompt
            # or at a whole minute.
            telling = prompt or (width < _WHOLE_MINUTE_WIDTH and high % 60 < width)
            evidence = _evidence(hits if telling else hits - 1, len(delays) - hits, chance)
            if evidence > to_beat:
                median = (delays[(start + stop - 1) // 2] + delays[(start + stop) // 2]) / 2
                margin = min(_MARGIN_OF_WIDTH * width, _MARGIN_SECONDS + _MARGIN_OF_DELAY * centre)
                best, to_beat = Fit(evidence, median, low - margin, high + margin), evidence
        return best

    def _windows(self, delays: list[float], centre: float, prompt: bool) -> list[tuple[float, float]]:
        widths: tuple[float, ...] | list[float]
        if self.daily:
            widths = _CLOCK_WIDTHS
        elif prompt:
            widths = [seconds + share * centre for seconds, share in _PROMPT_WIDTHS]
        else:
            widths = _timer_widths(centre)
        windows = [(centre - width, centre + width) for width in widths]
        if prompt and not self.own and (centre <= _HUB_SECONDS or self.stated):
            windows += [(centre / ratio - _HUB_EARLY, centre * ratio + _HUB_LATE) for ratio in _HUB_RATIOS]
            # However slow a hub is at times, it has a limit, and people have none. So try the range seen.
            usual = bisect_right(delays, _OUTLIER_FACTOR * centre + _OUTLIER_SECONDS)
            if usual >= _MIN_RANGE_SAMPLES:
                windows.append(
                    (delays[0] * (1 - 1 / usual), delays[usual - 1] * (1 + 1 / usual) + _HUB_EARLY)
                )
        step = self.step
        if not step:
            return windows
        # In a rounded log, a fixed delay shows as one of two neighbouring values.
        nearest = round(centre / step)
        ends = {(round(low / step), round(high / step)) for low, high in windows}
        ends |= {(nearest - 1, nearest), (nearest, nearest + 1)}
        return [((first - 0.5) * step, (last + 0.5) * step) for first, last in sorted(ends)]


def _timer_widths(delay: float) -> tuple[float, ...]:
    """Half-widths for a timer, tuned. They grow with the delay, but never beyond a time of day's."""
    exact, to_the_second = 0.1, 0.5
    within_1_percent = to_the_second + 0.01 * delay
    within_3_percent = min(1.5, 0.1 * delay) + 0.025 * delay
    _, medium, widest = _CLOCK_WIDTHS
    return exact, to_the_second, min(within_1_percent, medium), min(within_3_percent, widest)


def _habit_variation(delay: float) -> float:
    """The seconds either way by which the most punctual person varies a delay that they don't time."""
    return max(_HABIT_SHARE * delay, min(_SHORT_HABIT_SHARE * delay, _SHORT_HABIT_SECONDS))


def _reaction_share(low: float, high: float, centre: float) -> float:
    """The largest share of a person's reaction times that would fall between `low` and `high`."""
    median = max(centre, _QUICKEST_REACTION)
    below, above = math.log(max(low, 1e-3) / median), math.log(high / median)
    narrow, wide = _REACTION_SPREADS
    erf = math.erf
    share = max(erf(above / narrow) - erf(below / narrow), erf(above / wide) - erf(below / wide)) / 2
    return max(share, _MIN_REACTION_SHARE * min(high - max(low, 0), 1.0))


def _evidence(hits: int, misses: int, chance: float) -> float:
    """The log-likelihood ratio of `hits` in a window, against a person who would hit it with `chance`."""
    if chance >= _MAX_CHANCE or hits * (1 - chance) < _MIN_EXCESS * misses * chance:
        return 0.0
    share = hits / (hits + misses)
    against = misses * math.log((1 - share) / (1 - chance)) if misses else 0.0
    return hits * math.log(share / chance) + against
