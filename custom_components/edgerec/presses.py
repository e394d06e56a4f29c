"""Performs a press as the user who made it, so that their rights hold and the logbook names them."""

import asyncio
from collections import deque
from collections.abc import Mapping, Sequence
from typing import Literal

import voluptuous as vol
from homeassistant.auth.models import User
from homeassistant.auth.permissions.const import POLICY_CONTROL
from homeassistant.core import Context, HomeAssistant
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers import config_validation as cv

from .client import DaemonClient, DaemonError, Document, Viewer

_REMEMBERED = 2000  # presses, as many as the daemon remembers
_TARGET_KEYS = frozenset(map(str, cv.TARGET_SERVICE_FIELDS))


def may_operate(user: User) -> bool:
    """The daemon sends MQTT commands itself, past Home Assistant's checks, so partial rights are too few."""
    return user.is_active and user.permissions.access_all_entities(POLICY_CONTROL)


class Presser:
    """The daemon checks and records each press, and says which services perform it."""

    def __init__(self, hass: HomeAssistant, client: DaemonClient) -> None:
        self._hass, self._client = hass, client
        self._performed: deque[str] = deque(maxlen=_REMEMBERED)

    async def async_perform(
        self,
        kind: Literal["press", "undo"],
        body: Mapping[str, object],
        user: User,
        context: Context,
        area: str | None = None,
    ) -> Document:
        """Returns the daemon's answer. Raises `HomeAssistantError` if anything was not done."""
        if not may_operate(user):
            raise DaemonError("read_only_user")
        answer = await self._client.post(kind, {**body, "perform": "caller"}, Viewer(user.id, area))
        calls = answer.pop("calls", ())
        if answer["press"] in self._performed:
            return answer  # a repeated request gets the first answer again
        self._performed.append(answer["press"])
        by_entity: dict[str, list[Document]] = {}
        for call in calls:
            _check(call)
            by_entity.setdefault(call["entity_id"], []).append(call)
        # One slow or broken device must not hold up the other steps of a routine.
        results = await asyncio.gather(
            *(self._call_in_order(own, context) for own in by_entity.values()), return_exceptions=True
        )
        for result in results:
            if isinstance(result, HomeAssistantError | vol.Invalid):
                raise DaemonError("not_sent", f"Home Assistant could not do it: {result}")
            if result is not None:
                raise result
        return answer

    async def _call_in_order(self, calls: Sequence[Document], context: Context) -> None:
        for call in calls:
            domain, _, service = call["service"].partition(".")
            target = {"entity_id": call["entity_id"]}
            await self._hass.services.async_call(
                domain, service, dict(call["data"]), blocking=True, context=context, target=target
            )


def _check(call: Document) -> None:
    """A call may reach one entity, through a service of that entity's domain or by turning it on or off."""
    entity, service = call["entity_id"], call["service"]
    own_domain = service.partition(".")[0] == entity.partition(".")[0]
    switches = service in ("homeassistant.turn_on", "homeassistant.turn_off")
    if "," in entity or not (own_domain or switches) or not _TARGET_KEYS.isdisjoint(call["data"]):
        raise DaemonError("not_edgerec")
