"""Performs what a person has pressed, follows it until the device answers, and undoes it."""

import asyncio
import secrets
import time
from collections.abc import Callable, Coroutine, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Annotated, Any, Literal, TypeVar

import msgspec

from edgerec.daemon.web.access import Access, Identity
from edgerec.daemon.web.bridge import LoopBridge
from edgerec.daemon.web.minute_counts import MinuteCounts
from edgerec.daemon.web.press_desk import Begun, PressDesk
from edgerec.daemon.web.refusal import Refusal
from edgerec.daemon.web.sender import Sender, Sending
from edgerec.home.presses import UNDO_WITHIN
from edgerec.home.viewer import Viewer
from firmware_bridge.homeassistant.caller import EntityCall

K = TypeVar("K")
T = TypeVar("T")

ANSWER_SECONDS = 12.0  # that a device has to report; the slowest in the Home Assistant capture took 8
PRESSES_A_MINUTE = 120  # for one key and person
_REMEMBERED = 2000  # presses, and the ids of their requests

_Id = Annotated[str, msgspec.Meta(min_length=1, max_length=100)]


class PressRequest(msgspec.Struct, forbid_unknown_fields=True):
    """The body of `POST /api/press`."""

    id: _Id
    confirmed: bool = False
    shown: _Id | None = None  # the entry's, as it was read
    request: _Id | None = None  # a repeat with the same value acts once
    remember: bool = False  # an owner's "don't ask again"
    perform: Literal["daemon", "caller"] = "daemon"


class UndoRequest(msgspec.Struct, forbid_unknown_fields=True):
    """The body of `POST /api/undo`."""

    press: _Id
    confirmed: bool = False
    perform: Literal["daemon", "caller"] = "daemon"


@dataclass
class Press:
    """A press that was sent, and what has become of it."""

    id: str
    identity: Identity
    label: str
    begun: Begun
    calls: Sequence[EntityCall]  # that are left to the caller
    error: str | None = None
    settled: float | None = None  # when it was found to be done, or to have failed
    following: asyncio.Task[None] | None = None
    undoing: "asyncio.Task[Press] | None" = field(default=None, repr=False)

    def document(self) -> dict[str, object]:
        state = "pending" if self.settled is None else "failed" if self.error else "done"
        back = self.begun.way_back
        undo = {"label": back[0].label, "confirm": any(step.confirm for step in back)} if back else None
        document = {"press": self.id, "label": self.label, "state": state, "undo": undo}
        return document | {
            key: value for key, value in (("error", self.error), ("calls", self.calls)) if value
        }


class Performer:
    """Runs on the web thread. `desk` is only ever called on the loop's, through `bridge`."""

    def __init__(self, bridge: LoopBridge, desk: PressDesk, access: Access, sender: Sender) -> None:
        self._bridge, self._desk, self._access, self._sender = bridge, desk, access, sender
        self._by_id: dict[str, Press] = {}
        self._by_request: dict[tuple[str, str | None, str], tuple[str, asyncio.Task[Press]]] = {}
        self._counts = MinuteCounts()

    async def press(self, identity: Identity, viewer: Viewer, request: PressRequest) -> Press:
        """Raises `Refusal` if nothing was sent. A client that hangs up does not leave a routine half done."""
        key = (identity.id, identity.person, request.request or secrets.token_hex(8))
        entry_id, task = self._by_request.get(key, (request.id, None))
        if entry_id != request.id:
            raise Refusal(409, "request_reused", "That `request` was used for another entry.")
        if task is None or _has_failed(task):
            task = _start(self._press(identity, viewer, request))
            _remember(self._by_request, key, (request.id, task))
        return await asyncio.shield(task)

    async def undo(self, identity: Identity, request: UndoRequest) -> Press:
        press = self._find(identity, request.press)
        if press.undoing is None or _has_failed(press.undoing):
            press.undoing = _start(self._undo(press, request))
        return await asyncio.shield(press.undoing)

    async def outcome(self, identity: Identity, press_id: str) -> Press:
        """Waits until it is done or has failed."""
        press = self._find(identity, press_id)
        if press.following:
            await asyncio.shield(press.following)
        return press

    def _find(self, identity: Identity, press_id: str) -> Press:
        press = self._by_id.get(press_id)
        if press is None or (press.identity.id, press.identity.person) != (identity.id, identity.person):
            raise Refusal(404, "unknown_press", "There is no such press of yours.")
        return press

    async def _press(self, identity: Identity, viewer: Viewer, request: PressRequest) -> Press:
        by_caller = self._admit(identity, request.perform)
        if request.remember and not self._access.is_owner(identity):
            raise Refusal(403, "forbidden", "Only an owner may turn off the second press.")
        desk, ask = self._desk, self._bridge.ask
        plan = await ask(lambda: desk.plan(viewer, request.id, request.shown, request.confirmed, by_caller))
        await self._access.check_operating(identity, [step.action.device for step in plan.steps])
        press = await self._perform(
            identity, partial(desk.begin, plan.steps, identity.person), by_caller, plan.label
        )
        if request.remember and plan.confirm:
            with suppress(Refusal):  # the press has happened, and must not be reported as refused
                await ask(lambda: desk.stop_asking(plan.steps))
        return press

    async def _undo(self, press: Press, request: UndoRequest) -> Press:
        identity, desk = press.identity, self._desk
        by_caller = self._admit(identity, request.perform)
        if press.settled is not None and time.monotonic() - press.settled > UNDO_WITHIN:
            raise Refusal(409, "too_late", "It is too late to undo that.")
        await self._access.check_operating(identity, [step.action.device for step in press.begun.way_back])
        pending = press.settled is None
        begin = partial(desk.begin_undo, press.begun, identity.person, request.confirmed, by_caller, pending)
        return await self._perform(identity, begin, by_caller)

    def _admit(self, identity: Identity, perform: str) -> bool:
        """Whether the caller performs it."""
        if perform == "caller" and identity.role != "service":
            raise Refusal(403, "forbidden", "Only a service key may perform a press itself.")
        if self._counts.add((identity.id, identity.person)) > PRESSES_A_MINUTE:
            raise Refusal(429, "too_fast", f"That is over the limit of {PRESSES_A_MINUTE} presses a minute.")
        return perform == "caller"

    async def _perform(
        self, identity: Identity, begin: Callable[[], Begun], by_caller: bool, label: str | None = None
    ) -> Press:
        def send_and_record() -> tuple[Begun, Sending]:
            """The device waits for no list and no fsync. Its report is read in a later turn of the loop."""
            begun = begin()
            sending = self._sender.start([step for step in begun.steps if not (by_caller and step.calls)])
            if by_caller:  # who cannot send before it has the answer
                self._bridge.after_answering(partial(self._desk.record, begun.events))
            else:
                self._desk.record(begun.events)
            return begun, sending

        begun, sending = await self._bridge.ask(send_and_record)
        calls = [call for step in begun.steps for call in step.calls] if by_caller else []
        failures = await self._sender.failures(sending)
        if len(failures) == len(begun.steps):
            raise failures[0]
        press = Press(secrets.token_hex(8), identity, label or begun.steps[0].label, begun, calls)
        if failures:
            press.error, press.settled = f"Only a part was sent. {failures[0].message}", time.monotonic()
        else:
            press.following = _start(self._follow(press))
        _remember(self._by_id, press.id, press)
        return press

    async def _follow(self, press: Press) -> None:
        if not await self._bridge.until(lambda: self._desk.is_done(press.begun), ANSWER_SECONDS):
            press.error = "Sent, but the device did not answer."
        press.settled = time.monotonic()


def _start(work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
    task = asyncio.create_task(work)
    task.add_done_callback(_has_failed)  # so that a refusal which nobody waits for any more is not logged
    return task


def _has_failed(task: asyncio.Task[Any]) -> bool:
    return task.done() and (task.cancelled() or task.exception() is not None)


def _remember(table: dict[K, T], key: K, value: T) -> None:
    table[key] = value
    if len(table) > _REMEMBERED:
        del table[next(iter(table))]
