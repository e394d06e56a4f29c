"""The API that residents' pages, the Home Assistant integration and other programs use."""

import asyncio
from contextlib import suppress
from typing import Annotated, Literal

import msgspec
from aiohttp import web

from edgerec import __version__
from edgerec.daemon.web.access import Identity
from edgerec.daemon.web.answers import AnswerDesk
from edgerec.daemon.web.boards import Board
from edgerec.daemon.web.notices import notices
from edgerec.daemon.web.parts import Parts
from edgerec.daemon.web.press_desk import PressDesk
from edgerec.daemon.web.presses import Performer, PressRequest, UndoRequest
from edgerec.daemon.web.refusal import Refusal
from edgerec.daemon.web.requests import (
    ANYBODY,
    IDENTITY,
    MANAGERS,
    SIGNED_IN,
    Route,
    json_response,
    query_text,
    read_json,
    write_or_cut_off,
)
from edgerec.daemon.web.sender import Sender
from edgerec.daemon.web.streams import Mailbox
from edgerec.home.viewer import Viewer
from firmware_bridge.event import Event

_encode = msgspec.json.Encoder().encode


class _AnswerRequest(msgspec.Struct, forbid_unknown_fields=True):
    id: Annotated[str, msgspec.Meta(min_length=1, max_length=100)]
    answer: Literal["dismiss", "never", "restore"]
    everybody: bool = False


class _PauseRequest(msgspec.Struct, forbid_unknown_fields=True):
    paused: bool


class ResidentApi:
    """Lists, presses, answers, status and pause."""

    def __init__(self, parts: Parts) -> None:
        self._parts, self._access, self._ask = parts, parts.access, parts.bridge.ask
        self._boards, self._pipeline = parts.boards, parts.pipeline
        self._answers = AnswerDesk(parts.pipeline, parts.boards)
        desk = PressDesk(parts.pipeline, parts.boards)
        sender = Sender(parts.bridge, parts.home_assistant, parts.publish)
        self._performer = Performer(parts.bridge, desk, parts.access, sender)

    def routes(self) -> list[Route]:
        return [
            Route("GET", "/health", ANYBODY, self._health),
            Route("GET", "/api/list", SIGNED_IN, self._list),
            Route("GET", "/api/stream", SIGNED_IN, self._stream),
            Route("GET", "/api/search", SIGNED_IN, self._search),
            Route("GET", "/api/areas", SIGNED_IN, self._areas),
            Route("POST", "/api/press", SIGNED_IN, self._press),
            Route("GET", "/api/presses/{id}", SIGNED_IN, self._outcome),
            Route("POST", "/api/undo", SIGNED_IN, self._undo),
            Route("POST", "/api/answer", SIGNED_IN, self._answer),
            Route("GET", "/api/answers", SIGNED_IN, self._standing),
            Route("GET", "/api/status", MANAGERS, self._status),
            Route("POST", "/api/pause", MANAGERS, self._pause),
        ]

    def _asker(self, request: web.Request) -> tuple[Identity, Viewer]:
        identity = self._access.acting_for(request[IDENTITY], query_text(request, "person"))
        return identity, Viewer(identity.person, identity.area or query_text(request, "area"))

    async def _health(self, _request: web.Request) -> web.Response:
        alive = self._parts.bridge.alive
        return web.Response(text="ok\n" if alive else "stalled\n", status=200 if alive else 503)

    async def _board(self, viewer: Viewer) -> Board:
        return await self._ask(lambda: self._boards.board(viewer, self._pipeline.present()))

    def _personal(self, board: Board, identity: Identity, viewer: Viewer) -> Board:
        """Boards are shared between keys, so what depends on the key is added here."""
        return {
            **board,
            "person": viewer.person,
            "area": viewer.area,
            "owner": self._access.is_owner(identity),
            "notices": notices(self._parts, board, identity),
        }

    async def _list(self, request: web.Request) -> web.Response:
        identity, viewer = self._asker(request)
        return json_response(self._personal(await self._board(viewer), identity, viewer))

    async def _stream(self, request: web.Request) -> web.StreamResponse:
        identity, viewer = self._asker(request)
        response = web.StreamResponse(
            headers={"Content-Type": "text/event-stream", "X-Accel-Buffering": "no"}
        )
        with self._parts.streams.following(viewer, identity.id) as mailbox:
            await response.prepare(request)
            if not self._parts.bridge.ready:
                mailbox.put(None)  # say so at once
            first = asyncio.create_task(self._put_first(viewer, mailbox))
            try:
                await self._feed(request, response, mailbox)
            except Refusal as refusal:
                await write_or_cut_off(
                    request, response, _message("end", {"error": refusal.message, "code": refusal.code})
                )
            finally:
                first.cancel()
        return response

    async def _put_first(self, viewer: Viewer, mailbox: Mailbox) -> None:
        while mailbox.latest is None:
            with suppress(Refusal):
                board = await self._board(viewer)
                mailbox.put(mailbox.latest or board)  # a newer one may have overtaken it
                return
            await asyncio.sleep(1)

    async def _feed(self, request: web.Request, response: web.StreamResponse, mailbox: Mailbox) -> None:
        sent: Board | None = None
        while True:
            await mailbox.wait()
            if (signed_in := await self._access.identify(request)) is None:
                raise Refusal(401, "sign_in", "This key has been revoked.")
            request[IDENTITY], ready = signed_in, self._parts.bridge.ready
            board = mailbox.latest and self._personal(mailbox.latest, *self._asker(request))
            if board and ready and board != sent:
                message = _message("list", sent := board)
            else:
                message = _message("alive", {"ready": ready})
            await write_or_cut_off(request, response, message)

    async def _search(self, request: web.Request) -> web.Response:
        (_, viewer), text = self._asker(request), query_text(request, "q") or ""
        results = await self._ask(lambda: self._boards.search(viewer, self._pipeline.present(), text))
        return json_response({"results": results})

    async def _areas(self, _request: web.Request) -> web.Response:
        return json_response({"areas": await self._ask(self._boards.areas)})

    async def _press(self, request: web.Request) -> web.Response:
        press = await self._performer.press(*self._asker(request), await read_json(request, PressRequest))
        return json_response(press.document())

    async def _outcome(self, request: web.Request) -> web.Response:
        press = await self._performer.outcome(self._asker(request)[0], request.match_info["id"])
        return json_response(press.document())

    async def _undo(self, request: web.Request) -> web.Response:
        press = await self._performer.undo(self._asker(request)[0], await read_json(request, UndoRequest))
        return json_response(press.document())

    async def _answer(self, request: web.Request) -> web.Response:
        (identity, viewer), body = self._asker(request), await read_json(request, _AnswerRequest)
        if body.everybody and not _speaks_for_everybody(identity):
            raise Refusal(403, "forbidden", "Only an owner may answer for everybody.")
        user = None if body.everybody else identity.person
        await self._ask(lambda: self._answers.record(viewer, body.id, body.answer, user))
        return json_response({"id": body.id, "answer": body.answer, "everybody": user is None})

    async def _standing(self, request: web.Request) -> web.Response:
        identity, _ = self._asker(request)
        answers = await self._ask(lambda: self._answers.standing(identity.person))
        for answer in answers:
            answer.restorable = not answer.everybody or _speaks_for_everybody(identity)
        return json_response({"answers": answers})

    async def _status(self, _request: web.Request) -> web.Response:
        parts = self._parts
        status = {"version": __version__, "id": parts.hub_id, "ready": parts.bridge.ready}
        return json_response(status | msgspec.to_builtins(parts.bridge.statistics or {}))

    async def _pause(self, request: web.Request) -> web.Response:
        paused = (await read_json(request, _PauseRequest)).paused

        def record() -> None:
            now = self._pipeline.present()
            self._pipeline.take(
                [Event(now, "", "", arrival=now, feedback="pause" if paused else "resume")], now
            )

        await self._ask(record)
        if statistics := self._parts.bridge.statistics:  # the next ones are up to half a second away
            self._parts.bridge.statistics = msgspec.structs.replace(statistics, paused=paused)
        return json_response({"paused": paused})


def _speaks_for_everybody(identity: Identity) -> bool:
    """A tablet does too, since an answer that names no person is for everybody."""
    return identity.role in MANAGERS or identity.person is None


def _message(kind: str, document: object) -> bytes:
    return b"event: %b\ndata: %b\n\n" % (kind.encode(), _encode(document))
