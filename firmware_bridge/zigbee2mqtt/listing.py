"""The lists on `bridge/devices` and `bridge/groups`, read an entry at a time and only the fields in use."""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import Any, TypeVar

from msgspec import Raw, Struct, defstruct
from msgspec.json import Decoder
from msgspec.structs import astuple

from firmware_bridge.client import MAX_LIST_BYTES
from firmware_bridge.errors import MalformedEvent, check_size
from firmware_bridge.tracking.message import decode
from firmware_bridge.tracking.nodes import MAX_DEVICES
from firmware_bridge.tracking.salvage import salvage

MAX_ENTRY_BYTES = 1 << 20  # 16 times the longest known definition
_FEW_VALUES = 400_000  # as many entries as this take about 20 MB

Entry = TypeVar("Entry")


class Expose(Struct, gc=False):
    """A value that a device reports or takes, or a group of such `features`."""

    type: str
    name: str | None = None
    property: str | None = None
    endpoint: str | int | None = None
    access: int = 3
    category: str | None = None
    value_on: Any = "ON"
    value_off: Any = "OFF"
    value_max: float | None = None
    values: tuple[Any, ...] = ()
    features: "tuple[Expose, ...]" = ()


class Definition(Struct):
    """What Zigbee2MQTT knows of a model."""

    description: str | None = None
    model: str | None = None
    exposes: tuple[Expose, ...] = ()


class ListedScene(Struct):
    """A scene that is stored in a device or group."""

    id: int
    name: str | None = None


class Endpoint(Struct):
    """One of the separately addressed parts of a device."""

    name: str | int | None = None
    scenes: tuple[ListedScene, ...] = ()


class ListedDevice(Struct):
    """An entry of `bridge/devices`."""

    friendly_name: str
    ieee_address: str | None = None
    disabled: bool | None = False
    definition: Definition | None = None
    endpoints: dict[str, Endpoint] = {}


class Member(Struct):
    """An endpoint that belongs to a group."""

    ieee_address: str
    endpoint: int | str = 1


class ListedGroup(Struct):
    """An entry of `bridge/groups`."""

    id: int
    friendly_name: str
    members: tuple[Member, ...] = ()
    scenes: tuple[ListedScene, ...] = ()


def entries(payload: bytes, kind: type[Entry], skipped: Counter[str]) -> Iterator[Entry]:
    """An odd field costs only itself, and an entry that cannot be read only that entry."""
    check_size(payload, MAX_LIST_BYTES, "too large")
    if payload.count(b",") > _FEW_VALUES:  # it could be millions of tiny entries, which would fill the memory
        raws = list(filter(None, astuple(decode(payload, _first_entries(), MAX_LIST_BYTES))))
    else:
        raws = decode(payload, Decoder(list[Raw]), MAX_LIST_BYTES)
    if len(raws) > MAX_DEVICES:
        raise MalformedEvent(f"the list is over the limit of {MAX_DEVICES} devices", "too large")
    decoder = Decoder(kind)
    for raw in raws:
        try:
            yield salvage(bytes(raw), decoder, MAX_ENTRY_BYTES, skipped)
        except MalformedEvent:
            skipped["unreadable entry in a device list"] += 1


@cache
def _first_entries() -> "Decoder[Any]":
    """Reads one entry more than the limit, and skips the rest of the list."""
    fields = [(f"entry{number}", Raw, Raw()) for number in range(MAX_DEVICES + 1)]
    return Decoder(defstruct("FirstEntries", fields, array_like=True))
