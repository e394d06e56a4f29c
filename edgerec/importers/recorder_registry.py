"""Reads the registries that lie beside the recorder's database in a configuration folder or a backup."""

from collections import Counter
from pathlib import Path

import msgspec

from firmware_bridge.errors import MalformedEvent
from firmware_bridge.homeassistant.entities import Registration
from firmware_bridge.homeassistant.records import decode, decode_each
from firmware_bridge.homeassistant.registry import RegistryRecord, registrations

_MAX_BYTES = 256 << 20


class _Stored(msgspec.Struct):
    data: dict[str, msgspec.Raw]


def read_registries(database: Path, skipped: Counter[str]) -> dict[str, Registration]:
    """Empty if there are none. The database itself has no areas, and does not say what wraps what."""

    def records(registry: str, *lists: str) -> list[RegistryRecord]:
        path = database.parent / ".storage" / f"core.{registry}_registry"
        try:
            if not path.is_file():
                return []
            with path.open("rb") as stream:
                data = decode(msgspec.json.Decoder(_Stored), stream.read(_MAX_BYTES)).data
        except (OSError, MalformedEvent):
            skipped[f"unreadable {registry} registry"] += 1
            return []
        return [r for key in lists if key in data for r in decode_each(RegistryRecord, data[key], skipped)]

    devices = records("device", "devices", "child_devices")
    return registrations(records("area", "areas"), devices, records("entity", "entities"))
