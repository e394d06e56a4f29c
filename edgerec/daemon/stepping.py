"""Keeps one event that the engine fails on from stopping the daemon, at every start again."""

import logging
import traceback

from edgerec.home.change import Change
from edgerec.home.tracker import HomeTracker
from firmware_bridge.event import Event

log = logging.getLogger(__name__)

_REASON = "a fault in edgerec"
_LOGGED = 3  # such faults for each home


def step_or_skip(home: HomeTracker, event: Event) -> Change | None:
    """As `home.step`. A failure is counted, and logged without its text, which may quote the event."""
    try:
        return home.step(event)
    except Exception as error:
        home.ignored[_REASON] += 1
        if home.ignored[_REASON] <= _LOGGED:
            place = traceback.extract_tb(error.__traceback__)[-1]
            log.error(
                "skipped an event: %s in %s, line %s. Please report this",
                type(error).__name__,
                place.name,
                place.lineno,
            )
        return None
