"""What comes with an action, such as the brightness and colour of "on", as each person usually has it."""

import math
from collections import deque
from dataclasses import dataclass

from edgerec.home.change import Change
from edgerec.home.clock import DAY, LocalClock, around_the_clock
from edgerec.home.devices.device import Device, State
from firmware_bridge.event import Details, DetailValue, Event
from firmware_bridge.numbers import as_number

RANGE = ("target_temp_low", "target_temp_high")
COLOURS = ("rgb_color", "color_temp_kelvin")  # a lamp shows one or the other
_ADJUSTING = 30.0  # seconds after an action in which a person's further settings belong to it
_OCCASIONS = 40  # that are kept for an action
_SPREAD = 5400.0  # seconds: an occasion so far from this time of day counts 0.6 times as much
_ANY_TIME = 0.01  # what an occasion counts at the other end of the day
_FADING = (
    0.8  # what an occasion counts for each later one at about its time, so that a new taste wins in days
)
_UNSIGNED, _OTHERS = 0.3, 0.02  # what an occasion counts if it is nobody's, or somebody else's
_USUAL = 0.55  # the share of the weight that a setting needs, from two occasions at least
_SLOT = 900  # seconds for which a prediction is reused
# Settings this close are the same to a person.
_CLOSE = {"brightness": 8.0, "color_temp_kelvin": 300.0, "rgb_color": 30.0}


@dataclass(slots=True)
class _Occasion:
    time: float
    of_day: float
    user: str | None
    details: Details


class UsualDetails:
    """Keeps each device's present settings, and the settings that its latest actions were taken with."""

    def __init__(self, clock: LocalClock) -> None:
        self._clock = clock
        self._present: dict[Device, Details] = {}
        self._occasions: dict[Device, dict[str, deque[_Occasion]]] = {}  # by the state's name
        self._open: dict[Device, tuple[State, _Occasion]] = {}
        self._predicted: dict[Device, dict[tuple[str, str | None, int], Details | None]] = {}

    def note(self, device: Device, event: Event, change: Change | None, time: float) -> None:
        """Call this for each of a control's reports, also one that changes no state."""
        told = dict(event.details) if event.details else {}
        if event.property == "brightness" and (percent := as_number(event.state)):
            told["brightness"] = round(min(max(percent, 1), 100))
        if told:
            _update(self._present.setdefault(device, {}), told)
        role, state = (change.role, change.state) if change else (None, None)
        if change and state and role == "person" and _keys_of(state):
            self._begin(state, change)
        elif role == "automation" or (state and state.resting and role != "effect"):
            self._open.pop(device, None)
        elif told and (found := self._open.get(device)) and time - found[1].time < _ADJUSTING:
            _update(found[1].details, _only(told, _keys_of(found[0])))
            self._predicted.pop(device, None)

    def take_back(self, state: State) -> None:
        """Forget the latest occasion of an action, which was a slip."""
        if occasions := self._occasions.get(state.device, {}).get(state.name):
            occasions.pop()
        self._open.pop(state.device, None)
        self._predicted.pop(state.device, None)

    def usual(self, state: State, now: float, person: str | None = None) -> Details | None:
        """The settings that this person mostly takes the action with at this time of day, if any."""
        if state.device not in self._present or not (
            occasions := self._occasions.get(state.device, {}).get(state.name)
        ):
            return None
        slot = int(self._clock.local(now) % DAY // _SLOT)
        known = person if any(occasion.user == person for occasion in occasions) else None
        predicted = self._predicted.setdefault(state.device, {})
        if (key := (state.name, known, slot)) not in predicted:
            if len(predicted) >= _OCCASIONS:
                predicted.clear()
            predicted[key] = _predict(list(occasions), known, (slot + 0.5) * _SLOT)
        return dict(found) if (found := predicted[key]) else None

    def _begin(self, state: State, change: Change) -> None:
        device = state.device
        details = _only(self._present.get(device, {}), _keys_of(state))
        occasion = _Occasion(change.time, self._clock.local(change.time) % DAY, change.user, details)
        by_name = self._occasions.setdefault(device, {})
        if len(by_name) > len(device.states):
            self._occasions[device] = by_name = {n: kept for n, kept in by_name.items() if n in device.states}
        if state.name not in by_name:
            by_name[state.name] = deque(maxlen=_OCCASIONS)
        if device not in self._present:
            by_name[state.name].clear()  # most devices have no details, and need no memory for them
        by_name[state.name].append(occasion)
        self._open[device] = state, occasion
        self._predicted.pop(device, None)


def _keys_of(state: State) -> tuple[str, ...]:
    """The details that can come with this action."""
    if state.level is not None:
        return RANGE if state.level == "temperature" else ()
    if state.name == "on":
        return ("brightness", *COLOURS, "source")
    return ("source",) if state.name == "playing" else ()


def _only(details: Details, keys: tuple[str, ...]) -> Details:
    return {key: details[key] for key in keys if key in details}


def _update(details: Details, told: Details) -> None:
    if any(key in told for key in COLOURS):
        for key in COLOURS:
            details.pop(key, None)
    details.update(told)


def _predict(occasions: list[_Occasion], person: str | None, of_day: float) -> Details | None:
    weighted, fading = [], 1.0
    for occasion in reversed(occasions):
        apart = around_the_clock(occasion.of_day - of_day)
        weight = math.exp(-0.5 * (apart / _SPREAD) ** 2) + _ANY_TIME
        if person is not None and occasion.user != person:
            weight *= _UNSIGNED if occasion.user is None else _OTHERS
        weighted.append((weight * fading, occasion.details))
        fading *= _FADING ** min(weight, 1.0)
    total, found = sum(weight for weight, _ in weighted), {}
    for key in ("brightness", *COLOURS, "source"):
        values = [(weight, details[key]) for weight, details in weighted if key in details]
        if (value := _usual_value(key, values, total)) is not None:
            found[key] = value
    if all(details.get("brightness", 100) == 100 for _, details in weighted):
        found.pop("brightness", None)  # a lamp that is never dimmed needs no word on it
    # A thermostat that holds a range cannot be set without one, so the likeliest is taken, usual or not.
    return found | _only(max(weighted, key=lambda entry: entry[0])[1], RANGE)


def _usual_value(key: str, values: list[tuple[float, DetailValue]], total: float) -> DetailValue | None:
    """The value with the most weight close to it. Of equals, the one that was chosen most itself."""
    best, most = None, (_USUAL * total, 0.0)
    for _, candidate in values:
        close = [weight for weight, value in values if _is_close(key, candidate, value)]
        support = round(sum(close), 6), sum(weight for weight, value in values if value == candidate)
        if len(close) > 1 and support > most:
            best, most = candidate, support
    return best


def _is_close(key: str, one: DetailValue, other: DetailValue) -> bool:
    if isinstance(one, list) and isinstance(other, list):
        return all(abs(a - b) <= _CLOSE[key] for a, b in zip(one, other, strict=False))
    if isinstance(one, int | float) and isinstance(other, int | float):
        return abs(one - other) <= _CLOSE.get(key, 0.0)
    return one == other
