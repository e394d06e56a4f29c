"""Turns a control's levels into the few values that the home really uses."""

from collections.abc import Iterable

from edgerec.home.clock import DAY
from edgerec.home.devices.device import Device, State
from firmware_bridge.domains import facts_of
from firmware_bridge.event import Level

_UNUSED = 60 * DAY  # after this long, a value no longer counts as in use
_FEW = 6  # values in use, from which a number's range can be judged
_STEP = 5  # percentage points that a new level is rounded to
# Levels this many points apart are the same to a person. People tell volumes apart more finely.
_SAME_LEVEL, _SAME_VOLUME = 10.0, 5.0
_SAME_SHARE = 0.1  # the same for a bare number, as a share of its range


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
    return float(round(value) if value < _STEP else _STEP * round(value / _STEP))


def reach_of(level: Level, value: float) -> float:
    """How far another percentage may be from this one, and still be the same to a person."""
    # Low values are told apart more finely: a night light is not a reading lamp.
    return min(_SAME_VOLUME if level == "volume" else _SAME_LEVEL, 2 + value / 3)


def number_name(device: Device, name: str, value: float, time: float, passing: State | None) -> str:
    """As `usual_level`, for a control whose state is a bare number of an unknown scale."""
    used = [state for state in _used(device, time, passing) if state.level is None]
    values = [value, *(state.value or 0.0 for state in used)]
    if facts_of(device.category).level not in (None, "temperature"):
        top = max(values)
        full = 255 if top > 100 else 100 if top > 10 else top
        reach = min(_SAME_SHARE * full, value / 3)
    else:
        reach = _SAME_SHARE * (max(values) - min(values)) if len(used) >= _FEW else 0.0
    near = _nearest(used, value, reach) if value else None
    return near.name if near else name


def _used(device: Device, time: float, passing: State | None) -> Iterable[State]:
    for state in device.states.values():
        if state.value and state.chosen > (state is passing) and time - state.entered < _UNUSED:
            yield state


def _nearest(states: Iterable[State], value: float, reach: float) -> State | None:
    near = min(states, key=lambda state: abs((state.value or 0.0) - value), default=None)
    return near if near and abs((near.value or 0.0) - value) <= reach else None
