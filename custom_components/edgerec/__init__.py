"""The edgerec integration: a thin client that brings the daemon's lists to cards, scripts and phones."""

from hashlib import blake2s
from pathlib import Path

from homeassistant.components import frontend
from homeassistant.components.http import StaticPathConfig
from homeassistant.config_entries import SIGNAL_CONFIG_ENTRY_CHANGED, ConfigEntry, ConfigEntryChange
from homeassistant.const import Platform
from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers import config_validation as cv
from homeassistant.helpers.dispatcher import async_dispatcher_connect
from homeassistant.helpers.typing import ConfigType

from .card_api import async_register_card_commands
from .const import DOMAIN
from .coordinator import StatusCoordinator, async_end_away_notice
from .feeds import Feeds
from .hub import EdgerecEntry, Hub, client_for
from .presses import Presser
from .recorded_lights import async_register_recorded_lights
from .reminders import PhoneReminders, reminder_store
from .services import async_register_services

CONFIG_SCHEMA = cv.config_entry_only_config_schema(DOMAIN)

_PLATFORMS = (Platform.SENSOR, Platform.SWITCH)
_CARD_FOLDER = Path(__file__).parent / "card"


async def async_setup(hass: HomeAssistant, _config: ConfigType) -> bool:
    """These do not wait for the daemon, so that a card or a script can say that it is away."""
    async_register_card_commands(hass)
    async_register_recorded_lights(hass)
    async_register_services(hass)
    # The address changes with the files, so browsers may cache them and still get each update.
    path = f"/{DOMAIN}/{await hass.async_add_executor_job(_card_fingerprint)}"
    await hass.http.async_register_static_paths([StaticPathConfig(path, str(_CARD_FOLDER))])
    frontend.add_extra_js_url(hass, f"{path}/edgerec-card.js")

    @callback
    def end_notice_of_unused_entry(change: ConfigEntryChange, entry: ConfigEntry) -> None:
        if entry.domain == DOMAIN and (change is ConfigEntryChange.REMOVED or entry.disabled_by):
            async_end_away_notice(hass)

    async_dispatcher_connect(hass, SIGNAL_CONFIG_ENTRY_CHANGED, end_notice_of_unused_entry)
    return True


async def async_setup_entry(hass: HomeAssistant, entry: EdgerecEntry) -> bool:
    client = client_for(hass, dict(entry.data))
    coordinator = StatusCoordinator(hass, entry, client)
    await coordinator.async_config_entry_first_refresh()
    # Polling goes on even if every entity is disabled, since it also ends the repair notice.
    entry.async_on_unload(coordinator.async_add_listener(lambda: None))
    feeds, presser = Feeds(coordinator), Presser(hass, client)
    entry.async_on_unload(feeds.async_close)
    reminders = PhoneReminders(hass, entry, client, feeds, presser)
    await reminders.async_start()
    entry.runtime_data = Hub(client, coordinator, feeds, presser, reminders)
    await hass.config_entries.async_forward_entry_setups(entry, _PLATFORMS)
    return True


async def async_unload_entry(hass: HomeAssistant, entry: EdgerecEntry) -> bool:
    return await hass.config_entries.async_unload_platforms(entry, _PLATFORMS)


async def async_remove_entry(hass: HomeAssistant, entry: EdgerecEntry) -> None:
    await reminder_store(hass, entry).async_remove()


def _card_fingerprint() -> str:
    content = b"".join(path.read_bytes() for path in sorted(_CARD_FOLDER.glob("*.js")))
    return blake2s(content, digest_size=6).hexdigest()
