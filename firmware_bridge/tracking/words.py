"""The words that devices use for their states, and what a name tells about a device."""

import re
from collections.abc import Mapping

# By the payload in lower case. An empty state is a known word that tells nothing.
Words = Mapping[str, str]

ON_OFF: Words = {"on": "on", "off": "off", "true": "on", "false": "off", "1": "on", "0": "off"}
SWITCHING: Words = {**ON_OFF, "toggle": "toggle"}
MOVING: Words = {"open": "open", "close": "closed", "toggle": "toggle", "stop": ""}
MODES: Words = {mode: mode for mode in ("off", "heat", "cool", "auto", "heat_cool", "dry", "fan_only")}

_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])|[\W_\d]+")
_HARMLESS = re.compile(
    r"\b(lights?|lamps?|licht|lampe|led|radiator|thermostat\w*|blinds?|curtains?|shades?)\b"
)
_VALVE = r"[vw]alves?|ventil|irrigation|sprinklers?|watering|water timer|gas lock"
_GUARDED = {
    "switch": {
        "valve": _VALVE,
        "siren": "sirene?",
        "garage": "garage ?(door|opener|tor)|garagentor",
        "gate": "gate",
        "door": "door (opener|strike|buzzer|release)",
        "oven": "oven|stove|hob|cooker|backofen",
    },
    "cover": {"valve": _VALVE, "garage": r"garage\w*", "gate": "gate", "door": "door"},
}


def spaced(text: str) -> str:
    return _WORD_START.sub(" ", text[:512]).strip().lower()


def guarded(category: str, *texts: str) -> str:
    """A relay or cover whose name or model says that it is a valve, a siren or a way into the house."""
    for words in map(spaced, texts if category in _GUARDED else ()):
        for found, pattern in _GUARDED[category].items():
            if re.search(rf"\b({pattern})\b", words) and not _HARMLESS.search(words):
                return found
    return category


def label(*names: str) -> str:
    text = " ".join(" ".join(names).replace("_", " ").replace("/", " ").split())
    return (text[:1].upper() + text[1:])[:255]
