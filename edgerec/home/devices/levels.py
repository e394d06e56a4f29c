"""Turns a control's levels into the few values that the home really uses."""

from collections.abc import Iterable
from typing import get_args

from edgerec.home.clock import DAY
from edgerec.home.devices.bands import as_number
from edgerec.home.devices.device import Device, State
from firmware_bridge.event import Level

_LEVELS: dict[str, Level] = {level: level for level in get_args(Level)}
_UNUSED = 60 * DAY  # after which a value no longer draws its neighbours to it
_DIMMABLE = ("light", "cover", "fan", "media_player")
_FEW = 6


def split(name: str) -> tuple[Level | None, str]:
    """`brightness 45%` gives the level and `45`; any other state gives None and itself."""
    word, _, number = name.partition(" ")
    number = number.removesuffix("%")
    return (
        (_LEVELS[word], number)
        if word in _LEVELS and number and as_number(number) is not None
        else (None, name)
    )


def level_name(device: Device, level: Level, value: float, time: float, passing: State | None) -> str:
    """`passing` is where a slider stood a moment ago, which does not make it a value in use."""
    if level == "temperature":
        return f"temperature {round(value * 2) / 2:g}"
    value = min(max(value, 0.0), 100.0)
    if level == "position" and not 2 < value < 98:
        return "open" if value > 50 else "closed"
    used = (state for state in _used(device, time, passing) if state.level == level)
    # Low values are told apart more finely: a night light is not a reading lamp.
    near = _nearest(used, value, min(5.0 if level == "volume" else 10.0, 2 + value / 3))
    return near.name if near else f"{level} {round(value) if value < 5 else 5 * round(value / 5)}%"


def number_name(device: Device, name: str, value: float, time: float, passing: State | None) -> str:
    """The same for a control whose state is a bare number, of a scale that it does not tell."""
    used = [state for state in _used(device, time, passing) if state.level is None]
    values = [value, *(state.value or 0.0 for state in used)]
    if device.category in _DIMMABLE:
        top = max(values)
        reach = min(0.1 * (255 if top > 100 else 100 if top > 10 else top), value / 3)
    else:
        reach = 0.1 * (max(values) - min(values)) if len(used) >= _FEW else 0.0
    near = _nearest(used, value, reach) if value else None
    return near.name if near else name


def _used(device: Device, time: float, passing: State | None) -> Iterable[State]:
    for state in device.states.values():
        if state.value and state.chosen > (state is passing) and time - state.entered < _UNUSED:
            yield state


def _nearest(states: Iterable[State], value: float, reach: float) -> State | None:
    near = min(states, key=lambda state: abs((state.value or 0.0) - value), default=None)
    return near if near and abs((near.value or 0.0) - value) <= reach else None
