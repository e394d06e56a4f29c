"""Home Assistant's registries: each entity's lasting id, its area, and whether it is only a setting."""

import msgspec

from firmware_bridge.homeassistant.api import Api
from firmware_bridge.homeassistant.entities import Registration

UPDATES = ("entity_registry_updated", "device_registry_updated", "area_registry_updated")


class _Record(msgspec.Struct, gc=False):
    id: str | None = None
    entity_id: str = ""
    name: str | None = None
    area_id: str | None = None
    device_id: str | None = None
    entity_category: str | None = None
    hidden_by: str | None = None


def fetch_registry(api: Api) -> dict[str, Registration]:
    areas, devices, entities = (
        api.ask(f"config/{name}_registry/list", list[_Record]) for name in ("area", "device", "entity")
    )
    names = {area.area_id: area.name for area in areas}
    device_areas = {device.id: device.area_id for device in devices}
    return {
        e.entity_id: Registration(
            e.id,
            names.get(e.area_id or device_areas.get(e.device_id)),
            bool(e.entity_category),
            bool(e.hidden_by),
        )
        for e in entities
    }
