"""A habit as one record. Its sentence, its automation and its back-test are all made from it.

Devices are named by their keys. Times of day are seconds after local midnight, and Monday is weekday 0.
"""

from msgspec import Struct

from edgerec.home.action import Action
from firmware_bridge.event import Details

SUN_UP, SUN_DOWN = "above_horizon", "below_horizon"
WORKDAYS, WEEKEND = (0, 1, 2, 3, 4), (5, 6)


class Cue(Struct, frozen=True):
    """A trigger: a device enters a state, and then stays in it for `held` seconds."""

    device: str
    state: str
    held: int = 0


class TimeOfDay(Struct, frozen=True):
    """A trigger: the clock shows this time."""

    at: int


class SunTime(Struct, frozen=True):
    """A trigger: `offset` seconds after the sun enters `state`. A negative offset is before it."""

    device: str
    state: str
    offset: int


class Schedule(Struct, frozen=True):
    """A condition on the hours, the weekdays or both.

    Hours that cross midnight belong to the weekday on which they start.
    """

    hours: tuple[int, int] | None = None
    weekdays: tuple[int, ...] | None = None

    @property
    def crosses_midnight(self) -> bool:
        return self.hours is not None and 0 < self.hours[1] < self.hours[0]

    @property
    def day_start(self) -> int:
        """The time of day at which the next weekday begins."""
        return self.hours[0] if self.hours and self.crosses_midnight else 0


class InState(Struct, frozen=True):
    """A condition: a device has been in a state for at least `held` seconds."""

    device: str
    state: str
    held: int = 0


class AtHome(Struct, frozen=True):
    """A condition: at least one of these people is at home or, without `anybody`, none is."""

    people: tuple[str, ...]
    anybody: bool


class Step(Struct, frozen=True):
    """One action of a habit, with what comes with it, such as a lamp's brightness."""

    action: Action
    details: Details | None = None


Trigger = Cue | TimeOfDay | SunTime
Condition = Schedule | InState | AtHome


class Habit(Struct, frozen=True):
    """At the trigger, if all conditions hold, wait for `delay` seconds and then take the steps."""

    trigger: Trigger
    steps: tuple[Step, ...]
    conditions: tuple[Condition, ...] = ()
    delay: int = 0

    @property
    def timed(self) -> bool:
        return not isinstance(self.trigger, Cue)

    @property
    def actions(self) -> list[Action]:
        return [step.action for step in self.steps]

    @property
    def schedule(self) -> Schedule:
        return next((one for one in self.conditions if isinstance(one, Schedule)), Schedule())
