"""What every source's events pass before they are stored or learnt from."""

from collections import Counter
from collections.abc import Iterable, Iterator

from firmware_bridge.codes import CODE_REASON, CodeFilter
from firmware_bridge.event import Event
from firmware_bridge.reading_budget import BUDGET_REASON, ReadingBudget


def screened(
    events: Iterable[Event], skipped: Counter[str], settings: Iterable[Event] = ()
) -> Iterator[Event]:
    """A whole history's events, less codes and surplus readings, which are counted in `skipped`.

    `settings` are the device records and owners' choices that are known from before it.
    """
    codes, budget = CodeFilter(settings), ReadingBudget()
    for event in events:
        if event.state[:1].isalpha() and event.feedback is None:
            yield event  # most states are words, which are neither codes nor readings
        elif codes.is_code(event):
            skipped[CODE_REASON] += 1
        elif (kept := budget.admit(event)) is None:
            skipped[BUDGET_REASON] += 1
        else:
            yield kept
