"""The Habits page: the report, kept current in the background, and its automations in Home Assistant."""

import asyncio
import time
from contextlib import suppress
from typing import Annotated, Any

import msgspec
from aiohttp import web
from markupsafe import Markup

from edgerec.daemon.web import jobs
from edgerec.daemon.web.kept import KeptResult
from edgerec.daemon.web.pages import Pages
from edgerec.daemon.web.parts import Parts
from edgerec.daemon.web.refusal import Refusal
from edgerec.daemon.web.requests import IDENTITY, OWNERS, Route, json_response, read_json
from firmware_bridge.homeassistant.api import Address, Trouble
from firmware_bridge.homeassistant.automations import AutomationEditor, CreatedAutomation

# A report takes a large home's hub minutes, and its habits move over weeks.
_FIRST_AFTER, _REBUILT_EVERY = 900.0, 12 * 3600.0
OLD_FOR_A_VISIT = 900.0
_LISTING_SECONDS = 4.0  # for which the page waits for Home Assistant


class _Offer(msgspec.Struct):
    id: str
    config: dict[str, Any]


class _Use(msgspec.Struct):
    runs: int
    undone: int


class _Report(msgspec.Struct):
    """The part of `edgerec.report`'s record that the page needs."""

    verdict: str
    automations: list[_Offer]
    uses: dict[str, _Use]
    html: str
    css: str


class _OfferRequest(msgspec.Struct, forbid_unknown_fields=True):
    offer: Annotated[str, msgspec.Meta(max_length=32)]


class HabitsPage:
    """An automation is created from the report's own record, never from anything that a browser sends."""

    def __init__(self, parts: Parts, pages: Pages) -> None:
        self._parts, self._pages = parts, pages
        self.report = KeptResult(parts, self._job, _Report)
        login = parts.setup.home_assistant
        self._editor = (
            AutomationEditor(Address(login.url, login.ca_file), login.token.strip()) if login else None
        )

    def routes(self) -> list[Route]:
        return [
            Route("GET", "/habits", OWNERS, self._page),
            Route("GET", "/api/report.css", OWNERS, self._style),
            Route("POST", "/api/automations/create", OWNERS, self._create),
            Route("POST", "/api/automations/remove", OWNERS, self._remove),
        ]

    async def keep_current(self) -> None:
        await asyncio.sleep(_FIRST_AFTER)
        while True:
            with suppress(Refusal):
                await self.report.check(_REBUILT_EVERY)
            await asyncio.sleep(_FIRST_AFTER)

    def _job(self) -> jobs.Job:
        setup = self._parts.setup
        model = self._parts.model_path
        return jobs.BuildReport(str(setup.state_dir), str(model) if model else None, setup.allow, setup.never)

    async def _page(self, request: web.Request) -> web.Response:
        kept = self.report
        await kept.check(OLD_FOR_A_VISIT)
        created, trouble = await self._created()
        return self._pages.render(
            request,
            "habits.html",
            kept=kept,
            minutes=int((time.monotonic() - kept.made) // 60),
            report_html=Markup(kept.value.html) if kept.value else None,
            created=created,
            trouble=trouble,
        )

    async def _style(self, _request: web.Request) -> web.Response:
        return web.Response(text=self.report.value.css if self.report.value else "", content_type="text/css")

    async def _created(self) -> tuple[list[CreatedAutomation] | None, str | None]:
        """None where automations cannot be created, with the cause if that is a fault."""
        editor, link = self._editor, self._parts.home_assistant
        if editor is None or link is None:
            return None, None
        try:
            async with asyncio.timeout(_LISTING_SECONDS):
                if await link.current_users() is None:  # only an administrator is told them
                    return None, None
                return await link.run(editor.created), None
        except (Trouble, TimeoutError) as error:
            return None, str(error) or "Home Assistant does not answer"

    async def _create(self, request: web.Request) -> web.Response:
        wanted, editor = await self._read(request)
        await self.report.check(_REBUILT_EVERY)
        offers = self.report.value.automations if self.report.value else []
        offer = next((offer for offer in offers if offer.id == wanted), None)
        if offer is None or self._parts.home_assistant is None:
            raise Refusal(409, "changed", "That is no longer offered. Reload the page.")
        return json_response(
            await self._parts.home_assistant.run(lambda: editor.create(offer.id, offer.config))
        )

    async def _remove(self, request: web.Request) -> web.Response:
        wanted, editor = await self._read(request)
        if self._parts.home_assistant:
            await self._parts.home_assistant.run(lambda: editor.remove(wanted))
        return json_response({})

    async def _read(self, request: web.Request) -> tuple[str, AutomationEditor]:
        wanted = (await read_json(request, _OfferRequest)).offer
        if self._editor is None:
            raise Refusal(409, "no_route", "edgerec is not connected to Home Assistant.")
        await self._parts.access.check_administering(request[IDENTITY])
        return wanted, self._editor
