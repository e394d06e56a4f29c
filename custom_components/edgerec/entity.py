"""What the entities share."""

from homeassistant.helpers.device_registry import DeviceEntryType, DeviceInfo
from homeassistant.helpers.entity import Entity
from homeassistant.helpers.update_coordinator import CoordinatorEntity

from .const import DOMAIN
from .coordinator import StatusCoordinator
from .hub import EdgerecEntry


class EdgerecEntity(Entity):
    """Belongs to the one device. Each has an entity category, which keeps it out of what edgerec learns."""

    _attr_has_entity_name = True

    def __init__(self, entry: EdgerecEntry, key: str) -> None:
        self._attr_unique_id = f"{entry.entry_id}-{key}"
        self._attr_device_info = DeviceInfo(
            identifiers={(DOMAIN, entry.entry_id)},
            name="edgerec",
            entry_type=DeviceEntryType.SERVICE,
            sw_version=entry.runtime_data.coordinator.data["version"],
        )


class StatusEntity(CoordinatorEntity[StatusCoordinator], EdgerecEntity):
    """Shows a part of the daemon's status, and is unavailable while the daemon is away."""

    def __init__(self, entry: EdgerecEntry, key: str) -> None:
        CoordinatorEntity.__init__(self, entry.runtime_data.coordinator)
        EdgerecEntity.__init__(self, entry, key)
        self._attr_translation_key = key
