"""What the engine hands out. As JSON, these records are the payloads that the daemon publishes."""

import msgspec

from edgerec.home.action import Attribute
from edgerec.home.change import Change
from edgerec.home.clock import LocalClock
from edgerec.home.wording import action_label
from edgerec.recommend.commands import Publication
from firmware_bridge.event import Details


class Recommendation(msgspec.Struct, gc=False, omit_defaults=True):
    """One entry of a list: an action that somebody may want next."""

    id: str  # the same for one device and state in every list
    device: str
    state: str
    label: str
    probability: float  # that this is the next action, whenever that comes
    confident: bool  # it is likely to be taken within ten minutes
    reason: str
    confirm: bool  # it needs a second press, and so has no command
    details: Details | None = None  # what usually comes with it, such as a brightness and a colour
    command: Publication | None = None  # what would perform it


class RoutineStep(msgspec.Struct, gc=False, omit_defaults=True):
    """One action of a routine."""

    device: str
    state: str
    id: str  # the action's
    label: str
    details: Details | None = None
    command: Publication | None = None


class Routine(msgspec.Struct, gc=False, omit_defaults=True):
    """Actions that usually go together, offered as one entry. Every step is possible now, and free."""

    id: str
    label: str
    steps: list[RoutineStep]
    reason: str = ""


class Reminder(msgspec.Struct, gc=False, omit_defaults=True):
    """An action that is overdue. `button` is false if it must not be performed from here."""

    id: str
    device: str
    state: str
    label: str
    reason: str
    button: bool
    confirm: bool
    command: Publication | None = None


class Recommendations(msgspec.Struct, gc=False):
    """The list for one moment, the likeliest entry first. Its times are ISO 8601, in the home's zone."""

    time: str
    expires: str
    after: str | None  # the id of the last event that was taken in
    recommendations: list[Recommendation]
    routines: list[Routine] = []
    reminders: list[Reminder] = []


class TakenAction(msgspec.Struct, gc=False, omit_defaults=True):
    """An action that has happened, and who took it."""

    time: str
    id: str
    device: str
    attribute: Attribute
    value: str | float
    state: str
    label: str
    cause: str  # person, accepted or automation
    user: str | None = None  # None for an automation, and where the source does not tell


def taken_action(change: Change, clock: LocalClock) -> TakenAction:
    device, action = change.state.device, change.state.action
    return TakenAction(
        clock.iso(change.time),
        action.id,
        action.device,
        action.attribute,
        action.value,
        change.state.name,
        action_label(action, device.label, device.momentary),
        change.role,
        change.user,
    )
