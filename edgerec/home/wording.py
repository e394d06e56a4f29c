"""Devices, actions and events in a resident's words."""

import re
from functools import lru_cache

from edgerec.home.devices.device import KNOWN_DOMAINS, domain_of, is_momentary
from edgerec.home.devices.levels import split

_VERBS = {
    **{"on": "Turn on", "true": "Turn on", "off": "Turn off", "false": "Turn off"},
    **{"open": "Open", "closed": "Close", "locked": "Lock", "unlocked": "Unlock"},
    **{"playing": "Play", "paused": "Pause"},
}
_PAST = {
    **{"on": "turned on", "off": "turned off", "open": "opened", "closed": "closed"},
    **{"home": "came home", "not_home": "left", "pressed": "was pressed"},
}
_OPENING = re.compile(r"(door|window)\b", re.IGNORECASE)


def device_name(key: str, label: str | None) -> str:
    if label is None:
        bare = key.partition(".")[2] if domain_of(key) in KNOWN_DOMAINS else key
        label = re.sub(r"[_/]|\.(?!\d)", " ", bare).strip() or key
        label = label[0].upper() + label[1:]
    return label


def _one_line(text: str) -> str:
    return " ".join(text.split())


@lru_cache(maxsize=2048)
def command(key: str, label: str | None, state: str, momentary: bool = False) -> str:
    """For example "Turn on Hall"."""
    name = device_name(key, label)
    verb = "Run" if (momentary or is_momentary(key)) and state == "on" else _VERBS.get(state)
    level, _ = split(state)
    if level:
        return _one_line(f"Set {name} {state.replace(' ', ' to ')}")
    return _one_line(f"{verb} {name}" if verb else f"Set {name} to {state}")


@lru_cache(maxsize=2048)
def happening(key: str, label: str | None, state: str) -> str:
    """For example "Front door opened"."""
    name = device_name(key, label)
    if is_momentary(key):
        return _one_line(f"{name} ran")
    if state == "on" and _OPENING.search(name) and domain_of(key) in ("", "binary_sensor"):
        state = "open"
    return _one_line(f"{name} {_PAST.get(state) or f'changed to {state}'}")
