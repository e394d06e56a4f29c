"""Creates edgerec's automations in Home Assistant, lists them, and removes them."""

import http.client
import re
import time
from collections.abc import Mapping
from contextlib import closing
from http import HTTPStatus
from urllib.parse import urlsplit

import msgspec

from firmware_bridge.homeassistant.api import CONNECT_SECONDS, Api, Refused, Requester, Trouble

LABEL = "edgerec"
LOAD_SECONDS = 15.0  # that Home Assistant gets to load a new automation; a Raspberry Pi needs a few
_PREFIX = "edgerec_"  # of an automation's id. Those without it are never changed or removed
_OFFER_ID = re.compile(r"[0-9a-f]{1,32}")
_POLL_SECONDS = 0.1
_MAX_REPLY = 4096  # bytes that are read of an answer
_NOT_ADMINISTRATOR = (
    "Only an administrator of Home Assistant can change automations, and edgerec's user is none"
)
_NOT_LOADED = (
    "Home Assistant did not load the automation. Its configuration.yaml needs the line "
    "`automation: !include automations.yaml`"
)


class CreatedAutomation(msgspec.Struct, frozen=True):
    """An automation that edgerec made from an offer, as Home Assistant has it now."""

    offer_id: str
    entity_id: str
    alias: str
    enabled: bool


class _Attributes(msgspec.Struct):
    id: object = None
    friendly_name: object = None


class _EntityState(msgspec.Struct):
    entity_id: str
    state: str
    attributes: _Attributes


class _Label(msgspec.Struct):
    label_id: str
    name: str


class _User(msgspec.Struct):
    is_admin: bool


class _Reply(msgspec.Struct):
    message: str = ""


class AutomationEditor(Requester):
    """Edits Home Assistant's automations with an administrator's token. It keeps no record of its own.

    Each call blocks while it connects and asks, and raises `Trouble` with a sentence for the owner.
    """

    def created(self) -> list[CreatedAutomation]:
        with self._connected() as api:
            return _created(api)

    def create(self, offer_id: str, config: Mapping[str, object]) -> CreatedAutomation:
        """One that already exists is left as it is, since its owner may have edited it."""
        path = self._path(offer_id)
        with self._connected() as api:
            _require_administrator(api)
            if existing := _find(api, offer_id):
                return existing
            self._request("POST", path, config)
            deadline = time.monotonic() + LOAD_SECONDS
            while not (made := _find(api, offer_id)):
                if time.monotonic() > deadline:
                    self._request("DELETE", path)
                    raise Trouble(_NOT_LOADED)
                time.sleep(_POLL_SECONDS)
            api.ask("config/entity_registry/update", object, entity_id=made.entity_id, labels=[_label(api)])
            return made

    def remove(self, offer_id: str) -> None:
        """Removing one that is already gone does nothing."""
        path = self._path(offer_id)
        with self._connected() as api:
            _require_administrator(api)
            if _find(api, offer_id):
                self._request("DELETE", path)
                deadline = time.monotonic() + LOAD_SECONDS
                while _find(api, offer_id) and time.monotonic() < deadline:
                    time.sleep(_POLL_SECONDS)

    def _path(self, offer_id: str) -> str:
        if not _OFFER_ID.fullmatch(offer_id):
            raise Refused("That is not the id of an automation that edgerec offered")
        base = urlsplit(self._address.uri).path.removesuffix("/websocket").removesuffix("/api")
        return f"{base}/api/config/automation/config/{_PREFIX}{offer_id}"

    def _request(self, method: str, path: str, body: Mapping[str, object] | None = None) -> None:
        """`http.client` uses no proxy and follows no redirect, so the token goes nowhere else."""
        host, port, tls = self._address.host, self._address.port, self._address.tls
        if tls is None:
            connection = http.client.HTTPConnection(host, port, timeout=CONNECT_SECONDS)
        else:
            connection = http.client.HTTPSConnection(host, port, timeout=CONNECT_SECONDS, context=tls)
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json"}
        with closing(connection):
            connection.request(method, path, None if body is None else msgspec.json.encode(body), headers)
            reply = connection.getresponse()
            if reply.status != HTTPStatus.OK:
                raise Refused(_why_refused(reply.status, reply.read(_MAX_REPLY)))


def _require_administrator(api: Api) -> None:
    """Home Assistant counts a forbidden request as a failed sign-in, and may then ban the address."""
    if not api.ask("auth/current_user", _User).is_admin:
        raise Refused(_NOT_ADMINISTRATOR)


def _why_refused(status: int, body: bytes) -> str:
    if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
        return _NOT_ADMINISTRATOR
    if status == HTTPStatus.NOT_FOUND:
        return "Home Assistant's automation editor is off. Its configuration.yaml needs the line `config:`"
    if status == HTTPStatus.BAD_REQUEST:
        try:
            return f"Home Assistant refused the automation: {msgspec.json.decode(body, type=_Reply).message}"
        except msgspec.DecodeError:
            pass
    return f"Home Assistant answered with status {status}"


def _created(api: Api) -> list[CreatedAutomation]:
    return [
        CreatedAutomation(
            key.removeprefix(_PREFIX),
            entity.entity_id,
            str(entity.attributes.friendly_name or entity.entity_id),
            entity.state == "on",
        )
        for entity in api.ask("get_states", list[_EntityState])
        if entity.entity_id.startswith("automation.")
        and isinstance(key := entity.attributes.id, str)
        and key.startswith(_PREFIX)
        and _OFFER_ID.fullmatch(key.removeprefix(_PREFIX))
    ]


def _find(api: Api, offer_id: str) -> CreatedAutomation | None:
    return next((made for made in _created(api) if made.offer_id == offer_id), None)


def _label(api: Api) -> str:
    """The id of edgerec's label, which is created on first use."""
    for label in api.ask("config/label_registry/list", list[_Label]):
        if label.name.casefold() == LABEL:
            return label.label_id
    return api.ask("config/label_registry/create", _Label, name=LABEL).label_id
