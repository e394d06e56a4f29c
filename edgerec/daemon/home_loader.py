"""Keeps Home in step with the journal, and its snapshot recent."""

import logging
import math
import time
from collections.abc import Callable

from edgerec.daemon.free_memory import return_free_memory
from edgerec.daemon.rebuild import Rebuild, rebuild
from edgerec.engine import Engine
from edgerec.home.clock import DAY
from edgerec.home.home import Home
from edgerec.journal import snapshot
from edgerec.journal.forget import store_links
from edgerec.journal.store import Journal
from edgerec.recommend.lasting import link_events

log = logging.getLogger(__name__)

# A start replays the events since the last snapshot, so this number bounds its time.
_EVENTS_A_SNAPSHOT = 30_000
_LEAST_INTERVAL = 60.0  # seconds between snapshots


class HomeLoader:
    """Gives the engine the Home that the journal leads to, again whenever the journal's past is altered."""

    def __init__(self, engine: Engine, journal: Journal, latest: Callable[[], float]) -> None:
        """`latest` tells the latest time that an event can have."""
        self._engine, self._journal, self._latest = engine, journal, latest
        self.ready = False
        self.unsaved = 0  # events that the snapshot lacks
        self._saved = time.monotonic()
        self._revision = journal.revision
        self._rebuild: Rebuild = rebuild(journal, latest())

    def restart(self) -> None:
        self.close()
        self.ready, self._revision = False, self._journal.revision
        self._engine.home = Home(self._engine.home.clock.zone)  # two full ones would double the memory
        self._rebuild = rebuild(self._journal, self._latest())

    def close(self) -> None:
        self._rebuild.close()

    def work(self, seconds: float) -> bool:
        """Rebuild for about so long. Returns whether it is done."""
        deadline = time.monotonic() + seconds
        try:
            while time.monotonic() < deadline:
                next(self._rebuild)
        except StopIteration as done:
            self._engine.home, self.unsaved = done.value
            self.ready = True
            self._saved = -math.inf if self.unsaved > _EVENTS_A_SNAPSHOT else time.monotonic()
            return_free_memory()
        return self.ready

    def follow_revisions(self) -> None:
        if self._journal.revision != self._revision:
            if self.ready:
                log.info("the journal's past has changed; rebuilding")
            self.restart()

    @property
    def save_is_due(self) -> bool:
        return time.monotonic() - self._saved > (
            _LEAST_INTERVAL if self.unsaved > _EVENTS_A_SNAPSHOT else 7 * DAY
        )

    def save(self) -> None:
        if self.ready and self.unsaved and self._journal.revision == self._revision:
            store_links(self._journal, link_events(self._engine.home))
            snapshot.save(self._journal, self._revision, self._engine.home)
            return_free_memory()
        self._saved, self.unsaved = time.monotonic(), 0
