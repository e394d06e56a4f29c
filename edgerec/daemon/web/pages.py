"""Renders pages, and signs browsers in."""

import secrets
from typing import Annotated

import jinja2
import msgspec
from aiohttp import web

from edgerec.daemon.web.guard import CONTENT_POLICY
from edgerec.daemon.web.parts import Parts
from edgerec.daemon.web.refusal import Refusal
from edgerec.daemon.web.requests import (
    ANYBODY,
    IDENTITY,
    SIGNED_IN,
    Route,
    json_response,
    query_text,
    read_json,
)
from edgerec.daemon.web.static_files import StaticFiles
from edgerec.home.clock import DAY

_PAGES = (("./", "Now"), ("habits", "Habits"), ("devices", "Devices"), ("status", "Status"))
_COOKIE_SECONDS = int(400 * DAY)  # the longest that browsers allow; each visit renews it


class _SignIn(msgspec.Struct):
    secret: Annotated[str, msgspec.Meta(max_length=200)]
    replace: bool = False


class Pages:
    """The Now page, signing in, and `render` for the owners' pages. Every address in a page is relative."""

    def __init__(self, parts: Parts) -> None:
        self._parts, self._gate = parts, parts.key_gate
        self._files = StaticFiles()
        self._templates = jinja2.Environment(
            loader=jinja2.PackageLoader(__package__),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )

    def routes(self) -> list[Route]:
        return [
            Route("GET", "/", SIGNED_IN, self._now),
            Route("GET", "/sign-in", ANYBODY, self._sign_in_page),
            Route("POST", "/sign-in", ANYBODY, self._sign_in),
            *self._files.routes(),
        ]

    def render(
        self, request: web.Request | None, name: str, status: int = 200, **values: object
    ) -> web.Response:
        nonce, identity = secrets.token_urlsafe(12), request.get(IDENTITY) if request else None
        text = self._templates.get_template(name).render(
            identity=identity, pages=_PAGES, nonce=nonce, static=self._files.folder, **values
        )
        headers = {"Content-Security-Policy": f"{CONTENT_POLICY} 'nonce-{nonce}'"}
        body = text.encode(errors="replace")
        return web.Response(
            body=body, status=status, content_type="text/html", charset="utf-8", headers=headers
        )

    def refusal_page(self, refusal: Refusal) -> web.Response:
        name = "sign_in.html" if refusal.status == 401 else "refused.html"
        return self.render(None, name, refusal.status, message=refusal.message)

    async def _now(self, request: web.Request) -> web.Response:
        parts, pinned = self._parts, request[IDENTITY].area
        # While the home is relearnt its rooms are not known. The page then loads itself again afterwards.
        areas = [] if pinned else await parts.bridge.ask(parts.boards.areas) if parts.bridge.ready else None
        response = self.render(request, "now.html", area=pinned or query_text(request, "area"), areas=areas)
        secret = request.cookies.get(self._gate.cookie, "")
        if secret and self._gate.keys.find_key(secret):
            self._set_cookie(request, response, secret)
        return response

    async def _sign_in_page(self, _request: web.Request) -> web.Response:
        return self.render(None, "sign_in.html")

    async def _sign_in(self, request: web.Request) -> web.Response:
        body, keys = await read_json(request, _SignIn), self._gate.keys
        invitation = keys.find_invitation(body.secret)
        held = keys.find_key(request.cookies.get(self._gate.cookie, ""))
        if invitation and held and held.grant.role == "owner" != invitation.grant.role and not body.replace:
            raise Refusal(
                409,
                "signed_in",
                f"You are signed in here as an owner, and this link is for {invitation.grant.name}. "
                "Send it to them, or you will lose the owner’s pages in this browser.",
            )
        if invitation is None or (secret := keys.redeem(invitation)) is None:
            self._gate.note_wrong_key(request)
            code = "used_but_signed_in" if held else "sign_in"
            raise Refusal(401, code, "This link has been used, or has expired. Ask an owner for a new one.")
        response = json_response({"name": invitation.grant.name})
        self._set_cookie(request, response, secret)
        return response

    def _set_cookie(self, request: web.Request, response: web.Response, secret: str) -> None:
        """It names no path, so the browser takes that of the pages, under whatever prefix."""
        told = (request.headers.get(name, "") for name in ("X-Forwarded-Proto", "Origin"))
        secure = "; Secure" if request.secure or any(text.startswith("https") for text in told) else ""
        response.headers["Set-Cookie"] = (
            f"{self._gate.cookie}={secret}; Max-Age={_COOKIE_SECONDS}; HttpOnly; SameSite=Lax{secure}"
        )
