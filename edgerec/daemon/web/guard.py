"""Stands before every handler: signs the request in, checks its role and origin, and words its failure."""

import logging
from collections.abc import Callable
from urllib.parse import urlsplit

from aiohttp import web

from edgerec.daemon.web.access import Access, bearer_key
from edgerec.daemon.web.listener import Listener
from edgerec.daemon.web.refusal import Refusal
from edgerec.daemon.web.requests import IDENTITY, Handler, Route, json_response
from edgerec.errors import ArgumentError, EdgerecError
from firmware_bridge.errors import BridgeError

log = logging.getLogger(__name__)

CONTENT_POLICY = (
    "default-src 'none'; script-src 'self'; connect-src 'self'; img-src 'self' data:; manifest-src 'self'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'self'; style-src 'self'"
)
_HEADERS = {
    "Content-Security-Policy": CONTENT_POLICY,
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
# A page of another origin cannot send these without asking first, and is never given leave.
_OWN_TYPES = ("application/json", "application/octet-stream")


class Guard:
    """`refusal_page` words a refusal for a browser that asked for a page."""

    def __init__(
        self, access: Access, listener: Listener, refusal_page: Callable[[Refusal], web.Response]
    ) -> None:
        self._access, self._listener, self._refusal_page = access, listener, refusal_page

    def protect(self, route: Route) -> Handler:
        async def guarded(request: web.Request) -> web.StreamResponse:
            try:
                return await self._handle(route, request)
            except Refusal as refusal:
                return self._refuse(request, refusal)
            except (EdgerecError, BridgeError) as error:
                status = 400 if isinstance(error, ArgumentError) else 409
                return self._refuse(request, Refusal(status, "refused", str(error)))
            except ConnectionError:
                return web.Response(status=400)  # the client has gone
            except OSError as error:
                return self._refuse(request, Refusal(507, "storage", f"The hub failed: {error.strerror}."))
            except Exception:
                log.exception("%s %s failed", route.method, route.path)
                return self._refuse(request, Refusal(500, "failed", "edgerec failed. Its log has the cause."))

        return guarded

    async def _handle(self, route: Route, request: web.Request) -> web.StreamResponse:
        if route.roles is None:
            _check_origin(request)
            return await route.handler(request)
        identity = await self._access.identify(request)
        if identity is None:
            raise Refusal(401, "sign_in", "This needs a valid key. `edgerec invite` makes one.")
        _check_origin(request)
        if identity.role not in route.roles:
            raise Refusal(403, "forbidden", "Only an owner of this home may do that.")
        request[IDENTITY] = identity
        with self._listener.in_use(request):
            return await route.handler(request)

    def _refuse(self, request: web.Request, refusal: Refusal) -> web.Response:
        is_page = request.method == "GET" and "/api/" not in request.path
        if is_page and "text/html" in request.headers.get("Accept", ""):
            response = self._refusal_page(refusal)
        else:
            response = json_response({"error": refusal.message, "code": refusal.code}, refusal.status)
        if refusal.status == 401:
            response.headers["WWW-Authenticate"] = "Bearer"
        if request.can_read_body:
            response.force_close()
        return response


async def add_headers(_request: web.Request, response: web.StreamResponse) -> None:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    response.headers["Server"] = "edgerec"


def _check_origin(request: web.Request) -> None:
    """A browser adds its cookie to whatever another site makes it send. It adds no bearer key."""
    if request.method in ("GET", "HEAD"):
        return
    headers, origin = request.headers, request.headers.get("Origin")
    foreign = headers.get("Sec-Fetch-Site", "same-origin") not in ("same-origin", "none")
    # A proxy may have changed Host, so the page also states its origin, in a header that only it can set.
    if origin and origin != headers.get("X-Page-Origin"):
        try:
            foreign |= urlsplit(origin).netloc not in (request.host, headers.get("X-Forwarded-Host"))
        except ValueError:
            foreign = True
    if foreign:
        raise Refusal(403, "cross_site", "The request comes from another site.")
    stated = headers.get("Content-Type", "").partition(";")[0].strip().lower()
    if stated not in _OWN_TYPES and bearer_key(request) is None:
        raise Refusal(415, "content_type", "The request's Content-Type must be application/json.")
