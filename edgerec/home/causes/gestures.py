"""Makes one action of a slider's drag, a fade, a blind's travel, and a lamp that comes on at some level."""

import math

import msgspec

from edgerec.home.causes.groups import in_place_of
from edgerec.home.change import ACTIONS, SETTLE, Change
from edgerec.home.devices.device import Device, State
from edgerec.home.devices.states import TRAVELS
from firmware_bridge.event import HOME_ASSISTANT, Event
from firmware_bridge.numbers import as_number

_TRAVEL = 120.0  # seconds that a blind may take once it has said that it is moving
_POSITIONS = 10.0  # seconds between the positions of one that does not say so, and after one has stopped
_FADE_STEP = 12.0  # seconds between a fading bulb's reports; Zigbee bulbs are set up for one in 5 to 10 s
_AIMED_STEP = 60.0  # the same for a bulb or blind that is known to be short of the level it was asked for
_ANSWER = 30.0  # seconds within which a device starts on what it was asked for
_ECHO = 7.0  # seconds within which a bulb that first repeats the level asked for reports its real one
_ARRIVED = 2.0  # percentage points by which a device may miss that level
_ENDS = {"open": 100.0, "closed": 0.0, "off": 0.0}


class _Ramp(msgspec.Struct, eq=False):
    """The levels that a bulb or blind has reported in one gesture."""

    start: float
    level: float
    time: float
    aim: float | None  # the level that it was asked for
    heading: float = 0.0  # its last step; 0 if it may go on either way

    def leads_to(self, level: float, time: float, began: float, *, fades: bool) -> bool:
        """Whether this level is one more step of the same movement."""
        if self.aim is not None and abs(self.aim - self.level) > _ARRIVED:
            return time - self.time < _AIMED_STEP and abs(self.aim - level) < abs(self.aim - self.level)
        if self.aim is not None:
            near_start = abs(level - self.start) < abs(level - self.aim)
            return fades and time - began < _ECHO and near_start
        return fades and time - self.time < _FADE_STEP and (level - self.level) * self.heading >= 0

    def step(self, level: float, time: float) -> None:
        turned = (level - self.level) * self.heading < 0
        self.heading, self.level, self.time = 0.0 if turned else level - self.level, level, time


class _Gesture(msgspec.Struct, eq=False):
    change: Change  # its latest step
    until: float
    travels: bool
    moving: bool
    context: str | None
    asked: float  # when it began, or was last called for
    ramp: _Ramp | None = None
    positions: bool = False
    passed: str | None = None  # the last position that it reported while moving
    settling: float = -math.inf  # until when a motor that has stopped may correct its position


class Gestures:
    """The latest gesture of each control, which its next report may continue."""

    def __init__(self) -> None:
        self._last: dict[Device, _Gesture] = {}
        self._aims: dict[Device, tuple[float | None, float]] = {}  # the level last asked for, and when
        self._reported_a_stop: set[Device] = set()

    def note_call(self, device: Device, event: Event, time: float) -> None:
        """A further call ends a gesture, unless it comes as quickly as a slider's."""
        aim = as_number(event.state) if event.property else _ENDS.get(TRAVELS.get(event.state, event.state))
        self._aims[device] = aim, time
        if gesture := self._last.get(device):
            if time - gesture.asked >= SETTLE:
                gesture.until, gesture.ramp, gesture.settling = min(gesture.until, time), None, -math.inf
            elif gesture.ramp is not None:
                gesture.ramp.aim = aim
            gesture.asked = time

    def passing(self, device: Device, event: Event, time: float) -> State | None:
        """Where a gesture that is still going on stands. Call this for each report, changed or not."""
        gesture = self._last.get(device)
        if gesture is None:
            return None
        if event.property is not None:
            self._follow_level(gesture, event, time)
        if time >= gesture.until:
            return None
        if event.state in TRAVELS and TRAVELS[event.state] != gesture.change.state.name and gesture.moving:
            gesture.until = time  # sent back the other way: a new action
            return None
        if gesture.travels:
            gesture.positions |= event.property is not None
            gesture.moving = event.state in TRAVELS or (gesture.moving and event.property is not None)
            gesture.until = time + (_TRAVEL if gesture.moving else _POSITIONS if event.property else SETTLE)
            gesture.settling = time + _POSITIONS
        elif event.property is not None:
            gesture.until = time + SETTLE
        return gesture.change.state

    def steadied(self, device: Device, event: Event, time: float, passing: State | None) -> Event | None:
        """The report as it should be taken, or None if it is only a point on the way. Call `passing` first.

        A blind that says when it moves and when it stops stays in the state that it is bound for. If it stops
        short, the last position that it passed is its state.
        """
        if event.property == "brightness":
            aim, asked = self._aims.get(device, (None, -math.inf))
            fading_out = aim == 0 and time - asked < _ANSWER and device.state and device.state.entered < asked
            return None if fading_out else event
        if passing is None or not (gesture := self._last[device]).travels:
            return event
        if gesture.moving:
            reports_stops = event.route == HOME_ASSISTANT or device in self._reported_a_stop
            if event.property != "position" or not reports_stops:
                return event
            gesture.passed = event.state
            return None
        if event.property is None:
            self._reported_a_stop.add(device)
        passed, gesture.passed = gesture.passed, None
        if passed and event.state in ("open", "stopped"):
            return msgspec.structs.replace(event, state=passed, property="position")
        return event

    def begin(self, change: Change, event: Event) -> None:
        state, time, moving = change.state, change.time, event.state in TRAVELS
        travels = moving or event.property == "position" or state.name in ("open", "closed")
        travels = travels and (event.route is not None or moving) and not state.name.endswith("locked")
        change.settle = _TRAVEL if travels and moving else _POSITIONS if travels else SETTLE
        gesture = _Gesture(change, time + change.settle, travels, moving, event.context_id, time)
        if event.route and (travels or state.name == "on" or state.level == "brightness"):
            aim, asked = self._aims.get(state.device, (None, -math.inf))
            before = change.previous
            start = (before.value or _ENDS.get(before.name, 0.0)) if before else 0.0
            gesture.ramp = _Ramp(start, start, time, aim if time - asked < _ANSWER else None)
            if event.property and (level := as_number(event.state)) is not None:
                gesture.ramp.step(level, time)
        self._last[state.device] = gesture

    def absorb(self, change: Change, event: Event) -> bool:
        """Whether the change continues the gesture that `passing` found. If so, it gets its role here."""
        gesture = self._last[change.state.device]
        last, state = gesture.change, change.state
        if gesture.travels:
            # The opposite state is a new action, unless it comes with a position or ends a travel cut short.
            under_way = gesture.positions or last.settle >= _TRAVEL
            if event.property is None and (event.state in TRAVELS or not under_way):
                return False
        elif state.value is None:
            return False
        elif state.level != last.state.level or last.state.value is None:
            if state.level is None or (event.user and event.context_id != gesture.context):
                return False
            # The level that a lamp comes on at is part of the action. The rest of a fade is not even context.
            change.role = "effect" if change.time - last.time < SETTLE else "status"
            return True
        if last.role in ACTIONS:
            in_place_of(last, change)
        else:
            change.role = "status"
        change.settle, gesture.change = last.settle, change
        gesture.until = max(gesture.until, change.time + SETTLE)
        return True

    @staticmethod
    def _follow_level(gesture: _Gesture, event: Event, time: float) -> None:
        """Take a gesture up again if this level is a late step of it."""
        ramp, level = gesture.ramp, as_number(event.state)
        if ramp is None or level is None or event.property not in ("brightness", "position"):
            return
        if time >= gesture.until:
            is_own = not (event.user or event.parent_id) or event.context_id == gesture.context
            fades = event.property == "brightness" and ramp.level > 0
            if not (
                is_own and (time < gesture.settling or ramp.leads_to(level, time, gesture.asked, fades=fades))
            ):
                gesture.ramp = None
                return
            gesture.until = time + SETTLE
        ramp.step(level, time)
