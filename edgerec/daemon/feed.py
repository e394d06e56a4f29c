"""When lists are due: after each event that changes Home, and on each whole minute."""

from collections.abc import Iterable, Iterator

from edgerec.home.clock import DAY, whole_minute
from edgerec.home.home import Home
from firmware_bridge.event import Event

LONGEST_GAP = 7 * DAY  # of a longer silence in the events' own time, only the end gets lists


def minutes_before(home: Home, event: Event) -> Iterator[float]:
    if home.causes.devices.by_key:
        minute = whole_minute(max(home.causes.time, event.time - LONGEST_GAP))
        while (minute := minute + 60) <= event.time:
            yield minute


def due_times(home: Home, events: Iterable[Event]) -> Iterator[float]:
    """Take events in on their own clock, pausing at each time at which a list is due."""
    for event in events:
        yield from minutes_before(home, event)
        if home.step(event) or event.feedback:
            yield home.causes.time
