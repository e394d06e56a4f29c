"""Files in and out: the history's download and import, and a trained model."""

import asyncio
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import date
from pathlib import Path

from aiohttp import web

from edgerec.daemon.model_watch import UPLOADED_MODEL
from edgerec.daemon.web import jobs
from edgerec.daemon.web.parts import Parts
from edgerec.daemon.web.refusal import Refusal
from edgerec.daemon.web.requests import OWNERS, STALL_SECONDS, Route, json_response, write_or_cut_off

MAX_HISTORY = 2 << 30  # bytes
MAX_MODEL = 64 << 20
_CHUNK = 1 << 18
_SCRATCH = "transfer-"  # folders in the state folder, since /tmp may be small or in memory


class FilesApi:
    """One transfer runs at a time. `importing` says how far an import is, and `imported` how it ended."""

    def __init__(self, parts: Parts) -> None:
        self._parts, self._state_dir = parts, parts.setup.state_dir
        self.importing: str | None = None
        self.imported: str | None = None
        self._busy = False
        self._import: asyncio.Task[None] | None = None
        for left in self._state_dir.glob(f"{_SCRATCH}*"):  # by a crash
            shutil.rmtree(left, ignore_errors=True)

    def routes(self) -> list[Route]:
        return [
            Route("GET", "/api/history", OWNERS, self._download),
            Route("POST", "/api/history", OWNERS, self._upload_history),
            Route("POST", "/api/model", OWNERS, self._upload_model),
            Route("POST", "/api/model/remove", OWNERS, self._remove_model),
        ]

    async def _download(self, request: web.Request) -> web.StreamResponse:
        with self._scratch_file() as copy:
            await self._parts.jobs.run(jobs.ExportHistory(str(self._state_dir), str(copy)), int)
            name = f"edgerec-history-{date.today()}.sqlite"
            response = web.StreamResponse(headers={"Content-Disposition": f'attachment; filename="{name}"'})
            response.content_type, response.content_length = "application/vnd.sqlite3", copy.stat().st_size
            await response.prepare(request)
            with copy.open("rb") as stream:
                while chunk := await asyncio.to_thread(stream.read, _CHUNK):
                    await write_or_cut_off(request, response, chunk)
        return response

    async def _upload_history(self, request: web.Request) -> web.Response:
        with ExitStack() as stack:
            source = stack.enter_context(self._scratch_file())
            await self._receive(request, source, MAX_HISTORY)
            self.importing, self.imported = "Reading the file", None
            self._import = asyncio.create_task(self._add_to_journal(source, stack.pop_all()))
        return json_response({}, 202)

    async def _add_to_journal(self, source: Path, cleanup: ExitStack) -> None:
        setup = self._parts.setup
        mapping = str(setup.mapping) if setup.mapping else None
        job = jobs.ImportHistory(str(self._state_dir), str(source), setup.bases, mapping, setup.bot_users)
        with cleanup:
            try:
                self.imported = await self._parts.jobs.run(
                    job, str, lambda text: setattr(self, "importing", text)
                )
            except Refusal as refusal:
                self.imported = f"The import failed. {_without_path(refusal, source)}"
            finally:
                self.importing = None

    async def _upload_model(self, request: web.Request) -> web.Response:
        self._check_no_model_option()
        with self._scratch_file() as source:
            await self._receive(request, source, MAX_MODEL)
            try:
                name = await self._parts.jobs.run(jobs.CheckModel(str(source)), str)
            except Refusal as refusal:
                message = f"The model in use stays. {_without_path(refusal, source)}"
                raise Refusal(422, "bad_model", message) from None
            source.replace(self._state_dir / UPLOADED_MODEL)
        return json_response({"message": f"The {name} model passed its check, and is now used."})

    async def _remove_model(self, _request: web.Request) -> web.Response:
        self._check_no_model_option()
        (self._state_dir / UPLOADED_MODEL).unlink(missing_ok=True)
        return json_response({"message": "The starter is used again."})

    def _check_no_model_option(self) -> None:
        if self._parts.setup.model:
            raise Refusal(
                409, "model_option", "The daemon was started with --model, which has the last word."
            )

    @contextmanager
    def _scratch_file(self) -> Iterator[Path]:
        if self._busy:
            raise Refusal(409, "busy", "Another file is being worked on. Try again when it is done.")
        self._busy = True
        try:
            with tempfile.TemporaryDirectory(prefix=_SCRATCH, dir=self._state_dir) as folder:
                yield Path(folder, "file")
        finally:
            self._busy = False

    async def _receive(self, request: web.Request, path: Path, most: int) -> None:
        limit = min(most, shutil.disk_usage(self._state_dir).free // 2)  # the journal must have room to go on
        cause = "the limit" if limit == most else "half the hub's free space"
        too_large = Refusal(413, "too_large", f"The file is over {cause}, {limit >> 20:,} MiB.")
        if (request.content_length or 0) > limit:
            raise too_large
        path.touch(mode=0o600)
        with path.open("wb") as stream:
            try:
                while chunk := await asyncio.wait_for(request.content.read(_CHUNK), STALL_SECONDS):
                    if stream.tell() + len(chunk) > limit:
                        raise too_large
                    await asyncio.to_thread(stream.write, chunk)
            except TimeoutError:
                raise Refusal(408, "too_slow", "The upload stalled.") from None
            except web.RequestPayloadError:
                raise Refusal(400, "bad_request", "The upload was cut short.") from None
            if stream.tell() == 0:
                raise Refusal(400, "bad_request", "The file is empty.")
            stream.flush()
            await asyncio.to_thread(os.fsync, stream.fileno())


def _without_path(refusal: Refusal, source: Path) -> str:
    return refusal.message.replace(str(source), "The file")
