"""Polls the daemon's status for the entities, and keeps a repair notice up while the daemon is away."""

import logging
import time
from datetime import timedelta

from homeassistant.config_entries import ConfigEntry
from homeassistant.const import CONF_URL
from homeassistant.core import HomeAssistant, callback
from homeassistant.exceptions import ConfigEntryAuthFailed
from homeassistant.helpers import issue_registry
from homeassistant.helpers.update_coordinator import DataUpdateCoordinator, UpdateFailed
from homeassistant.util.hass_dict import HassKey

from .client import DaemonClient, DaemonError, Document, KeyRefused
from .const import DOMAIN

_LOGGER = logging.getLogger(__name__)

_POLL, _POLL_WHILE_AWAY = timedelta(seconds=30), timedelta(seconds=5)
_NOTICE_AFTER = 30.0  # seconds, so that an ordinary restart raises none
_ISSUE = "daemon_away"
# Not on the coordinator, since each retry of the set-up makes a new one.
_AWAY_SINCE: HassKey[float] = HassKey(f"{DOMAIN}_away_since")


class StatusCoordinator(DataUpdateCoordinator[Document]):
    """Holds the answer to `GET /api/status`."""

    config_entry: ConfigEntry

    def __init__(self, hass: HomeAssistant, entry: ConfigEntry, client: DaemonClient) -> None:
        super().__init__(hass, _LOGGER, config_entry=entry, name=DOMAIN, update_interval=_POLL)
        self.client = client

    async def _async_update_data(self) -> Document:
        try:
            status = await self.client.status()
        except KeyRefused as error:
            async_end_away_notice(self.hass)
            raise ConfigEntryAuthFailed(translation_domain=DOMAIN, translation_key=error.code) from None
        except DaemonError as error:
            self.update_interval = _POLL_WHILE_AWAY
            self._note_away()
            raise UpdateFailed(str(error)) from None
        self.update_interval = _POLL if status["ready"] else _POLL_WHILE_AWAY
        async_end_away_notice(self.hass)
        return status

    def _note_away(self) -> None:
        now = time.monotonic()
        if now - self.hass.data.setdefault(_AWAY_SINCE, now) >= _NOTICE_AFTER:
            issue_registry.async_create_issue(
                self.hass,
                DOMAIN,
                _ISSUE,
                is_fixable=False,
                severity=issue_registry.IssueSeverity.ERROR,
                translation_key=_ISSUE,
                translation_placeholders={"url": self.config_entry.data[CONF_URL]},
            )


@callback
def async_end_away_notice(hass: HomeAssistant) -> None:
    hass.data.pop(_AWAY_SINCE, None)
    issue_registry.async_delete_issue(hass, DOMAIN, _ISSUE)
