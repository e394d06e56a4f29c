"""Devices, actions and events in a resident's words."""

import colorsys
import re
from functools import lru_cache

from edgerec.home.action import Action
from firmware_bridge.codes import is_shaped_like_a_code
from firmware_bridge.domains import domain_of, facts_of
from firmware_bridge.event import Details
from firmware_bridge.numbers import as_number

_VERBS = {
    **{"on": "Turn on", "true": "Turn on", "off": "Turn off", "false": "Turn off"},
    **{"open": "Open", "closed": "Close", "locked": "Lock", "unlocked": "Unlock"},
    **{"playing": "Play", "paused": "Pause"},
}
_PAST = {
    **{"on": "turned on", "off": "turned off", "open": "opened", "closed": "closed"},
    **{"home": "came home", "not_home": "left", "pressed": "was pressed"},
    **{"locked": "was locked", "unlocked": "was unlocked", "playing": "started playing", "paused": "paused"},
}
# Each colour's name, up to which hue in degrees.
_HUES = (
    (14, "red"),
    (44, "orange"),
    (70, "yellow"),
    (160, "green"),
    (195, "turquoise"),
    (255, "blue"),
    (290, "purple"),
    (345, "pink"),
    (360, "red"),
)
_PALE = 0.2  # the saturation below which a colour is white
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
    if is_shaped_like_a_code(state):  # an old journal may not tell whether a sensor's number is one
        return _one_line(f"{name} changed")
    if state == "on" and _OPENING.search(name) and domain in ("", "binary_sensor"):
        state = "open"
    return _one_line(f"{name} {_PAST.get(state) or f'changed to {state}'}")


def with_details(label: str, action: Action, details: Details | None) -> str:
    """For example "Turn on Sofa, 40%, orange"."""
    if not details:
        return label
    low, high = (as_number(details.get(key)) for key in ("target_temp_low", "target_temp_high"))
    if low is not None and high is not None:
        return (
            f"{label.removesuffix(f'{action.value:g}' if action.level else '')}{low:g} to {high:g}".replace(
                " temperature to ", " range to "
            )
        )
    words = [f"{details['brightness']}%"] if "brightness" in details else []
    if isinstance(colour := details.get("rgb_color"), list):
        words.append(_colour_name(*colour[:3]))
    if kelvin := as_number(details.get("color_temp_kelvin")):
        words.append("warm white" if kelvin < 3300 else "neutral white" if kelvin < 5000 else "cool white")
    if "source" in details:
        words.append(str(details["source"]))
    return _one_line(", ".join([label, *words]))


def _colour_name(red: int = 0, green: int = 0, blue: int = 0) -> str:
    hue, saturation, _ = colorsys.rgb_to_hsv(red, green, blue)
    if saturation < _PALE:
        return "white"
    return next(name for until, name in _HUES if hue * 360 <= until)
