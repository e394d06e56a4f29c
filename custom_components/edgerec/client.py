"""The daemon's HTTP API."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from http import HTTPStatus
from typing import Any, NamedTuple

import aiohttp
from homeassistant.exceptions import HomeAssistantError
from homeassistant.util.json import json_loads_object

from .const import DOMAIN

Document = dict[str, Any]

_ANSWER = aiohttp.ClientTimeout(total=25, connect=5)  # the daemon waits up to 12 s for a device
_STREAM = aiohttp.ClientTimeout(connect=5, sock_read=15)  # it sends something every 3 s
_MAX_MESSAGE = 4 << 20  # bytes. A list is about 5 KiB


class Viewer(NamedTuple):
    """Whose list it is: a Home Assistant user's id, and a room's name. Neither means the household's."""

    person: str | None = None
    area: str | None = None


class DaemonError(HomeAssistantError):
    """A request that the daemon did not fulfil. `code` is the API's, or one of this integration's."""

    def __init__(self, code: str, reason: str | None = None) -> None:
        super().__init__(
            translation_domain=DOMAIN,
            translation_key="refused" if reason else code,
            translation_placeholders={"reason": reason} if reason else None,
        )
        self.code = code


class KeyRefused(DaemonError):
    """The key is wrong, or has been revoked."""

    def __init__(self) -> None:
        super().__init__("invalid_auth")


class DaemonClient:
    """Each call raises `DaemonError` if it fails. No redirect is followed, so the key goes nowhere else."""

    def __init__(self, session: aiohttp.ClientSession, url: str, key: str) -> None:
        self._session, self._url, self._key = session, url.rstrip("/"), key

    async def get(self, path: str, viewer: Viewer | None = None, **query: str) -> Document:
        async with self._open("GET", path, viewer, query, timeout=_ANSWER) as response:
            return json_loads_object(await response.read())

    async def post(self, path: str, body: Mapping[str, object], viewer: Viewer | None = None) -> Document:
        async with self._open("POST", path, viewer, {}, json=body, timeout=_ANSWER) as response:
            return json_loads_object(await response.read())

    async def status(self) -> Document:
        status = await self.get("status")
        if not {"id", "version", "ready"} <= status.keys():
            raise DaemonError("not_edgerec")
        return status

    async def stream(self, viewer: Viewer) -> AsyncIterator[tuple[str, Document]]:
        """Yields the kind and content of each server-sent event, until the daemon ends the stream."""
        async with self._open("GET", "stream", viewer, {}, timeout=_STREAM) as response:
            rest = b""
            async for part in response.content.iter_any():
                *messages, rest = (rest + part).split(b"\n\n")
                if len(rest) > _MAX_MESSAGE:
                    raise DaemonError("not_edgerec")
                for message in messages:
                    kind, _, data = message.partition(b"\ndata: ")
                    yield kind.removeprefix(b"event: ").decode(), json_loads_object(data)

    @asynccontextmanager
    async def _open(
        self, method: str, path: str, viewer: Viewer | None, query: Mapping[str, str], **options: Any
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        fields = {**query, **(viewer._asdict() if viewer else {})}
        try:
            async with self._session.request(
                method,
                f"{self._url}/api/{path}",
                params={name: value for name, value in fields.items() if value},
                headers={"Authorization": f"Bearer {self._key}"},
                allow_redirects=False,
                **options,
            ) as response:
                if response.status != HTTPStatus.OK:
                    raise await _refusal(response)
                yield response
        except (aiohttp.ClientError, TimeoutError):
            raise DaemonError("cannot_connect") from None
        except ValueError:
            raise DaemonError("not_edgerec") from None


async def _refusal(response: aiohttp.ClientResponse) -> DaemonError:
    if response.status == HTTPStatus.UNAUTHORIZED:
        return KeyRefused()
    try:
        answer = json_loads_object(await response.read())
        code, reason = str(answer["code"]), str(answer["error"])
    except (ValueError, KeyError):
        # A proxy in front of a stopped daemon answers with a server error of its own.
        is_proxy = response.status >= HTTPStatus.INTERNAL_SERVER_ERROR
        return DaemonError("cannot_connect" if is_proxy else "not_edgerec")
    return KeyRefused() if code == "guessing" else DaemonError(code, reason)
