"""Keeps the positions that a blind passes on its way from reaching the habits.

Some blinds say "closed" at once and then report positions, with nothing to tell the last from the rest.
Each would be a context that the home has never been in, and unsettle the list for the whole travel.
"""

import math

from msgspec.structs import replace

from edgerec.home.change import ACTIONS, Change
from edgerec.home.devices.device import Device, State

_STOPPED = 10.0  # seconds without a further position, after which the blind has stopped short
_ENDS = ("open", "closed")


class Travels:
    """Holds back each blind's latest position, until it has arrived or is known to have stopped."""

    def __init__(self) -> None:
        self.due = math.inf  # when the next one counts as stopped
        self._held: dict[Device, Change] = {}  # each amends the end that its blind is bound for

    def pass_on(self, change: Change) -> list[Change]:
        """What the habits should be told now, for this change."""
        device = change.state.device
        held = self._held.pop(device, None)
        continues = change.amends is not None and change.amends.device is device and change.role in ACTIONS
        bound_for: State | None = (held or change).amends if continues else None
        if bound_for is None or bound_for.name not in _ENDS:
            return [replace(held, time=change.time), change] if held else [change]
        if change.state is not bound_for:
            self._held[device] = replace(
                change, time=change.time + _STOPPED, previous=bound_for, amends=bound_for
            )
            self.due = min(self.due, change.time + _STOPPED)
        return []

    def stopped(self, now: float) -> list[Change]:
        """The positions at which blinds have turned out to stop by `now`, in time order."""
        ready = sorted((held for held in self._held.values() if held.time <= now), key=lambda held: held.time)
        for held in ready:
            del self._held[held.state.device]
        self.due = min((held.time for held in self._held.values()), default=math.inf)
        return ready
