"""Keeps Home in step with the journal, and its snapshot recent."""

import logging
import math
import time
from collections.abc import Callable

from edgerec.daemon.rebuild import Rebuild, rebuild
from edgerec.home.clock import DAY
from edgerec.home.home import Home
from edgerec.journal import snapshot
from edgerec.journal.store import Journal

log = logging.getLogger(__name__)

# A start takes in the events since the snapshot, so these bound its time.
_EVENTS_A_SNAPSHOT = 15_000
_LEAST_INTERVAL = 60.0


class HomeLoader:
    def __init__(self, journal: Journal, latest: Callable[[], float]) -> None:
        self._journal, self._latest = journal, latest
        self.home: Home | None = None  # None while it is being rebuilt
        self.unsaved = 0
        self._saved = time.monotonic()
        self._revision = journal.revision
        self._rebuild: Rebuild = rebuild(journal, latest())

    def restart(self) -> None:
        self.close()
        self.home, self._revision = None, self._journal.revision
        self._rebuild = rebuild(self._journal, self._latest())

    def close(self) -> None:
        self._rebuild.close()

    def work(self, seconds: float) -> Home | None:
        """Rebuild for about so long."""
        deadline = time.monotonic() + seconds
        try:
            while time.monotonic() < deadline:
                next(self._rebuild)
        except StopIteration as done:
            self.home, self.unsaved = done.value
            self._saved = -math.inf if self.unsaved > _EVENTS_A_SNAPSHOT else time.monotonic()
        return self.home

    def follow_revisions(self) -> None:
        if self._journal.revision != self._revision:
            if self.home is not None:
                log.info("the journal's past has changed; rebuilding")
            self.restart()

    def save_if_due(self) -> None:
        if time.monotonic() - self._saved > (_LEAST_INTERVAL if self.unsaved > _EVENTS_A_SNAPSHOT else DAY):
            self.save()

    def save(self) -> None:
        if self.home is not None and self.unsaved and self._journal.revision == self._revision:
            snapshot.save(self._journal, self._revision, self.home)
        self._saved, self.unsaved = time.monotonic(), 0
