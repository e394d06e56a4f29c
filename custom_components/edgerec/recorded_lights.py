"""Tells the daemon how lights were set in the past.

The recorder stores no brightness or colour with a light's state. They survive only in the calls that it has
recorded, which no API of Home Assistant gives out.
"""

import voluptuous as vol
from homeassistant.components import websocket_api
from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers.recorder import get_instance, session_scope
from homeassistant.util.json import json_loads_object
from homeassistant.util.ulid import bytes_to_ulid

from .client import Document

_LONGEST_PERIOD = 7 * 86400  # seconds in one request
_ANSWERED_WITHIN = 10.0  # seconds from a call to the light's report
_SETTINGS = frozenset(
    {"brightness", "brightness_pct", "color_temp", "color_temp_kelvin", "kelvin", "color_name"}
    | {"hs_color", "rgb_color", "rgbw_color", "rgbww_color", "xy_color"}
)


@callback
def async_register_recorded_lights(hass: HomeAssistant) -> None:
    websocket_api.async_register_command(hass, _recorded_lights)


@websocket_api.require_admin
@websocket_api.websocket_command(
    {
        vol.Required("type"): "edgerec/recorded_lights",
        vol.Required("start"): vol.Coerce(float),
        vol.Required("end"): vol.Coerce(float),
    }
)
@websocket_api.async_response
async def _recorded_lights(
    hass: HomeAssistant, connection: websocket_api.ActiveConnection, msg: Document
) -> None:
    """Answers with each state of a light that a call set, and the settings in that call."""
    if "recorder" not in hass.config.components:
        connection.send_result(msg["id"], [])
    elif not 0 <= msg["end"] - msg["start"] <= _LONGEST_PERIOD:
        connection.send_error(msg["id"], websocket_api.ERR_INVALID_FORMAT, "Ask for at most 7 days at once")
    else:
        rows = await get_instance(hass).async_add_executor_job(_read, hass, msg["start"], msg["end"])
        connection.send_result(msg["id"], rows)


def _read(hass: HomeAssistant, start: float, end: float) -> list[Document]:
    from homeassistant.components.recorder.db_schema import EventData, Events, EventTypes, States, StatesMeta

    found = {}
    with session_scope(hass=hass, read_only=True) as session:
        lights = session.query(StatesMeta.metadata_id).filter(StatesMeta.entity_id.like("light.%"))
        rows = (
            session.query(
                StatesMeta.entity_id,
                States.last_updated_ts,
                States.last_changed_ts,
                States.context_id_bin,
                States.context_user_id_bin,
                EventData.shared_data,
            )
            .select_from(States)
            .join(StatesMeta, StatesMeta.metadata_id == States.metadata_id)
            .join(Events, Events.context_id_bin == States.context_id_bin)
            .join(EventTypes, EventTypes.event_type_id == Events.event_type_id)
            .join(EventData, EventData.data_id == Events.data_id)
            .filter(
                States.metadata_id.in_([light for (light,) in lights]),
                States.last_updated_ts.between(start, end),
                States.state == "on",
                EventTypes.event_type == "call_service",
                (States.last_updated_ts - Events.time_fired_ts).between(0, _ANSWERED_WITHIN),
            )
            .order_by(Events.time_fired_ts)  # of a script's several calls, the last before the state counts
        )
        for entity, when, changed, context, user, call in rows:
            if data := _settings_for(entity, json_loads_object(call)):
                found[entity, when] = {
                    "entity_id": entity,
                    "when": when,
                    "was_on": changed not in (None, when),  # only its attributes changed
                    "context_id": bytes_to_ulid(context),
                    "user_id": user.hex() if user else None,
                    "data": data,
                }
    return list(found.values())


def _settings_for(entity: str, call: Document) -> Document:
    """What the call asks of this light. One that names no entity is for an area, a device or a label."""
    data = call.get("service_data") or {}
    named = data.get("entity_id", entity)
    targets = [name.strip() for name in named.split(",")] if isinstance(named, str) else named or ()
    if call.get("domain") != "light" or not (entity in targets or "all" in targets):
        return {}
    return {key: value for key, value in data.items() if key in _SETTINGS}
