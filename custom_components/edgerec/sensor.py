"""The daemon's status and its hit rate."""

from typing import Any

from homeassistant.components.sensor import SensorDeviceClass, SensorEntity, SensorStateClass
from homeassistant.const import PERCENTAGE, EntityCategory
from homeassistant.core import HomeAssistant
from homeassistant.helpers.entity_platform import AddConfigEntryEntitiesCallback

from .entity import StatusEntity
from .hub import EdgerecEntry

PARALLEL_UPDATES = 0


async def async_setup_entry(
    _hass: HomeAssistant, entry: EdgerecEntry, async_add_entities: AddConfigEntryEntitiesCallback
) -> None:
    async_add_entities([StatusSensor(entry, "status"), HitRateSensor(entry, "hit_rate")])


class StatusSensor(StatusEntity, SensorEntity):
    """What the daemon is doing. The attribute `trouble` says what is wrong, if anything."""

    _attr_device_class = SensorDeviceClass.ENUM
    _attr_entity_category = EntityCategory.DIAGNOSTIC
    _attr_options = ["running", "paused", "relearning", "trouble"]  # noqa: RUF012

    @property
    def native_value(self) -> str:
        status = self.coordinator.data
        if status.get("trouble"):
            return "trouble"
        if not status["ready"]:
            return "relearning"
        return "paused" if status.get("paused") else "running"

    @property
    def extra_state_attributes(self) -> dict[str, Any]:
        return {"trouble": self.coordinator.data.get("trouble", [])}


class HitRateSensor(StatusEntity, SensorEntity):
    """How often a person's action was on the household's list, since the daemon started."""

    _attr_entity_category = EntityCategory.DIAGNOSTIC
    _attr_native_unit_of_measurement = PERCENTAGE
    _attr_state_class = SensorStateClass.MEASUREMENT
    _attr_suggested_display_precision = 0

    @property
    def native_value(self) -> float | None:
        return _percent(self._rates.get("listed"))

    @property
    def extra_state_attributes(self) -> dict[str, Any]:
        return {"first": _percent(self._rates.get("hr@1")), "actions": self._rates.get("targets", 0)}

    @property
    def _rates(self) -> dict[str, Any]:
        return self.coordinator.data.get("hit_rate", {})


def _percent(share: float | None) -> float | None:
    return None if share is None else round(100 * share, 1)
