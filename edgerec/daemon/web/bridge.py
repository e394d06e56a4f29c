"""The web app as the loop sees it: a source of requests, and an outlet for lists.

Only this class is shared between the two threads. The loop does one request or one viewer's list at a time,
and looks at its other sources in between.
"""

import asyncio
import socket
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, TypeVar

from edgerec.daemon.pipeline import Pipeline
from edgerec.daemon.ports import Wait
from edgerec.daemon.statistics import Statistics
from edgerec.daemon.web.refusal import Refusal
from edgerec.errors import DamagedJournal
from edgerec.home.viewer import Viewer
from edgerec.recommend.lists import Recommendations, TakenAction

T = TypeVar("T")

MAX_WAITING = 200  # requests
PATIENCE = 8.0  # seconds. A request that the loop has not begun by then is never done
_STALLED = 120.0  # seconds without a turn of the loop, as in the systemd unit's watchdog
# With many pages open, a burst of events gets them one list in each such rest, so that sending to them takes
# little of the hub's time. A stream costs about 0.1 ms a list, and nobody sees a delay of 0.1 s.
_REST_A_STREAM, _LONGEST_REST = 0.005, 0.1


class LoopBridge:
    """`refresh` runs on the loop's thread, for each followed viewer whose list may have changed."""

    started = True
    troubles: Sequence[str] = ()
    needs_greeting = False

    def __init__(self, pipeline: Pipeline, refresh: Callable[[Viewer, float], None]) -> None:
        self.statistics: Statistics | None = None  # the latest
        self._viewers: Sequence[Viewer] = ()  # those with an open stream; the web thread replaces it whole
        self._pipeline, self._refresh = pipeline, refresh
        self._requests: deque[tuple[Callable[[], Any], Future[Any]]] = deque()
        self._deferred: list[Callable[[], None]] = []
        self._awaited: list[tuple[Callable[[], bool], Future[None]]] = []
        self._stale: dict[Viewer, None] = {}
        self._changed = self._refreshed_early = False
        self._rest = self._rested_at = 0.0
        self._rings = self._rings_heard = 0  # so that a turn without a request makes no system call
        self._turned = time.monotonic()
        self._readable, self._bell = socket.socketpair()
        self._readable.setblocking(False)
        self._bell.setblocking(False)

    def close(self) -> None:
        self._readable.close()
        self._bell.close()

    # For the web thread.

    @property
    def ready(self) -> bool:
        """False while the home is relearnt from the journal."""
        return self._pipeline.ready

    @property
    def alive(self) -> bool:
        return time.monotonic() - self._turned < _STALLED

    def follow(self, viewers: Sequence[Viewer], streams: int) -> None:
        self._viewers, self._rest = viewers, min((streams - 1) * _REST_A_STREAM, _LONGEST_REST)

    async def ask(self, work: Callable[[], T]) -> T:
        """Run `work` on the loop's thread. It must be quick, and return nothing that Home will change."""
        if len(self._requests) >= MAX_WAITING:
            raise Refusal(429, "busy", "edgerec has too many requests waiting. Try again in a moment.")
        future: Future[T] = Future()
        self._requests.append((work, future))
        self._rings += 1
        with suppress(OSError):
            self._bell.send(b"\0")
        answer = asyncio.wrap_future(future)
        try:
            await asyncio.wait([answer], timeout=PATIENCE)
        finally:
            withdrawn = future.cancel()
        if withdrawn:
            raise Refusal(503, "not_ready", "edgerec is busy relearning the home. Try again in a moment.")
        return await answer

    async def until(self, condition: Callable[[], bool], seconds: float) -> bool:
        """Whether `condition`, which the loop tests after each change, comes true in time."""
        future: Future[None] = Future()
        try:
            async with asyncio.timeout(seconds):
                await self.ask(lambda: self._await(condition, future))
                await asyncio.wrap_future(future)
        except (TimeoutError, Refusal):
            return False
        finally:
            future.cancel()
        return True

    # For the loop's thread.

    def wait(self) -> Wait:
        if (self._requests or self._stale) and self._pipeline.ready:
            return Wait(seconds=0.0)
        if self._changed and self._pipeline.ready:
            return Wait([self._readable.fileno()], seconds=max(self._rested_at - time.monotonic(), 0.0))
        return Wait([self._readable.fileno()])

    def read(self, now: float) -> None:
        self._refreshed_early = False
        if self._rings != self._rings_heard:
            with suppress(BlockingIOError):
                self._rings_heard += len(self._readable.recv(4096))
        if not self._pipeline.ready:
            return
        if self._requests:
            self._serve(*self._requests.popleft())
        if self._stale or self._changed:
            self._refresh_next(self._pipeline.present())

    def after_answering(self, work: Callable[[], None]) -> None:
        """From within a request: do this as soon as its answer is on its way, before anything else."""
        self._deferred.append(work)

    def do_chores(self) -> None:
        self._turned = time.monotonic()
        while self._requests and self._requests[0][1].cancelled():
            self._requests.popleft()

    def greet(self, listed: Recommendations | None, now: float) -> None:
        pass

    def show_list(self, listed: Recommendations, now: float) -> None:
        if self._viewers:
            self._changed = True
            if not self._refreshed_early:  # one list need not wait for the fsync
                self._refreshed_early = True
                self._refresh_next(now)
        if self._awaited:
            awaited, self._awaited = self._awaited, []
            for condition, future in awaited:
                self._await(condition, future)

    def show_actions(self, actions: Sequence[TakenAction]) -> None:
        pass

    def show_statistics(self, statistics: Statistics) -> None:
        self.statistics = statistics

    def _serve(self, work: Callable[[], T], future: Future[T]) -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except Exception as error:  # it is the request that fails, not the daemon
                future.set_exception(error)
                if isinstance(error, DamagedJournal):
                    raise
        while self._deferred:
            self._deferred.pop(0)()

    def _await(self, condition: Callable[[], bool], future: Future[None]) -> None:
        if future.cancelled():
            return
        if not condition():
            self._awaited.append((condition, future))
        elif future.set_running_or_notify_cancel():
            future.set_result(None)

    def _refresh_next(self, now: float) -> None:
        if self._changed and (clock := time.monotonic()) >= self._rested_at:
            self._changed, self._rested_at = False, clock + self._rest
            self._stale.update(dict.fromkeys(self._viewers))
        if self._stale:
            viewer = next(iter(self._stale))
            del self._stale[viewer]
            self._refresh(viewer, now)
