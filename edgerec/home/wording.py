"""Devices, actions and events in a resident's words."""

import re
from functools import lru_cache

from edgerec.home.action import Action
from firmware_bridge.domains import domain_of, facts_of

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
        bare = key.partition(".")[2] if domain_of(key) else key
        label = re.sub(r"[_/]|\.(?!\d)", " ", bare).strip() or key
        label = label[0].upper() + label[1:]
    return label


def _one_line(text: str) -> str:
    return " ".join(text.split())


@lru_cache(maxsize=2048)
def action_label(action: Action, label: str | None, momentary: bool = False) -> str:
    """For example "Turn on Hall". `label` is the device's name, if it has one."""
    name, state = device_name(action.device, label), action.state
    if action.level:
        return _one_line(f"Set {name} {state.replace(' ', ' to ')}")
    runs = momentary or facts_of(domain_of(action.device)).momentary
    verb = "Run" if runs and state == "on" else _VERBS.get(state)
    return _one_line(f"{verb} {name}" if verb else f"Set {name} to {state}")


@lru_cache(maxsize=2048)
def happening(action: Action, label: str | None) -> str:
    """For example "Front door opened"."""
    name, state, domain = device_name(action.device, label), action.state, domain_of(action.device)
    if facts_of(domain).momentary:
        return _one_line(f"{name} ran")
    if state == "on" and _OPENING.search(name) and domain in ("", "binary_sensor"):
        state = "open"
    return _one_line(f"{name} {_PAST.get(state) or f'changed to {state}'}")
