"""Drops events that are older than the user wants kept."""

import logging
import time

from edgerec.home.clock import DAY
from edgerec.home.home import Home
from edgerec.journal.store import Journal

log = logging.getLogger(__name__)

_DOWNTIME = 366 * DAY  # a clock further than this past the journal is taken to be wrong


class Retention:
    """Applies `--keep-days`. With `days` None, it keeps everything."""

    def __init__(self, journal: Journal, days: int | None) -> None:
        self._journal, self._days = journal, days
        self._applied: float | None = None
        self._latest: float | None = None  # what the time can be at most, less the monotonic clock

    def apply(self, now: float, home: Home | None) -> None:
        """At the start, then once a day. It causes a rebuild, so it waits for the home to be at rest."""
        if self._days is None or home is None:  # only a home can tell what must outlast the events
            return
        if self._applied is not None:
            at_rest = home.presence.at_rest(now)
            if time.monotonic() - self._applied < (DAY if at_rest else 2 * DAY):
                return
        from edgerec.journal.forget import expire
        from edgerec.recommend.lasting import lasting_events

        self._applied = time.monotonic()
        if self._latest is None:
            last = span[1] if (span := self._journal.time_span()) else now
            self._latest = (last if now - last > _DOWNTIME else now) - self._applied
        # A clock that jumps ahead must not wipe the journal.
        present = min(now, self._latest + self._applied + DAY)
        if dropped := expire(self._journal, present - self._days * DAY, lasting_events(home)):
            log.info("dropped %d events older than %d days", dropped, self._days)
