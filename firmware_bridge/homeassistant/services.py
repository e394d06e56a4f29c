"""Home Assistant's services: which one performs an action, and which action a call asks for."""

from collections.abc import Mapping

from firmware_bridge.domains import LEVEL_OF
from firmware_bridge.event import ABSENT, Level
from firmware_bridge.numbers import as_number

Data = dict[str, str | float]

_SWITCH = {"on": "turn_on", "off": "turn_off"}
_ARMED = ("home", "away", "night", "vacation", "custom_bypass")
# By domain and state. Where a service has several states, the first is the one that it asks for.
_SERVICES: dict[str, dict[str, str]] = {
    **dict.fromkeys(("light", "switch", "fan", "input_boolean", "humidifier", "siren", "remote"), _SWITCH),
    "cover": {
        "open": "open_cover",
        "opening": "open_cover",
        "closed": "close_cover",
        "closing": "close_cover",
    },
    "valve": {
        "open": "open_valve",
        "opening": "open_valve",
        "closed": "close_valve",
        "closing": "close_valve",
    },
    "lock": {
        "locked": "lock",
        "locking": "lock",
        "unlocked": "unlock",
        "unlocking": "unlock",
        "open": "open",
    },
    "media_player": {**_SWITCH, "playing": "media_play", "paused": "media_pause", "idle": "media_stop"},
    "vacuum": {
        "cleaning": "start",
        "returning": "return_to_base",
        "docked": "return_to_base",
        "paused": "pause",
        "idle": "stop",
    },
    "lawn_mower": {"mowing": "start_mowing", "returning": "dock", "docked": "dock", "paused": "pause"},
    "alarm_control_panel": {"disarmed": "alarm_disarm", **{f"armed_{m}": f"alarm_arm_{m}" for m in _ARMED}},
    "climate": {"off": "turn_off"},
    "water_heater": _SWITCH,
    "scene": {"on": "turn_on"},
    "script": {"on": "turn_on"},
}
# Services that take the state as a value: the service, and the key of that value.
_SETTERS = {
    "climate": ("set_hvac_mode", "hvac_mode"),
    "water_heater": ("set_operation_mode", "operation_mode"),
    **dict.fromkeys(("select", "input_select"), ("select_option", "option")),
    **dict.fromkeys(("number", "input_number"), ("set_value", "value")),
    **{domain: ("set_value", domain) for domain in ("date", "time", "datetime")},
    "input_datetime": ("set_datetime", "datetime"),
}
# The service and key that set each domain's level, and the level at which that key is 1.
_LEVELS: dict[str, tuple[str, str, int]] = {
    "light": ("turn_on", "brightness_pct", 1),
    "cover": ("set_cover_position", "position", 1),
    "valve": ("set_valve_position", "position", 1),
    "fan": ("set_percentage", "percentage", 1),
    "media_player": ("volume_set", "volume_level", 100),
    "climate": ("set_temperature", "temperature", 1),
    "water_heater": ("set_temperature", "temperature", 1),
}
_STATES = {
    (domain, service): state
    for domain, services in _SERVICES.items()
    for state, service in reversed(services.items())
} | {("climate", "turn_on"): "toggle"}  # the thermostat chooses its mode
# The bit of `supported_features` without which Home Assistant refuses a service.
_NEEDED_FEATURES = {
    f"{domain}.{service}": bit
    for domain, bits in {
        "climate": {"turn_off": 128},
        "water_heater": {"turn_on": 8, "turn_off": 8},
        "cover": {"open_cover": 1, "close_cover": 2, "set_cover_position": 4},
        "valve": {"open_valve": 1, "close_valve": 2, "set_valve_position": 4},
        "media_player": {"media_pause": 1, "volume_set": 4, "turn_on": 128, "turn_off": 256}
        | {"media_stop": 4096, "media_play": 16384},
        "vacuum": {"pause": 4, "stop": 8, "return_to_base": 16, "start": 8192},
        "lawn_mower": {"start_mowing": 1, "pause": 2, "dock": 4},
    }.items()
    for service, bit in bits.items()
}
_TOGGLES = ("toggle", "media_play_pause", "select_next", "select_previous", "increment", "decrement")


def service_for(
    entity: str, state: str | float, level: Level | None = None, features: int | None = None
) -> tuple[str, Data] | None:
    """The service that performs an action, and its data less the entity. A level's state is a number.

    `features` are the entity's `supported_features`, if known. None is returned if it has no such service.
    """
    found = _usual_service(entity, state, level)
    if found is None:
        return None
    domain, needed = entity.partition(".")[0], _NEEDED_FEATURES.get(found[0], 0)
    if domain in ("climate", "water_heater") and found[0].endswith((".turn_on", ".turn_off")):
        # Many cannot be turned off, but each can be set to a mode that it has reported.
        service, key = _SETTERS[domain]
        return found if (features or 0) & needed else (f"{domain}.{service}", {key: state})
    if features is None or not needed or features & needed:
        return found
    if domain in ("cover", "valve") and level is None:
        return service_for(entity, 100 if state in ("open", "opening") else 0, "position", features)
    return None


def _usual_service(entity: str, state: str | float, level: Level | None) -> tuple[str, Data] | None:
    domain, dot, _ = entity.partition(".")
    if not dot or state in ABSENT:
        return None
    value = as_number(state)
    if level is not None:
        if value is None or LEVEL_OF.get(domain) != level:
            return None
        service, key, units = _LEVELS[domain]
        amount = value if level == "temperature" else value / units if units > 1 else round(value)
        return f"{domain}.{service}", {key: amount}
    state = str(state)
    if state in _SERVICES.get(domain, ()):
        return f"{domain}.{_SERVICES[domain][state]}", {}
    if domain not in _SETTERS:
        return None
    service, key = _SETTERS[domain]
    if key == "value":
        return None if value is None else (f"{domain}.{service}", {key: value})
    if domain == "input_datetime" and " " not in state:
        key = "time" if ":" in state else "date"
    return f"{domain}.{service}", {key: state}


def requested(domain: str, service: str, data: Mapping[str, object]) -> tuple[str | None, float | None]:
    """The state and the level that a call asks of the entities of its domain."""
    state = "toggle" if service in _TOGGLES else _STATES.get((domain, service))
    level = None
    if domain in _LEVELS and service in (_LEVELS[domain][0], "turn_on"):
        _, key, units = _LEVELS[domain]
        if (level := as_number(data.get(key))) is not None:
            level *= units
        elif domain == "light" and (level := as_number(data.get("brightness"))) is not None:
            level = percent_of_brightness(level)
        if domain in ("light", "fan") and level is not None:
            return ("on", level) if level else ("off", None)
    if state is None and domain in _SETTERS and service.startswith(("set_", "select_")):
        key = _SETTERS[domain][1]
        value = (
            (data.get(key) or data.get("date") or data.get("time")) if key == "datetime" else data.get(key)
        )
        state = str(value) if isinstance(value, str | int | float) else None
    return state, level


def percent_of_brightness(brightness: float) -> float:
    return max(1.0, brightness / 2.55) if brightness > 0 else 0.0
