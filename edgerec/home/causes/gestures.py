"""Makes one action of a slider's drag, a blind's travel, and a lamp that comes on at some level."""

from dataclasses import dataclass

from edgerec.home.change import SETTLE, Change
from edgerec.home.devices.device import Device, State
from edgerec.home.devices.states import TRAVELS
from firmware_bridge.event import Event

_TRAVEL = 120.0  # seconds that a blind may take once it has said that it is moving
_POSITIONS = 10.0  # seconds between the positions of one that does not say so


@dataclass(slots=True)
class _Gesture:
    change: Change  # its latest step
    until: float
    travels: bool
    moving: bool
    context: str | None
    asked: float  # when it began, or was last called for
    positions: bool = False


class Gestures:
    def __init__(self) -> None:
        self._last: dict[Device, _Gesture] = {}

    def note_call(self, device: Device, time: float) -> None:
        """A further call ends a travel, unless it comes as quickly as a slider's."""
        if gesture := self._last.get(device):
            if time - gesture.asked >= SETTLE:
                gesture.until = min(gesture.until, time)
            gesture.asked = time

    def passing(self, device: Device, event: Event, time: float) -> State | None:
        """Where a gesture that is still going on stands. Call this for each report, changed or not."""
        gesture = self._last.get(device)
        if gesture is None or time >= gesture.until:
            return None
        if event.state in TRAVELS and TRAVELS[event.state] != gesture.change.state.name and gesture.moving:
            gesture.until = time  # sent back the other way: a new action
            return None
        if gesture.travels:
            gesture.positions |= event.property is not None
            gesture.moving = event.state in TRAVELS or (gesture.moving and event.property is not None)
            gesture.until = time + (_TRAVEL if gesture.moving else _POSITIONS if event.property else SETTLE)
        elif event.property is not None:
            gesture.until = time + SETTLE
        return gesture.change.state

    def begin(self, change: Change, event: Event) -> None:
        moving = event.state in TRAVELS
        travels = moving or event.property == "position" or change.state.name in ("open", "closed")
        travels = travels and (event.route is not None or moving) and change.state.name[-6:] != "locked"
        change.settle = _TRAVEL if travels and moving else _POSITIONS if travels else SETTLE
        self._last[change.state.device] = _Gesture(
            change, change.time + change.settle, travels, moving, event.context_id, change.time
        )

    def absorb(self, change: Change, event: Event) -> bool:
        """Whether the change continues the gesture that `passing` found. If so, it gets its role here."""
        gesture = self._last[change.state.device]
        last, state = gesture.change, change.state
        if gesture.travels:
            # The opposite state is a new action, unless it comes with a position or ends a travel cut short.
            under_way = gesture.positions or last.settle == _TRAVEL
            if event.property is None and (event.state in TRAVELS or not under_way):
                return False
        elif state.value is None:
            return False
        elif state.level != last.state.level or last.state.value is None:
            if state.level is None or (event.user and event.context_id != gesture.context):
                return False
            change.role = "effect"
            return True
        change.role, change.settle, change.user = last.role, last.settle, last.user
        if last.role in ("person", "accepted", "automation"):
            change.amends, change.amends_target = last.state, last.target or last.amends_target
        gesture.change = change
        gesture.until = max(gesture.until, change.time + SETTLE)
        return True
