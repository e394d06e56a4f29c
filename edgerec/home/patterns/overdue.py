"""What a reminder is about, and the interface of the patterns that can say so."""

from typing import Literal, NamedTuple, Protocol

from edgerec.home.devices.device import State


class Overdue(NamedTuple):
    """An action that should have been taken by `since`, and that is pointless from `until` on."""

    state: State
    since: float
    until: float
    why: Literal["time of day", "cue", "everybody out", "too long"]
    cue: State | None = None  # what it usually goes with
    time: float = 0.0  # by when it is usually done, or since when the device has been as it is


class Expectation(Protocol):
    """Something that nearly always holds in this home."""

    @property
    def state(self) -> State:
        """The action that sets it right."""

    @property
    def cues(self) -> list[State]:
        """The states of other devices that `overdue` depends on."""

    @property
    def alarms_a_week(self) -> float:
        """How often it is likely to fail, going by the past days."""

    def overdue(self) -> Overdue | None:
        """What will be overdue if nothing more is logged, perhaps from a time that is still to come."""

    def applies(self, overdue: Overdue) -> bool:
        """Whether people are where they must be for it to matter. Asked only once its time has come."""


def secures(state: State) -> bool:
    """Whether it locks or closes something. A missed one matters more than a needless reminder does."""
    return state.name in ("locked", "closed")
