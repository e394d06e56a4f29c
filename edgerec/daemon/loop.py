"""The daemon's loop: it waits for its sources, keeps time, and does the chores. It knows no transport."""

import logging
import select
import threading
import time
from collections.abc import Sequence

from edgerec.daemon.model_watch import ModelWatch
from edgerec.daemon.pipeline import BACKLOG_GAP, Pipeline
from edgerec.daemon.ports import Source
from edgerec.daemon.retention import Retention
from edgerec.daemon.systemd import SystemdWatchdog

log = logging.getLogger(__name__)

_CHORES_EVERY = 0.5  # seconds
_REBUILD_SLICE = 0.05  # seconds of rebuilding between two looks at the sources


class Loop:
    """Runs one pipeline, fed by these sources. Only its thread touches the engine."""

    def __init__(
        self,
        pipeline: Pipeline,
        sources: Sequence[Source],
        models: ModelWatch,
        retention: Retention,
        watchdog: SystemdWatchdog,
    ) -> None:
        self._pipeline, self._sources = pipeline, sources
        self._models, self._retention, self._watchdog = models, retention, watchdog
        self._started = 0  # how many of the sources have started, in their order
        self._chores_at = 0.0

    def run(self, stop: threading.Event) -> None:
        pipeline = self._pipeline
        while not stop.is_set():
            if not pipeline.ready:
                pipeline.rebuild_for(_REBUILD_SLICE)
            self._listen()
            self._keep_time()
        for source in self._sources:
            source.do_chores()
        pipeline.finish()
        log.info("stopped; %d messages were skipped", pipeline.intake.skipped.total())

    @property
    def _all_started(self) -> bool:
        return self._started == len(self._sources)

    def _listen(self) -> None:
        pipeline, sources = self._pipeline, self._sources[: self._started + 1]
        seconds = min(_CHORES_EVERY, 60 - pipeline.clock.now() % 60) if pipeline.ready else 0.0
        if pipeline.owes_list:
            seconds = min(seconds, BACKLOG_GAP)
        readable: list[int] = []
        writable: list[int] = []
        for source in sources:
            wait = source.wait()
            readable += wait.readable
            writable += wait.writable
            seconds = min(seconds, wait.seconds)
        if seconds > 0 and (readable or writable):
            select.select(readable, writable, (), seconds)
        elif seconds > 0:
            time.sleep(seconds)  # on Windows, `select` needs a descriptor
        now = pipeline.follow_clock()
        for source in sources:
            source.read(now)
        if not self._all_started and sources[-1].started:
            self._started += 1

    def _keep_time(self) -> None:
        pipeline = self._pipeline
        now = pipeline.follow_clock()
        if pipeline.ready and self._all_started:
            pipeline.publish_if_due()
        if time.monotonic() >= self._chores_at:
            self._chores_at = time.monotonic() + _CHORES_EVERY
            self._do_chores(now)

    def _do_chores(self, now: float) -> None:
        pipeline = self._pipeline
        self._watchdog.pulse()
        for source in self._sources:
            source.do_chores()
        with pipeline.writer.guard():
            self._retention.apply(now, pipeline.engine.home if pipeline.ready else None)
        pipeline.do_chores()
        if not pipeline.ready:
            return
        if self._all_started:
            pipeline.learn_while_idle(now)
            if self._models.refresh():
                pipeline.publish()
        troubles = [trouble for source in self._sources for trouble in source.troubles]
        pipeline.publish_statistics([*troubles, *filter(None, [self._models.trouble])])
