"""Diagnostics that can be attached to a public bug report: no key, address, device or person."""

from typing import Any

from homeassistant.core import HomeAssistant

from .hub import EdgerecEntry

# The others name devices, files or addresses.
_HARMLESS = ("version", "ready", "since", "recording", "paused", "events", "actions", "hit_rate", "dropped")


async def async_get_config_entry_diagnostics(_hass: HomeAssistant, entry: EdgerecEntry) -> dict[str, Any]:
    about = {"source": entry.source, "state": entry.state.value, "options": dict(entry.options)}
    if (hub := getattr(entry, "runtime_data", None)) is None:
        return about
    status = hub.coordinator.data
    return about | {
        "reachable": hub.coordinator.last_update_success,
        "status": {key: status.get(key) for key in _HARMLESS},
        "troubles": len(status.get("trouble", ())),
        "streams": len(hub.feeds),
        "reminders": hub.reminders.counts(),
    }
