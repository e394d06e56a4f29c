"""Which entities say something about people, and what each of them is."""

import re
from typing import NamedTuple

from firmware_bridge.device_record import DeviceRecord
from firmware_bridge.domains import CONTROLS, COVERINGS, ENTRANCES, facts_of
from firmware_bridge.event import Kind
from firmware_bridge.homeassistant.records import Attributes
from firmware_bridge.native import MAX_TEXT

MAX_MEMBERS = 500
_ENTITY_ID = re.compile(r"[a-z_]{1,32}\.[a-z0-9_]{1,220}")
_IDLE_CLASSES = frozenset(
    {"battery", "signal_strength", "voltage", "frequency", "power_factor", "reactive_power", "apparent_power"}
    | {"energy", "reactive_energy", "monetary", "data_size", "data_rate", "distance", "duration"}
    | {"timestamp", "date", "uptime", "update", "identify", "restart"}
)
_IDLE_UNITS = frozenset(
    {"dBm", "lqi", "V", "mV", "Hz", "Wh", "kWh", "MWh", "km", "mi", "MiB", "GiB", "MB", "GB"}
)
# The CSV downloads have no attributes, and many integrations set no class, so the name must tell too.
_IDLE_NAME = re.compile(
    r"[._](battery|battery_(level|low|state|voltage)|energy|energy_(total|today|yesterday)|voltage)(_\d+)?$"
    r"|[._](link_?quality|lqi|rssi|signal|uptime|last_seen|firmware|cpu|memory|disk|backup)(_|$)"
)
_SECRET_NAME = re.compile(
    r"[._](pin|pincode|code|passcode|password|token|secret|lat|lon|lng|latitude|longitude|altitude|gps"
    r"|location|address|city|postcode|zip|ssid|bssid|ip|mac)(_|$)"
)


class Registration(NamedTuple):
    """An entity's entry in the registry."""

    identity: str | None = None
    area: str | None = None
    auxiliary: bool = False  # a configuration or diagnostic entity
    hidden: bool = False
    wraps: tuple[str, ...] = ()


def kind_of(entity: str, attributes: Attributes | None = None) -> Kind | None:
    """None for an entity that is left out."""
    domain, _, name = entity.partition(".")
    facts = facts_of(domain)
    kind = facts.kind
    if not facts.followed or not _ENTITY_ID.fullmatch(entity):
        return None
    if name.startswith("edgerec_"):
        return kind if domain in ("button", "automation") else None
    if domain in ("sensor", "number", "input_number") and _SECRET_NAME.search(entity):
        return None
    if domain in ("sensor", "binary_sensor", "event", "button"):
        if _IDLE_NAME.search(entity) or (attributes is not None and _is_idle(attributes)):
            return None
        if domain == "sensor" and name.endswith(("_action", "_click")) and "hvac" not in name:
            return "button"  # how Zigbee2MQTT shows a remote, where it has no event entity
    return kind


def _is_idle(attributes: Attributes) -> bool:
    return (
        text(attributes.device_class) in _IDLE_CLASSES
        or text(attributes.unit_of_measurement) in _IDLE_UNITS
        or attributes.state_class in ("total", "total_increasing")
    )


def describe(entity: str, attributes: Attributes, registration: Registration) -> DeviceRecord:
    domain, device_class = entity.partition(".")[0], text(attributes.device_class)
    is_control = domain in CONTROLS
    by_class = device_class in (*ENTRANCES, *COVERINGS) if is_control else device_class is not None
    named = attributes.entity_id or attributes.group_entities
    return DeviceRecord(
        label=text(attributes.friendly_name),
        category=device_class if by_class else domain,
        area=text(registration.area),
        identity=text(registration.identity),
        members=entity_ids(named) if is_control else (),
        hidden=registration.hidden,
        wraps=registration.wraps,
        unit=_unit(domain, attributes),
        user=text(attributes.user_id) if domain == "person" else None,
        trackers=entity_ids(attributes.device_trackers) if domain == "person" else (),
    )


def _unit(domain: str, attributes: Attributes) -> str | None:
    if domain not in ("sensor", "number", "input_number"):
        return None
    classless = not (attributes.device_class or attributes.state_class)
    return text(attributes.unit_of_measurement) or ("" if classless else None)


def entity_ids(value: object) -> tuple[str, ...]:
    """From a list, or from a text with commas."""
    names = value.split(",") if isinstance(value, str) else value if isinstance(value, list) else ()
    cleaned = (name.strip().lower() for name in names[:MAX_MEMBERS] if isinstance(name, str))
    return tuple(name for name in cleaned if _ENTITY_ID.fullmatch(name))


def text(value: object) -> str | None:
    return value[:MAX_TEXT] or None if isinstance(value, str) else None
