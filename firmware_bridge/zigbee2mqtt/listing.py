"""The lists on `bridge/devices` and `bridge/groups`, read an entry at a time and only the fields in use."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, TypeVar

from msgspec import Raw, Struct
from msgspec.json import Decoder

from firmware_bridge.errors import MalformedEvent, check_size
from firmware_bridge.tracking.message import decode
from firmware_bridge.tracking.nodes import MAX_DEVICES

MAX_LIST_BYTES = 4 * 2**20
MAX_LIST_VALUES = 400_000  # twice what a real list of the largest size holds

Entry = TypeVar("Entry")


class Expose(Struct, gc=False):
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
    description: str | None = None
    exposes: tuple[Expose, ...] = ()


class ListedScene(Struct):
    id: int
    name: str | None = None


class Endpoint(Struct):
    name: str | int | None = None
    scenes: tuple[ListedScene, ...] = ()


class ListedDevice(Struct):
    friendly_name: str
    ieee_address: str | None = None
    disabled: bool | None = False
    definition: Definition | None = None
    endpoints: dict[str, Endpoint] = {}


class Member(Struct):
    ieee_address: str
    endpoint: int | str = 1


class ListedGroup(Struct):
    id: int
    friendly_name: str
    members: tuple[Member, ...] = ()
    scenes: tuple[ListedScene, ...] = ()


def entries(payload: bytes, kind: type[Entry], skipped: Counter[str]) -> Iterator[Entry]:
    check_size(payload, MAX_LIST_BYTES, "too large")
    if payload.count(b",") > MAX_LIST_VALUES:
        raise MalformedEvent(f"the list is over the limit of {MAX_LIST_VALUES} values", "too large")
    raws = decode(payload, Decoder(list[Raw]), MAX_LIST_BYTES)
    if len(raws) > MAX_DEVICES:
        raise MalformedEvent(f"the list is over the limit of {MAX_DEVICES} devices", "too many devices")
    decoder = Decoder(kind)
    for raw in raws:
        try:
            yield decode(bytes(raw), decoder, MAX_LIST_BYTES)
        except MalformedEvent:
            skipped["unreadable entry in a device list"] += 1
