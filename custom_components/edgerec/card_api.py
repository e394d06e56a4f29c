"""The WebSocket commands of the card. Each acts for the signed-in user, and cannot name another."""

from typing import Any

import voluptuous as vol
from homeassistant.auth.models import User
from homeassistant.auth.permissions.const import POLICY_READ
from homeassistant.components import websocket_api
from homeassistant.components.websocket_api import ActiveConnection
from homeassistant.core import HomeAssistant, callback
from homeassistant.exceptions import HomeAssistantError

from .client import DaemonError, Document, Viewer
from .hub import Hub, area_name, async_find_hub
from .presses import may_operate

_ID = vol.All(str, vol.Match(r"^[\w-]{1,100}\Z"))
_TEXT = vol.All(str, vol.Length(max=300))
_READ_ONLY = {"code": "read_only_user", "text": "Your user may not operate devices, so the tiles only show."}


def _command(name: str, **fields: object) -> Any:
    """Declares a command whose handler returns its result. A refusal is sent to the card, and not logged."""
    schema = {vol.Required(field): kind for field, kind in fields.items()}
    schema |= {vol.Required("type"): f"edgerec/{name}", vol.Optional("area"): _TEXT}

    def declare(handler: Any) -> Any:
        @websocket_api.websocket_command(schema)
        @websocket_api.async_response
        async def respond(hass: HomeAssistant, connection: ActiveConnection, msg: Document) -> None:
            try:
                # A list names devices from all over the home.
                if not connection.user.permissions.access_all_entities(POLICY_READ):
                    raise DaemonError("forbidden")
                viewer = Viewer(connection.user.id, area_name(hass, msg.get("area")))
                hub = await async_find_hub(hass)
                connection.send_result(msg["id"], await handler(hub, connection, msg, viewer))
            except HomeAssistantError as error:
                code = getattr(error, "code", None) or error.translation_key or "failed"
                connection.send_error(msg["id"], code, f"{str(error).rstrip('.')}.")

        return respond

    return declare


@_command("subscribe")
async def _subscribe(hub: Hub, connection: ActiveConnection, msg: Document, viewer: Viewer) -> None:
    @callback
    def forward(message: Document) -> None:
        if "list" in message:
            message = {"list": _as_seen_by(connection.user, message["list"])}
        connection.send_event(msg["id"], message)

    connection.subscriptions[msg["id"]] = hub.feeds.async_listen(viewer, forward)


@_command(
    "press",
    body={
        vol.Required("id"): _ID,
        vol.Optional("shown"): _ID,
        vol.Optional("request"): _ID,
        vol.Optional("confirmed"): bool,
        vol.Optional("remember"): bool,
    },
)
async def _press(hub: Hub, connection: ActiveConnection, msg: Document, viewer: Viewer) -> Document:
    _keep_to_administrators("remember", connection, msg)
    context = connection.context(msg)
    return await hub.presser.async_perform("press", msg["body"], connection.user, context, viewer.area)


@_command("undo", body={vol.Required("press"): _ID, vol.Optional("confirmed"): bool})
async def _undo(hub: Hub, connection: ActiveConnection, msg: Document, _viewer: Viewer) -> Document:
    return await hub.presser.async_perform("undo", msg["body"], connection.user, connection.context(msg))


@_command("outcome", press=_ID)
async def _outcome(hub: Hub, _connection: ActiveConnection, msg: Document, viewer: Viewer) -> Document:
    return await hub.client.get(f"presses/{msg['press']}", viewer)


@_command(
    "answer",
    body={
        vol.Required("id"): _ID,
        vol.Required("answer"): vol.In(("dismiss", "never", "restore")),
        vol.Optional("everybody"): bool,
    },
)
async def _answer(hub: Hub, connection: ActiveConnection, msg: Document, viewer: Viewer) -> Document:
    _keep_to_administrators("everybody", connection, msg)
    return await hub.client.post("answer", msg["body"], viewer)


@_command("answers")
async def _answers(hub: Hub, connection: ActiveConnection, _msg: Document, viewer: Viewer) -> list[Document]:
    answers = (await hub.client.get("answers", viewer))["answers"]
    return [{**one, "restorable": connection.user.is_admin or not one["everybody"]} for one in answers]


@_command("search", text=_TEXT)
async def _search(hub: Hub, connection: ActiveConnection, msg: Document, viewer: Viewer) -> list[Document]:
    return _operable_by(connection.user, (await hub.client.get("search", viewer, q=msg["text"]))["results"])


def _keep_to_administrators(field: str, connection: ActiveConnection, msg: Document) -> None:
    if msg["body"].get(field) and not connection.user.is_admin:
        raise DaemonError("forbidden", "Only an administrator may do that.")


def _as_seen_by(user: User, listed: Document) -> Document:
    """The daemon's list is for a service that may do anything. This is what one user may do of it."""
    rows = ("recommendations", "more", "routines", "reminders")
    return {
        **listed,
        **{row: _operable_by(user, listed.get(row, [])) for row in rows},
        "owner": user.is_admin and listed.get("owner", False),
        "notices": listed.get("notices", []) + ([] if may_operate(user) else [_READ_ONLY]),
    }


def _operable_by(user: User, entries: list[Document]) -> list[Document]:
    allowed = may_operate(user)
    return [{**one, "operable": allowed and (one["operable"] or one["in_home_assistant"])} for one in entries]


@callback
def async_register_card_commands(hass: HomeAssistant) -> None:
    for command in (_subscribe, _press, _undo, _outcome, _answer, _answers, _search):
        websocket_api.async_register_command(hass, command)
