"""What every source's events pass before they are stored or learnt from."""

from collections import Counter
from collections.abc import Iterable, Iterator

from firmware_bridge.codes import CODE_REASON, CodeFilter
from firmware_bridge.event import Event
from firmware_bridge.reading_budget import BUDGET_REASON, ReadingBudget


def screened(
    events: Iterable[Event], skipped: Counter[str], settings: Iterable[Event] = ()
) -> Iterator[Event]:
    """A whole history's events, less codes and surplus readings, which `skipped` counts after the last.

    `settings` are the device records and owners' choices that are known from before it.
    """
    codes, budget = CodeFilter(settings), ReadingBudget()
    yield from budget.within_budget(codes.without_codes(events))
    skipped += Counter({CODE_REASON: codes.dropped, BUDGET_REASON: budget.dropped})
