"""Asks Home Assistant to do things. Each request has a connection of its own, and blocks its thread."""

import time
from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec

from firmware_bridge.homeassistant.api import Address, Api, Refused, Requester, Trouble

START_SECONDS = 8.0  # a call that cannot be sent within this time of its press is not sent at all
ANSWER_SECONDS = 8.0
_OPERATING_GROUPS = {"system-admin", "system-users"}


class ReadOnly(Refused):
    """The token's user may not operate devices."""


class EntityCall(msgspec.Struct, frozen=True):
    """A service such as `light.turn_on`, the one entity that it is for, and its other data."""

    service: str
    entity_id: str
    data: Mapping[str, object]


class UserAccount(msgspec.Struct, frozen=True):
    """One of Home Assistant's users."""

    id: str
    name: str | None = None
    is_owner: bool = False
    is_active: bool = False
    system_generated: bool = False
    group_ids: tuple[str, ...] = ()

    @property
    def is_admin(self) -> bool:
        return self.is_active and (self.is_owner or "system-admin" in self.group_ids)

    @property
    def may_operate(self) -> bool:
        return self.is_active and (self.is_owner or not _OPERATING_GROUPS.isdisjoint(self.group_ids))


class _Failure(msgspec.Struct):
    code: str = ""
    message: str = ""


class Caller(Requester):
    """Calls services and lists users. Any number of threads may use it."""

    def __init__(self, url: str, token: str, *, ca_file: Path | None = None) -> None:
        super().__init__(Address(url, ca_file), token)

    def call(self, calls: Sequence[EntityCall], asked: float) -> list[Trouble | None]:
        """What went wrong with each call, if anything. `asked` is the press's `time.monotonic()`.

        A call that is sent but not answered in time counts as sent: the device's state tells the rest.
        """
        results: dict[int | None, Trouble | None] = {}
        try:
            with self._connected() as api:
                if time.monotonic() - asked > START_SECONDS:
                    raise Trouble("Home Assistant answered too late, so nothing was sent")
                for call in calls:
                    results[_send(api, call)] = None
                _collect(api, results)
        except Trouble as trouble:
            return [*results.values(), *[trouble] * (len(calls) - len(results))]
        return list(results.values())

    def users(self) -> list[UserAccount]:
        """Raises `Refused` unless the token is an administrator's, and `Trouble` for any other failure."""
        with self._connected() as api:
            number = api.send("config/auth/list")
            answer = api.wait_for(lambda message: message.id == number, ANSWER_SECONDS)
            if not answer.success:
                raise Refused("Home Assistant tells its users only to an administrator")
            return msgspec.json.decode(answer.result, type=list[UserAccount])


def _send(api: Api, call: EntityCall) -> int:
    domain, _, service = call.service.partition(".")
    target = {"entity_id": call.entity_id}
    return api.send("call_service", domain=domain, service=service, service_data=call.data, target=target)


def _collect(api: Api, results: dict[int | None, Trouble | None]) -> None:
    deadline, unanswered = time.monotonic() + ANSWER_SECONDS, set(results)
    while unanswered:
        answer = api.wait_for(lambda message: message.id in unanswered, deadline - time.monotonic())
        unanswered.remove(answer.id)
        if not answer.success:
            failure = msgspec.json.decode(answer.error, type=_Failure | None) or _Failure()
            if "unauthorized" in (failure.code, failure.message.lower()):
                results[answer.id] = ReadOnly("Home Assistant's token is read-only")
            else:
                results[answer.id] = Refused("Home Assistant could not do it; its log has the cause")
