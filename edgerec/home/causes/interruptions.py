"""The breaks that a device takes by itself: a player between two songs, and a robot at its dock."""

import msgspec

from edgerec.home.change import Change
from edgerec.home.devices.device import Device
from firmware_bridge.event import Event

# What a device comes to by itself, as when a film ends.
BY_ITSELF = frozenset({"idle", "standby", "docked", "returning", "jammed", "error", "triggered", "pending"})
ROBOTS = ("vacuum", "lawn_mower")

# Seconds after which a player that has stopped is not coming back by itself. Loading takes longest.
_PAUSED_GAP, _IDLE_GAP = 10.0, 15.0
_WORKING = ("cleaning", "mowing")
# A robot washes its mop or empties its bin in minutes. After a long run it may also charge, and then go on.
_STOP, _LONG_RUN, _CHARGE = 30 * 60.0, 45 * 60.0, 3 * 3600.0


class _Gap(msgspec.Struct, eq=False):
    first: Change  # the one that ended the playing
    until: float
    context: str | None


class Players:
    """A pause counts at once, and is taken back if the player goes on by itself within seconds."""

    def __init__(self) -> None:
        self.known_for_gaps: set[Device] = set()
        self._gaps: dict[Device, _Gap] = {}

    def note_stop(self, change: Change, event: Event) -> None:
        """Call this for a player's change that nobody is known to have asked for."""
        if change.previous is not None and change.previous.name == "playing":
            change.settle = _length_of_gap(change)
            self._gaps[change.state.device] = _Gap(change, change.time + change.settle, event.context_id)

    def absorb(self, change: Change, event: Event, *, asked: bool) -> bool:
        """Whether the change is a further step of a gap. If so, it gets its role here."""
        device, name = change.state.device, change.state.name
        gap = self._gaps.pop(device, None)
        # A seek or a skip lends its user and its context to the steps that follow it.
        if (
            gap is None
            or asked
            or change.time > gap.until
            or (event.user and event.context_id != gap.context)
        ):
            return False
        if name == "playing":
            self.known_for_gaps.add(device)
            if gap.first.role == "person":
                change.undoes = gap.first.state
                gap.first.state.chosen -= 1
        elif name == "paused" or name in BY_ITSELF:
            gap.until = max(gap.until, change.time + _length_of_gap(change))
            self._gaps[device] = gap
        else:
            return False
        change.role = "status"
        return True


class Robots:
    """A robot that goes back to work soon after a stop of its own is still on the same run."""

    def __init__(self) -> None:
        self._runs: dict[Device, tuple[float, float]] = {}  # when each began, and until when it may resume

    def is_own_step(self, change: Change, *, asked: bool) -> bool:
        """Call this for each change of a robot's state."""
        device, time = change.state.device, change.time
        began, until = self._runs.get(device, (time, 0.0))
        if change.state.name in _WORKING:
            resumes = not asked and time < until
            self._runs[device] = (began if resumes else time, 0.0)
            return resumes
        if asked:
            self._runs.pop(device, None)
        elif change.previous is not None and change.previous.name in _WORKING:
            self._runs[device] = began, time + (_CHARGE if time - began >= _LONG_RUN else _STOP)
        return not asked and (change.state.name in BY_ITSELF or change.state.name == "paused")


def _length_of_gap(change: Change) -> float:
    return _IDLE_GAP if change.state.name in BY_ITSELF else _PAUSED_GAP
