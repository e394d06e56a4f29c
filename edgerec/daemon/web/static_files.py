"""Serves the pages' scripts, styles and icon."""

import gzip
from hashlib import blake2s
from importlib.resources import files

from aiohttp import web

from edgerec.daemon.web.requests import ANYBODY, SIGNED_IN, Route

_TYPES = {"css": "text/css", "js": "text/javascript", "json": "application/json", "svg": "image/svg+xml"}
# All that the sign-in page needs. They are the same in every home.
_PUBLIC = ("api.js", "app.css", "icon.svg", "manifest.json", "sign-in.js")
_FOR_GOOD = "private, max-age=31536000, immutable"


class StaticFiles:
    """The name of `folder` changes with the files, so a browser asks for each only once.

    They are also in `static`, for addresses that must outlast an update, as the manifest's must.
    """

    def __init__(self) -> None:
        found = sorted(files(__package__).joinpath("static").iterdir(), key=lambda file: file.name)
        self._packed = {file.name: gzip.compress(file.read_bytes(), mtime=0) for file in found}
        self.folder = f"static-{blake2s(b''.join(self._packed.values()), digest_size=6).hexdigest()}"

    def routes(self) -> list[Route]:
        return [
            Route("GET", f"/{folder}/{name}", ANYBODY if name in _PUBLIC else SIGNED_IN, self._file)
            for folder in (self.folder, "static")
            for name in self._packed
        ]

    async def _file(self, request: web.Request) -> web.Response:
        folder, name = request.path.split("/")[-2:]
        body, headers = self._packed[name], {"Vary": "Accept-Encoding"}
        if folder == self.folder:
            headers["Cache-Control"] = _FOR_GOOD
        if "gzip" in request.headers.get("Accept-Encoding", ""):
            headers["Content-Encoding"] = "gzip"
        else:
            body = gzip.decompress(body)
        content_type = _TYPES[name.rpartition(".")[2]]
        return web.Response(body=body, content_type=content_type, charset="utf-8", headers=headers)
