"""Turns a control's levels into the few values that the home really uses."""

from collections.abc import Iterable

from edgerec.home.clock import DAY
from edgerec.home.devices.device import Device, State
from firmware_bridge.domains import facts_of
from firmware_bridge.event import Level

_UNUSED = 60 * DAY  # after which a value no longer draws its neighbours to it
_FEW = 6  # values in use, from which a number's range can be judged


def usual_level(device: Device, level: Level, value: float, time: float, passing: State | None) -> float:
    """The value in use that a reported level counts as, or else the report rounded.

    `passing` is where a slider stood a moment ago, which does not make it a value in use.
    """
    if level == "temperature":
        return float(f"{round(value * 2, 0) / 2 + 0.0:g}")
    value = min(max(value, 0.0), 100.0)
    used = (state for state in _used(device, time, passing) if state.level == level)
    near = _nearest(used, value, reach_of(level, value))
    if near is not None and near.value is not None:
        return near.value
    return float(round(value) if value < 5 else 5 * round(value / 5))


def reach_of(level: Level, value: float) -> float:
    """How far another percentage may be from this one, and still be the same to a person."""
    # Low values are told apart more finely: a night light is not a reading lamp.
    return min(5.0 if level == "volume" else 10.0, 2 + value / 3)


def number_name(device: Device, name: str, value: float, time: float, passing: State | None) -> str:
    """The same for a control whose state is a bare number, of a scale that it does not tell."""
    used = [state for state in _used(device, time, passing) if state.level is None]
    values = [value, *(state.value or 0.0 for state in used)]
    if facts_of(device.category).level not in (None, "temperature"):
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
