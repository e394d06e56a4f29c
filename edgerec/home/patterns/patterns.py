"""The home's routines and steady habits."""

from edgerec.home.change import Change
from edgerec.home.clock import LocalClock


class Patterns:
    """Is given every change of the home."""

    def __init__(self, clock: LocalClock) -> None:
        self._clock = clock

    def apply(self, change: Change) -> None:
        pass
