"""The one table of Home Assistant's domains. Devices of other ecosystems are classed by the same names."""

from typing import Literal, NamedTuple

from firmware_bridge.event import Kind, Level

# What an entity's state holds: a word such as `on`, a value that a person sets such as an option or a date,
# the time at which it was last used, or where somebody is.
StateForm = Literal["word", "value", "last use", "whereabouts"]


class Domain(NamedTuple):
    """What all entities of one domain have in common."""

    kind: Kind
    level: Level | None = None  # what can be set beside the state
    state_form: StateForm = "word"
    momentary: bool = False  # it runs, and so is never already in a state
    followed: bool = True  # False: not read from Home Assistant, though edgerec's own events may name it


DOMAINS: dict[str, Domain] = {
    "light": Domain("control", "brightness"),
    "cover": Domain("control", "position"),
    "valve": Domain("control", "position"),
    "fan": Domain("control", "speed"),
    "media_player": Domain("control", "volume"),
    "climate": Domain("control", "temperature"),
    "water_heater": Domain("control", "temperature"),
    "scene": Domain("control", state_form="last use", momentary=True),
    "script": Domain("control", momentary=True),
    **dict.fromkeys(("switch", "input_boolean", "humidifier", "remote", "vacuum"), Domain("control")),
    **dict.fromkeys(("lock", "siren", "alarm_control_panel", "lawn_mower"), Domain("control")),
    **dict.fromkeys(
        ("select", "input_select", "number", "input_number", "date", "time", "datetime", "input_datetime"),
        Domain("control", state_form="value"),
    ),
    **dict.fromkeys(("text", "input_text"), Domain("control", state_form="value", followed=False)),
    "event": Domain("button"),
    **dict.fromkeys(("button", "input_button"), Domain("button", state_form="last use")),
    **dict.fromkeys(("person", "device_tracker"), Domain("sensor", state_form="whereabouts")),
    **dict.fromkeys(("sensor", "binary_sensor", "automation", "sun", "weather"), Domain("sensor")),
    **dict.fromkeys(("calendar", "schedule", "timer"), Domain("sensor")),
    **dict.fromkeys(
        ("zone", "air_quality", "geo_location", "image", "update"), Domain("sensor", followed=False)
    ),
}
_NO_DOMAIN = Domain("control", followed=False)

CONTROLS = frozenset(name for name, domain in DOMAINS.items() if domain.kind == "control")
LEVEL_OF: dict[str, Level] = {name: domain.level for name, domain in DOMAINS.items() if domain.level}
# Classes that are narrower than a domain. A device's category is one of these, or a domain.
ENTRANCES = ("garage", "gate", "door")
COVERINGS = ("blind", "shade", "shutter", "curtain")
MOTOR = "motor"  # a cover that its firmware calls a shutter, whatever it moves
_DOMAIN_OF_CLASS = dict.fromkeys((*ENTRANCES, *COVERINGS, MOTOR), "cover")


def domain_of(key: str) -> str:
    """The domain that a device's name starts with, as in `light.hall`. Empty if it has none."""
    name, dot, _ = key.partition(".")
    return name if dot and (name := name.lower()) in DOMAINS else ""


def facts_of(category: str | None) -> Domain:
    """The row of a domain, or of a class within one. Anything else is taken for a plain control."""
    return DOMAINS.get(_DOMAIN_OF_CLASS.get(category or "", category or ""), _NO_DOMAIN)
