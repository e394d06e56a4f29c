"""Which entities say something about people, and what each of them is."""

import re
from typing import NamedTuple

from firmware_bridge.device_record import DeviceRecord
from firmware_bridge.domains import CONTROLS, COVERINGS, ENTRANCES, facts_of
from firmware_bridge.event import Kind
from firmware_bridge.homeassistant.records import Attributes
from firmware_bridge.native import MAX_TEXT
from firmware_bridge.numbers import as_number

MAX_MEMBERS = 500
_THERMOSTATS = ("climate", "water_heater")
_ENTITY_ID = re.compile(r"[a-z_]{1,32}\.[a-z0-9_]{1,220}")
# The classes, units and names of entities that tell how a device is doing, and not what people do.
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
    """Whether an entity is a control, a sensor or a button. None for one that says nothing about people."""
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


def describe(
    entity: str, attributes: Attributes, registration: Registration, before: DeviceRecord, degrees: str | None
) -> DeviceRecord:
    """An entity's record. `degrees` is the home's unit of temperature, if the source tells it.

    Members, trackers and features come and go with the state, so those of the record `before` are kept.
    """
    domain, device_class = entity.partition(".")[0], text(attributes.device_class)
    is_control = domain in CONTROLS
    by_class = device_class in (*ENTRANCES, *COVERINGS) if is_control else device_class is not None
    named = attributes.entity_id or attributes.group_entities
    return DeviceRecord(
        label=text(attributes.friendly_name),
        category=device_class if by_class else domain,
        area=text(registration.area),
        identity=text(registration.identity),
        members=(entity_ids(named) or before.members) if is_control else (),
        hidden=registration.hidden,
        wraps=registration.wraps,
        unit=(degrees or _degrees(attributes)) if domain in _THERMOSTATS else _unit(domain, attributes),
        features=_features(attributes.supported_features, before.features) if is_control else None,
        user=text(attributes.user_id) if domain == "person" else None,
        trackers=_trackers(attributes, before.trackers) if domain == "person" else (),
    )


def _features(value: object, before: int | None) -> int | None:
    return value | (before or 0) if type(value) is int and 0 <= value < 1 << 62 else before


def _trackers(attributes: Attributes, before: tuple[str, ...]) -> tuple[str, ...]:
    """The recorder stores only the one that last placed the person."""
    source = (name for name in entity_ids(attributes.source) if name.startswith("device_tracker."))
    return entity_ids(attributes.device_trackers) or tuple(dict.fromkeys((*before, *source)))[:MAX_MEMBERS]


def _degrees(attributes: Attributes) -> str | None:
    """A room thermostat's limits show its unit: about 7 to 35 °C, or 45 to 95 °F."""
    low, high = as_number(attributes.min_temp), as_number(attributes.max_temp)
    if low is None or high is None:
        return None
    return "°C" if low < 32 else "°F" if low >= 40 and high <= 100 else None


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
    """The value cut to the longest text that is kept. None if it is empty or no text."""
    return value[:MAX_TEXT] or None if isinstance(value, str) else None
