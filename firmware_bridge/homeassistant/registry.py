"""Home Assistant's registries: each entity's lasting id and area, and what it is to other entities."""

from collections.abc import Iterable
from typing import Any

import msgspec

from firmware_bridge.homeassistant.entities import Registration, entity_ids, text

UPDATES = ("entity_registry_updated", "device_registry_updated", "area_registry_updated")


class RegistryRecord(msgspec.Struct, gc=False):
    """An area, a device or an entity. Integrations put anything in these, so each field is checked."""

    id: Any = None
    entity_id: Any = None
    name: Any = None
    area_id: Any = None
    device_id: Any = None
    parent_device_id: Any = None
    entity_category: Any = None
    hidden_by: Any = None
    options: Any = None


Records = Iterable[RegistryRecord]


def registrations(areas: Records, devices: Records, entities: Records) -> dict[str, Registration]:
    """By entity id. An entity with no area has its device's, and a child device its parent's."""
    # The API calls an area's id `area_id`, and the registry's file `id`.
    names = {key: _name(area.name) for area in areas if (key := text(area.area_id or area.id))}
    devices_by_id = {key: device for device in devices if (key := text(device.id))}
    by_name = {name: entity for entity in entities if (name := text(entity.entity_id))}
    names_by_id = {key: name for name, entity in by_name.items() if (key := text(entity.id))}

    def area_of(entity: RegistryRecord) -> str | None:
        device = devices_by_id.get(text(entity.device_id) or "", entity)
        parent = devices_by_id.get(text(device.parent_device_id) or "", device)
        return names.get(text(entity.area_id) or text(device.area_id) or text(parent.area_id) or "")

    def wrapped_by(entity: RegistryRecord) -> tuple[str, ...]:
        """The switch behind an entity that "Show as" made, which is named by either of its ids."""
        shown = entity.options.get("switch_as_x") if isinstance(entity.options, dict) else None
        switch = text(shown.get("entity_id")) if isinstance(shown, dict) else None
        return entity_ids(names_by_id.get(switch, switch)) if switch else ()

    return {
        name: Registration(text(e.id), area_of(e), bool(e.entity_category), bool(e.hidden_by), wrapped_by(e))
        for name, e in by_name.items()
    }


def _name(value: object) -> str | None:
    return text(str(value) if type(value) in (int, float) else value)
