"""The Devices page: what edgerec knows of each device, and owners' choices about it."""

from datetime import datetime
from typing import Annotated, Literal, NamedTuple

import msgspec
from aiohttp import web

from edgerec.daemon.web import jobs
from edgerec.daemon.web.pages import Pages
from edgerec.daemon.web.parts import Parts
from edgerec.daemon.web.refusal import Refusal
from edgerec.daemon.web.requests import OWNERS, Route, json_response, query_text, read_json
from edgerec.home.choices import choice_event
from edgerec.home.devices.device import Device
from edgerec.home.home import Home
from edgerec.home.wording import device_name, happening
from edgerec.operating.devices import DeviceRow, device_row
from firmware_bridge.domains import domain_of

ROWS = 50  # on one page, so that a large home's page does not hold up the loop
_MAY_HOLD_CODES = ("number", "input_number", "select", "input_select", "sensor")

_Key = Annotated[str, msgspec.Meta(min_length=1, max_length=1000)]


class _ChoiceRequest(msgspec.Struct, forbid_unknown_fields=True):
    device: _Key
    choice: Literal["level", "hidden", "worked_by", "area", "not_a_code"]
    value: str


class _ForgetRequest(msgspec.Struct, forbid_unknown_fields=True):
    device: _Key


class _Shown(NamedTuple):
    row: DeviceRow
    last: str | None  # its last action, when, and by whom
    user: str | None
    may_hold_code: bool


class DevicesPage:
    """Search, choices and forgetting."""

    def __init__(self, parts: Parts, pages: Pages) -> None:
        self._parts, self._pages, self._engine = parts, pages, parts.pipeline.engine

    def routes(self) -> list[Route]:
        return [
            Route("GET", "/devices", OWNERS, self._page),
            Route("POST", "/api/devices/choice", OWNERS, self._choose),
            Route("POST", "/api/devices/forget", OWNERS, self._forget),
        ]

    async def _page(self, request: web.Request) -> web.Response:
        text, skipped = query_text(request, "q") or "", query_text(request, "from") or "0"
        if not (skipped.isascii() and skipped.isdigit()):
            raise Refusal(400, "bad_request", "`from` must be a whole number.")
        parts = self._parts
        (first, total, shown), areas = await parts.bridge.ask(
            lambda: (self._find(text, int(skipped)), parts.boards.areas())
        )
        names = {key.grant.user: key.grant.name for key in parts.key_gate.keys.all() if key.grant.user}
        if users := parts.home_assistant and parts.home_assistant.known_users():
            names |= {user.id: user.name for user in users.values() if user.name}
        values = {"text": text, "first": first, "total": total, "rows": ROWS, "areas": areas, "names": names}
        return self._pages.render(request, "devices.html", 200, shown=shown, **values)

    def _find(self, text: str, first: int) -> tuple[int, int, list[_Shown]]:
        """Where the page begins, how many match, and its rows. Past the end, it is the last page."""
        home = self._engine.home
        found = [
            (device.kind != "control", device_name(device.key, device.label).casefold(), device.key, device)
            for device in home.devices.distinct()
            if not device.retired
        ]
        for word in dict.fromkeys(text.casefold().split()):
            found = [one for one in found if word in one[1] or word in _other_words(one[-1])]
        found.sort()  # the keys differ, so no two devices are compared
        if first >= len(found):
            first = max(len(found) - 1, 0) // ROWS * ROWS
        return first, len(found), [self._shown(home, one[-1]) for one in found[first : first + ROWS]]

    def _shown(self, home: Home, device: Device) -> _Shown:
        row, may_hold_code = (
            device_row(home, self._engine.trust, device),
            domain_of(device.key) in _MAY_HOLD_CODES,
        )
        if (change := device.last_action) is None:
            return _Shown(row, None, None, may_hold_code)
        what = happening(change.state.action, device.label).removeprefix(" ".join(row.name.split())).strip()
        then, now = (
            datetime.fromtimestamp(t, home.clock.zone) for t in (change.time, self._parts.pipeline.present())
        )
        day = {0: "today", 1: "yesterday"}.get((now.date() - then.date()).days, f"on {then.day} {then:%B}")
        cause = "an automation" if change.role == "automation" else "a person"
        last = f"{what[:1].upper()}{what[1:]} {day} at {then:%H:%M}, by {cause}"
        return _Shown(row, last, change.user, may_hold_code)

    async def _choose(self, request: web.Request) -> web.Response:
        body, pipeline = await read_json(request, _ChoiceRequest), self._parts.pipeline

        def record() -> None:
            key, now = self._known(body.device), pipeline.present()
            pipeline.take([choice_event(body.choice, key, body.value, now)], now)
            pipeline.writer.follow_choices()

        await self._parts.bridge.ask(record)
        return json_response({})

    async def _forget(self, request: web.Request) -> web.Response:
        wanted, parts = (await read_json(request, _ForgetRequest)).device, self._parts
        key = await parts.bridge.ask(lambda: self._known(wanted))
        events = await parts.jobs.run_to_the_end(jobs.ForgetDevice(str(parts.setup.state_dir), key), int)
        await parts.bridge.ask(parts.pipeline.do_chores)  # so that the next page does not show it any more
        return json_response({"message": f"Forgot {events:,} events."})

    def _known(self, key: str) -> str:
        if (device := self._engine.home.devices.by_key.get(key)) is None:
            raise Refusal(404, "unknown_device", "There is no such device.")
        return device.key


def _other_words(device: Device) -> str:
    return f"{device.key} {device.area or ''} {device.category or ''}".casefold()
