"""The test that a habit must pass, on weeks that were not used to find it."""

import math

from edgerec.home.clock import DAY
from edgerec.report.backtest import Backtest, Period
from edgerec.report.change_index import WEEK, ChangeIndex
from edgerec.report.habit import Habit
from edgerec.report.time_search import is_punctual

MIN_SHARE = 0.8  # of an offer's runs that were wanted
MAX_UNWANTED = 1.0  # runs a week
MIN_DAYS = 14  # of history: a week to find a habit in, and a week to test it on
_MONTH = 4  # weeks: the longest test, and the time for which an offer should go on holding
_NEW_HABIT_WEEKS = 2  # in which a habit that began lately is found, and as many in which it is tested
_DAYS_TESTED = 3  # on which a habit must have held in its test
_STILL_KEPT = 2 * WEEK  # a habit that was not followed for so long is given up
# The best of many triggers passes a test partly by luck, so each doubling of their number counts as this
# many unwanted runs. These three were chosen on the tuning seeds of benchmarks/habits.py.
_LUCK = 2.5
_DOUBT = 0.3  # unwanted runs that are assumed of any habit
_LIKELY = 0.55  # the chance that it holds for another month


def splits(index: ChangeIndex) -> list[tuple[Period, Period | None]]:
    """The periods in which habits are found, each with the one for their test, the longest first."""
    start, end = index.start, index.end
    days = math.ceil((end - start) / DAY)
    if days < MIN_DAYS:
        return [(Period(start, end), None)]
    cut = end - min(_MONTH, math.ceil(days // 7 / 3)) * WEEK
    found: list[tuple[Period, Period | None]] = [(Period(start, cut), Period(cut, end))]
    if cut < (recent := end - _NEW_HABIT_WEEKS * WEEK):
        found.append((Period(recent - _NEW_HABIT_WEEKS * WEEK, recent), Period(recent, end)))
    return found


def is_steady(index: ChangeIndex, habit: Habit, found: Backtest, test: Backtest, rivals: int) -> bool:
    """`rivals` is the number of triggers that were found for its action."""
    wanted = test.times[test.wanted]
    return (
        test.share >= MIN_SHARE
        and test.unwanted_per_week <= MAX_UNWANTED
        and index.count_days(wanted) >= _DAYS_TESTED
        and wanted[-1] >= index.end - _STILL_KEPT
        and is_punctual(index, habit, test)
        and _chance_to_hold(found, test, rivals) >= _LIKELY
    )


def _chance_to_hold(found: Backtest, test: Backtest, rivals: int) -> float:
    """That next month's runs pass the test too, by a beta-binomial on all runs so far."""
    hits = found.hits + test.hits
    # A door's opening and its closing are one trigger rather than two, so the first two are free.
    misses = found.runs + test.runs - hits + _DOUBT + _LUCK * math.log2(max(rivals / 2, 1))
    runs = round(test.runs * _MONTH / test.period.weeks)
    allowed = int(min(MAX_UNWANTED * _MONTH, round((1 - MIN_SHARE) * runs, 6)))
    return sum(
        math.comb(runs, bad)
        * math.exp(_log_beta(hits + 1 + runs - bad, misses + bad) - _log_beta(hits + 1, misses))
        for bad in range(allowed + 1)
    )


def _log_beta(a: float, b: float) -> float:
    return math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
