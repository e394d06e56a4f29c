"""The result of a long job on the journal, which is kept in memory and made anew in the background."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Generic, TypeVar

from edgerec.daemon.web.jobs import Job
from edgerec.daemon.web.parts import Parts
from edgerec.daemon.web.refusal import Refusal

T = TypeVar("T")

_RETRY = 20.0  # seconds after a failure


class KeptResult(Generic[T]):
    """An old `value` is shown while the next is made, unless it may tell what was forgotten or hidden."""

    def __init__(self, parts: Parts, job: Callable[[], Job], shape: type[T]) -> None:
        self.value: T | None = None
        self.error: str | None = None
        self.made = time.monotonic()
        self._parts, self._job, self._shape = parts, job, shape
        self._basis: object = None
        self._making: asyncio.Task[None] | None = None

    @property
    def is_being_made(self) -> bool:
        return self._making is not None and not self._making.done()

    async def check(self, max_age: float) -> None:
        """Begin to make it anew if it is older than that, or no longer holds."""
        if (basis := await self._present_basis()) != self._basis:
            if self._making:
                self._making.cancel()
            self.value, self.error, self._making, self._basis = None, None, None, basis
        allowed = _RETRY if self.error else max_age if self.value is not None else -1.0
        if basis is not None and not self.is_being_made and time.monotonic() - self.made > allowed:
            self._making = asyncio.create_task(self._make())

    async def _present_basis(self) -> object:
        """What a result depends on, besides new events. None while the home is relearnt."""
        parts = self._parts

        def basis() -> object:
            home = parts.pipeline.engine.home
            chosen = [(device.key, dict(said)) for device, said in home.choices.by_device.items()]
            never = [said.state.action for kind, said in home.answers.standing() if kind == "never"]
            return parts.journal.revision, chosen, never

        with suppress(Refusal):
            return await parts.bridge.ask(basis) if parts.bridge.ready else None
        return None

    async def _make(self) -> None:
        try:
            self.value, self.error = await self._parts.jobs.run_when_idle(self._job(), self._shape), None
        except Refusal as refusal:
            self.error = refusal.message.replace(str(self._parts.setup.state_dir), "The history")
        self.made = time.monotonic()
