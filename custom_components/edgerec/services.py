"""The action `edgerec.get_list`, for scripts and voice."""

import voluptuous as vol
from homeassistant.auth.permissions.const import POLICY_READ
from homeassistant.core import HomeAssistant, ServiceCall, ServiceResponse, SupportsResponse, callback
from homeassistant.exceptions import ServiceValidationError, Unauthorized, UnknownUser
from homeassistant.helpers import config_validation as cv

from .client import Viewer
from .const import DOMAIN
from .hub import area_name, async_find_hub

_SCHEMA = vol.Schema({vol.Optional("person"): cv.entity_domain("person"), vol.Optional("area"): cv.string})
_RETURNED = ("time", "person", "area", "recommendations", "routines", "reminders")


@callback
def async_register_services(hass: HomeAssistant) -> None:
    hass.services.async_register(DOMAIN, "get_list", _get_list, _SCHEMA, SupportsResponse.ONLY)


async def _get_list(call: ServiceCall) -> ServiceResponse:
    viewer = Viewer(await _whose_list(call), area_name(call.hass, call.data.get("area")))
    listed = await (await async_find_hub(call.hass)).client.get("list", viewer)
    return {key: listed.get(key) for key in _RETURNED}


async def _whose_list(call: ServiceCall) -> str | None:
    """The named person's, else the caller's own. Only administrators and automations may name another."""
    named = _user_of(call.hass, call.data["person"]) if "person" in call.data else None
    if call.context.user_id is None:
        return named
    user = await call.hass.auth.async_get_user(call.context.user_id)
    if user is None:
        raise UnknownUser(call.context)
    may_name = user.is_admin or named in (None, user.id)
    if not (may_name and user.permissions.access_all_entities(POLICY_READ)):
        raise Unauthorized(call.context)
    return named or (None if user.system_generated else user.id)


def _user_of(hass: HomeAssistant, person: str) -> str:
    if (state := hass.states.get(person)) and (user_id := state.attributes.get("user_id")):
        return user_id
    raise ServiceValidationError(
        translation_domain=DOMAIN, translation_key="no_user", translation_placeholders={"person": person}
    )
