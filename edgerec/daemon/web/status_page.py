"""The Status page: how edgerec is doing, and who may use it."""

import asyncio
from contextlib import suppress
from datetime import datetime
from typing import Annotated

import msgspec
from aiohttp import web

from edgerec import __version__
from edgerec.daemon.web import jobs, links
from edgerec.daemon.web.files_api import FilesApi
from edgerec.daemon.web.habits_page import OLD_FOR_A_VISIT, HabitsPage
from edgerec.daemon.web.kept import KeptResult
from edgerec.daemon.web.keys import INVITATION_DAYS, Grant, KeyRole
from edgerec.daemon.web.pages import Pages
from edgerec.daemon.web.parts import Parts
from edgerec.daemon.web.refusal import Refusal
from edgerec.daemon.web.requests import OWNERS, Route, json_response, read_json
from edgerec.daemon.web.steps import controls, known_actions, plan_step

_USERS_SECONDS = 2.0  # for which the page waits for Home Assistant
_SAMPLE = 200  # controls that are tried for a route


class _Finding(msgspec.Struct):
    verdict: str
    subject: str
    text: str
    advice: str


class _Invitation(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    role: KeyRole = "resident"
    user: str = ""
    area: str = ""
    key: bool = False  # an API key instead of a link
    page: str = ""  # the address at which the owner sees the page


class _Revocation(msgspec.Struct, forbid_unknown_fields=True):
    id: Annotated[str, msgspec.Meta(max_length=64)]


class _Overview(msgspec.Struct):
    """What the page asks of Home."""

    controls: int = 0
    operable: bool = False
    learning: bool = True
    areas: list[str] = []


class StatusPage:
    """Also makes and revokes keys."""

    def __init__(self, parts: Parts, pages: Pages, files: FilesApi, habits: HabitsPage) -> None:
        self._report = habits.report
        self._parts, self._pages, self._files, self._keys = parts, pages, files, parts.key_gate.keys
        setup = parts.setup
        job = jobs.Examine(str(setup.state_dir), setup.allow, setup.never)
        self._findings = KeptResult(parts, lambda: job, list[_Finding])

    def routes(self) -> list[Route]:
        return [
            Route("GET", "/status", OWNERS, self._page),
            Route("POST", "/api/keys/create", OWNERS, self._invite),
            Route("POST", "/api/keys/revoke", OWNERS, self._revoke),
        ]

    async def _page(self, request: web.Request) -> web.Response:
        parts, link = self._parts, self._parts.home_assistant
        ready, users = parts.bridge.ready, None
        overview = await parts.bridge.ask(self._overview) if ready else None
        if self._files.importing is None:
            await self._findings.check(OLD_FOR_A_VISIT)
            await self._report.check(OLD_FOR_A_VISIT)
        with suppress(TimeoutError):
            users = await asyncio.wait_for(link.current_users(), _USERS_SECONDS) if link else None
        zone = parts.pipeline.engine.home.clock.zone

        def day(time: float) -> str:
            return f"{(then := datetime.fromtimestamp(time, zone)).day} {then:%B %Y}"

        return self._pages.render(
            request,
            "status.html",
            setup=parts.setup,
            version=__version__,
            overview=overview,
            statistics=parts.bridge.statistics,
            findings=self._findings,
            report=self._report,
            files=self._files,
            model_path=parts.model_path,
            read_only=bool(link and link.read_only),
            users=users,
            keys=self._keys.all(),
            invitation_days=INVITATION_DAYS,
            day=day,
        )

    def _overview(self) -> _Overview:
        engine, boards = self._parts.pipeline.engine, self._parts.boards
        devices = list(controls(engine.home))
        steps = (plan_step(engine, action, "") for one in devices[:_SAMPLE] for action in known_actions(one))
        operable = any(step and boards.can_perform(step) for step in steps)
        return _Overview(len(devices), operable, boards.is_learning(), boards.areas())

    async def _invite(self, request: web.Request) -> web.Response:
        body = await read_json(request, _Invitation)
        grant = Grant(body.name.strip(), body.role, body.user or None, body.area.strip() or None)
        if (options := self._parts.setup.web) and options.ingress_address and not options.url:
            message = (
                "Home Assistant’s users need no invitation. "
                "For anybody else, first open the app’s port, under Configuration, Network."
            )
            raise Refusal(409, "port_closed", message)
        if body.key or body.role == "service":
            return json_response({"key": self._keys.create_key(grant)})
        import segno

        url = self._url_for_others(request, body.page)
        link = links.sign_in_link(url, self._keys.invite(grant))
        return json_response({"link": link, "qr": segno.make(link).svg_data_uri(light="#fff", scale=5)})

    async def _revoke(self, request: web.Request) -> web.Response:
        key_id = (await read_json(request, _Revocation)).id
        if not self._keys.revoke(key_id):
            raise Refusal(404, "unknown_key", "That has been revoked already.")
        self._parts.streams.wake_all()
        return json_response({})

    def _url_for_others(self, request: web.Request, page: str) -> str:
        """The address that works for this owner's browser, unless it is of no use on another device."""
        options = self._parts.setup.web
        has_cookie = self._parts.key_gate.cookie in request.cookies  # without one, it came through ingress
        if not (page and has_cookie) or (options and options.url):
            return self._parts.url
        url = links.checked_url(page)
        return self._parts.url if links.is_loopback(url) and not links.is_loopback(self._parts.url) else url
