"""The dialogs: confirming the app, naming a daemon elsewhere, a new key, and the reminders' limits."""

from collections.abc import Mapping
from typing import Any

import voluptuous as vol
from homeassistant.config_entries import SOURCE_HASSIO, ConfigEntry, ConfigFlow, ConfigFlowResult, OptionsFlow
from homeassistant.const import CONF_API_KEY, CONF_URL, CONF_VERIFY_SSL
from homeassistant.core import callback
from homeassistant.helpers import selector
from homeassistant.helpers.service_info.hassio import HassioServiceInfo
from yarl import URL

from .client import DaemonError, Document, Viewer
from .const import CONF_DAILY_LIMIT, CONF_QUIET_FROM, CONF_QUIET_UNTIL, DEFAULT_OPTIONS, DOMAIN
from .hub import client_for

_USUAL_PORT = 8099
_KEY = {vol.Required(CONF_API_KEY): selector.TextSelector({"type": "password"})}
_CONNECTION = vol.Schema(
    {vol.Required(CONF_URL): str, **_KEY, vol.Optional(CONF_VERIFY_SSL, default=True): bool}
)
_OPTIONS = vol.Schema(
    {
        vol.Required(CONF_DAILY_LIMIT): selector.NumberSelector({"min": 1, "max": 20, "mode": "box"}),
        vol.Required(CONF_QUIET_FROM): selector.TimeSelector(),
        vol.Required(CONF_QUIET_UNTIL): selector.TimeSelector(),
    }
)
_ERRORS = {"invalid_auth": "invalid_auth", "forbidden": "not_a_service_key", "not_edgerec": "not_edgerec"}


class EdgerecConfigFlow(ConfigFlow, domain=DOMAIN):
    """A home has one daemon. The manifest does not say so, since the app could then not renew its key."""

    _discovered: Document

    @staticmethod
    @callback
    def async_get_options_flow(_entry: ConfigEntry) -> OptionsFlow:
        return ReminderOptionsFlow()

    async def async_step_user(self, user_input: Document | None = None) -> ConfigFlowResult:
        if self._async_current_entries(include_ignore=False):
            return self.async_abort(reason="single_instance_allowed")
        data, errors = await self._try(user_input)
        if data:
            return self.async_create_entry(title="edgerec", data=data)
        return self._form("user", _CONNECTION, user_input, errors)

    async def async_step_hassio(self, discovery_info: HassioServiceInfo) -> ConfigFlowResult:
        config = discovery_info.config
        url = URL.build(scheme="http", host=config["host"], port=config["port"])
        self._discovered = {CONF_URL: str(url), CONF_API_KEY: config["key"]}
        # With this id, Home Assistant removes the entry when the app is uninstalled.
        await self.async_set_unique_id(discovery_info.uuid)
        for entry in self._async_current_entries(include_ignore=False):
            if entry.source != SOURCE_HASSIO:
                return self.async_abort(reason="single_instance_allowed")
            return self.async_update_reload_and_abort(
                entry,
                unique_id=discovery_info.uuid,
                data_updates=self._discovered,
                reason="already_configured",
                reload_even_if_entry_is_unchanged=False,
            )
        self._abort_if_unique_id_configured()  # somebody has chosen to ignore it
        return await self.async_step_hassio_confirm()

    async def async_step_hassio_confirm(self, user_input: Document | None = None) -> ConfigFlowResult:
        if self._async_current_entries(include_ignore=False):
            return self.async_abort(reason="single_instance_allowed")
        data, errors = await self._try(None if user_input is None else self._discovered)
        if data:
            return self.async_create_entry(title="edgerec", data=data)
        self._set_confirm_only()
        return self.async_show_form(step_id="hassio_confirm", errors=errors)

    async def async_step_reauth(self, _data: Mapping[str, Any]) -> ConfigFlowResult:
        return await self.async_step_reauth_confirm()

    async def async_step_reauth_confirm(self, user_input: Document | None = None) -> ConfigFlowResult:
        entry = self._get_reauth_entry()
        data, errors = await self._try(user_input and {**entry.data, **user_input})
        if data:
            return self.async_update_reload_and_abort(entry, data=data)
        return self._form("reauth_confirm", vol.Schema(_KEY), None, errors)

    async def async_step_reconfigure(self, user_input: Document | None = None) -> ConfigFlowResult:
        entry = self._get_reconfigure_entry()
        data, errors = await self._try(user_input)
        if data:
            return self.async_update_reload_and_abort(entry, data=data)
        return self._form("reconfigure", _CONNECTION, user_input or entry.data, errors)

    async def _try(self, given: Document | None) -> tuple[Document | None, dict[str, str]]:
        """The entry's data if the daemon takes them, else the form's errors."""
        if given is None:
            return None, {}
        url, key = _daemon_url(given[CONF_URL]), given[CONF_API_KEY].strip()
        if url is None:
            return None, {CONF_URL: "invalid_url"}
        if not (key.isascii() and key.isalnum()):
            return None, {"base": "invalid_auth"}
        data = {**given, CONF_URL: url, CONF_API_KEY: key}
        client = client_for(self.hass, data)
        try:
            await client.status()
            await client.get("answers", Viewer(person="anybody else"))  # which only a service key may ask
        except DaemonError as error:
            if error.code != "not_ready":
                return None, {"base": _ERRORS.get(error.code, "cannot_connect")}
        return data, {}

    def _form(
        self, step: str, schema: vol.Schema, values: Mapping[str, Any] | None, errors: dict[str, str]
    ) -> ConfigFlowResult:
        shown = {name: value for name, value in (values or {}).items() if name != CONF_API_KEY}
        schema = self.add_suggested_values_to_schema(schema, shown)
        return self.async_show_form(step_id=step, data_schema=schema, errors=errors)


class ReminderOptionsFlow(OptionsFlow):
    """The limits on phone reminders. They are read for each list, so nothing needs reloading."""

    async def async_step_init(self, user_input: Document | None = None) -> ConfigFlowResult:
        if user_input is not None:
            return self.async_create_entry(data=user_input)
        values = DEFAULT_OPTIONS | dict(self.config_entry.options)
        schema = self.add_suggested_values_to_schema(_OPTIONS, values)
        return self.async_show_form(step_id="init", data_schema=schema)


def _daemon_url(text: str) -> str | None:
    """Takes a bare host, or an address as a browser shows it. None if it is neither."""
    text = text.strip()
    try:
        url = URL(text if "://" in text else f"http://{text}")
        if "://" not in text and url.explicit_port is None:
            url = url.with_port(_USUAL_PORT)
    except ValueError:
        return None
    if url.scheme not in ("http", "https") or not url.host or " " in text or url.user or url.password:
        return None
    return str(url.with_query(None).with_fragment(None)).rstrip("/")
