"""What every handler shares: who may call it, reading its request, and writing JSON."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import NamedTuple, TypeVar

import msgspec
from aiohttp import web

from edgerec.daemon.web.access import Identity
from edgerec.daemon.web.keys import KeyRole
from edgerec.daemon.web.refusal import Refusal

T = TypeVar("T")

MAX_BODY = 16 << 10  # bytes, but for uploads
MAX_TEXT = 300  # characters of a query's value
BODY_SECONDS = 10.0
STALL_SECONDS = 30.0  # without progress of a stream, a download or an upload

ANYBODY = None  # also without signing in
SIGNED_IN: tuple[KeyRole, ...] = ("owner", "resident", "tablet", "service")
MANAGERS: tuple[KeyRole, ...] = ("owner", "service")
OWNERS: tuple[KeyRole, ...] = ("owner",)

IDENTITY = web.RequestKey("identity", Identity)

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]


class Route(NamedTuple):
    """An address, and the roles that may use it. There is no default, so none is open by oversight."""

    method: str
    path: str
    roles: tuple[KeyRole, ...] | None
    handler: Handler


def json_response(document: object, status: int = 200) -> web.Response:
    return web.Response(body=msgspec.json.encode(document), status=status, content_type="application/json")


async def write_or_cut_off(request: web.Request, response: web.StreamResponse, content: bytes) -> None:
    """Raises `ConnectionError` if the client has stopped reading."""
    try:
        async with asyncio.timeout(STALL_SECONDS):
            await response.write(content)
    except TimeoutError:
        if request.transport:
            request.transport.abort()
        raise ConnectionAbortedError from None


async def read_json(request: web.Request, shape: type[T]) -> T:
    too_large = Refusal(413, "too_large", f"The request's body is over the limit of {MAX_BODY} bytes.")
    if (request.content_length or 0) > MAX_BODY:
        raise too_large
    try:
        async with asyncio.timeout(BODY_SECONDS):
            return msgspec.json.decode(await request.read(), type=shape)
    except web.HTTPRequestEntityTooLarge:
        raise too_large from None
    except TimeoutError:
        raise Refusal(408, "too_slow", f"The request's body took over {BODY_SECONDS:.0f} seconds.") from None
    except (msgspec.DecodeError, UnicodeError, RecursionError, web.RequestPayloadError) as error:
        cause = str(error)[:200] if isinstance(error, msgspec.DecodeError) else "it cannot be read"
        raise Refusal(400, "bad_request", f"The request's JSON is wrong: {cause}") from None


def query_text(request: web.Request, name: str) -> str | None:
    text = request.query.get(name, "")
    if len(text) > MAX_TEXT:
        raise Refusal(400, "bad_request", f"`{name}` is over the limit of {MAX_TEXT} characters.")
    return text or None
