"""What a loaded entry holds, and how the card and the action find it."""

from contextlib import suppress
from dataclasses import dataclass

from homeassistant.config_entries import ConfigEntry, ConfigEntryState
from homeassistant.const import CONF_API_KEY, CONF_URL, CONF_VERIFY_SSL
from homeassistant.core import HomeAssistant
from homeassistant.exceptions import ServiceValidationError
from homeassistant.helpers import area_registry
from homeassistant.helpers.aiohttp_client import async_get_clientsession

from .client import DaemonClient, DaemonError, Document
from .const import DOMAIN
from .coordinator import StatusCoordinator
from .feeds import Feeds
from .presses import Presser
from .reminders import PhoneReminders


@dataclass(frozen=True)
class Hub:
    """The connection to one daemon."""

    client: DaemonClient
    coordinator: StatusCoordinator
    feeds: Feeds
    presser: Presser
    reminders: PhoneReminders


EdgerecEntry = ConfigEntry[Hub]


def client_for(hass: HomeAssistant, data: Document) -> DaemonClient:
    session = async_get_clientsession(hass, data.get(CONF_VERIFY_SSL, True))
    return DaemonClient(session, data[CONF_URL], data[CONF_API_KEY])


async def async_find_hub(hass: HomeAssistant) -> Hub:
    """Raises `HomeAssistantError` unless the integration is loaded."""
    entries = hass.config_entries.async_entries(DOMAIN, include_ignore=False, include_disabled=False)
    if not entries:
        raise ServiceValidationError(translation_domain=DOMAIN, translation_key="not_set_up")
    entry = entries[0]
    if entry.state is ConfigEntryState.SETUP_RETRY:
        # Retries come to be minutes apart, and somebody is waiting now.
        with suppress(DaemonError):
            await client_for(hass, dict(entry.data)).status()
            if entry.state is ConfigEntryState.SETUP_RETRY:
                await hass.config_entries.async_reload(entry.entry_id)
    if entry.state is not ConfigEntryState.LOADED:
        raise DaemonError("cannot_connect")
    return entry.runtime_data


def area_name(hass: HomeAssistant, area: str | None) -> str | None:
    """The daemon knows rooms by name. `area` is a room's id, name or alias."""
    if not area:
        return None
    areas = area_registry.async_get(hass)
    found = areas.async_get_area(area) or areas.async_get_area_by_name(area)
    found = found or next(iter(areas.async_get_areas_by_alias(area)), None)
    if found is None:
        raise ServiceValidationError(
            translation_domain=DOMAIN, translation_key="unknown_area", translation_placeholders={"area": area}
        )
    return found.name
