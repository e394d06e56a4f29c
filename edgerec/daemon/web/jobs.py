"""Long jobs for the owners' pages: what each one is given, and running it in a child process."""

import asyncio
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec

import edgerec
from edgerec.daemon.web.refusal import Refusal

T = TypeVar("T")

_MAX_RESULT = 64 << 20  # bytes
_LONGEST = 3600.0  # seconds


class _Job(msgspec.Struct, tag=True):
    pass


class BuildReport(_Job):
    """The report on the journal."""

    state_dir: str
    model: str | None
    allow: Sequence[str]
    never: Sequence[str]


class Examine(_Job):
    """What `doctor` finds in the state folder."""

    state_dir: str
    allow: Sequence[str]
    never: Sequence[str]


class ExportHistory(_Job):
    """A copy of the journal."""

    state_dir: str
    out: str


class ImportHistory(_Job):
    """Adds an uploaded file to the journal."""

    state_dir: str
    source: str
    bases: Mapping[str, Sequence[str]]
    mapping: str | None
    bot_users: Sequence[str]


class ForgetDevice(_Job):
    """Erases one device's events."""

    state_dir: str
    device: str


class CheckModel(_Job):
    """Tries an uploaded model. One that crashes the runtime then takes only the child with it."""

    source: str


Job = BuildReport | Examine | ExportHistory | ImportHistory | ForgetDevice | CheckModel


class Update(msgspec.Struct, omit_defaults=True):
    """A line from the child: how far it is, why it failed, or its result."""

    progress: str | None = None
    error: str | None = None
    result: msgspec.Raw = msgspec.Raw()


class JobRunner:
    """Runs one job at a time, since a hub has memory for no more."""

    def __init__(self) -> None:
        self._turn = asyncio.Lock()
        self._yielding: set[asyncio.Task[Any]] = set()

    async def run_when_idle(self, job: Job, result: type[T]) -> T:
        """As `run`, for a job that nobody waits for. Its task is cancelled as soon as another job comes."""
        task = asyncio.current_task()
        assert task is not None
        self._yielding.add(task)
        try:
            return await self._run(job, result, lambda _: None)
        finally:
            self._yielding.discard(task)

    async def run_to_the_end(self, job: Job, result: type[T]) -> T:
        """As `run`, but it goes on if the client hangs up."""
        return await asyncio.shield(self.run(job, result))

    async def run(self, job: Job, result: type[T], progress: Callable[[str], None] = lambda _: None) -> T:
        """Raises `Refusal` with the cause if the job fails."""
        for task in self._yielding:
            task.cancel()
        return await self._run(job, result, progress)

    async def _run(self, job: Job, result: type[T], progress: Callable[[str], None]) -> T:
        # The child gets no secret, and finds the same edgerec as this process, whatever its working folder.
        environment = {name: value for name, value in os.environ.items() if not name.startswith("EDGEREC_")}
        source = str(Path(edgerec.__file__).parents[1])
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), source]))
        async with self._turn:
            try:
                child = await asyncio.create_subprocess_exec(
                    *(sys.executable, "-P", "-m", "edgerec.daemon.web.worker"),
                    stdin=asyncio.subprocess.PIPE,
                    stdout=asyncio.subprocess.PIPE,
                    env=environment,
                    limit=_MAX_RESULT,
                    start_new_session=True,  # Ctrl+C is for the daemon, which then ends the child
                )
            except OSError as error:
                raise Refusal(503, "job_failed", f"It could not be started: {error.strerror}.") from None
            try:
                async with asyncio.timeout(_LONGEST):
                    return msgspec.json.decode(await _follow(child, job, progress), type=result)
            except TimeoutError:
                raise Refusal(422, "job_failed", "It took over an hour, and was stopped.") from None
            finally:
                if child.returncode is None:
                    with suppress(ProcessLookupError):
                        child.kill()
                await child.wait()


async def _follow(
    child: asyncio.subprocess.Process, job: Job, progress: Callable[[str], None]
) -> msgspec.Raw:
    assert child.stdin and child.stdout
    child.stdin.write(msgspec.json.encode(job))
    child.stdin.close()
    last = Update()
    async for line in child.stdout:
        last = msgspec.json.decode(line, type=Update)
        if last.progress:
            progress(last.progress)
    await child.wait()
    if not last.result:
        raise Refusal(422, "job_failed", last.error or "It ended early, perhaps for lack of memory.")
    return last.result
