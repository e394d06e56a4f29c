"""The phones that have Home Assistant's companion app, and sending to one of them."""

import logging
from typing import Any, NamedTuple

from homeassistant.core import HomeAssistant
from homeassistant.exceptions import HomeAssistantError

_LOGGER = logging.getLogger(__name__)

MOBILE_APP = "mobile_app"


class Phone(NamedTuple):
    """One registration of the companion app."""

    id: str  # of its config entry
    name: str
    user_id: str
    webhook_id: str  # a secret, with which anybody could act as this phone


def find_phones(hass: HomeAssistant) -> dict[str, Phone]:
    """Those that take notifications, by id."""
    return {
        entry.entry_id: Phone(entry.entry_id, entry.title, entry.data["user_id"], entry.data["webhook_id"])
        for entry in hass.config_entries.async_entries(MOBILE_APP)
        if {"push_url", "push_websocket_channel"} & entry.data.get("app_data", {}).keys()
    }


async def async_notify(hass: HomeAssistant, phone: Phone, message: str, **fields: Any) -> bool:
    """Whether it was handed over.

    The actions `notify.mobile_app_NAME` go by the phone's name, so with two called "iPhone" they could reach
    the wrong person. This calls the service behind them, with the one registration as its target.
    """
    try:
        service = hass.data[MOBILE_APP]["notify"]
        await service.async_send_message(message, target=[phone.webhook_id], **fields)
    except (KeyError, HomeAssistantError):
        _LOGGER.debug("%s cannot be reached just now", phone.name)  # the error's text has the webhook id
        return False
    return True
