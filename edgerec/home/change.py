"""What an event did to the home, and who did it."""

from __future__ import annotations

from typing import Literal

import msgspec

from edgerec.home.devices.device import State

LEAD = 2.0  # seconds that a person needs to see a list
SETTLE = 2.0  # seconds within which a further step of a slider belongs to the same action

# accepted: a person pressed a suggestion. It happened, but it is no evidence of a habit.
# effect: part of an action that is already counted, such as a scene's lamp.
# status: the device was found in this state, or became (un)available. Nobody did anything.
Role = Literal["person", "accepted", "automation", "effect", "context", "status"]
ACTIONS: tuple[Role, ...] = ("person", "accepted", "automation")


class Change(msgspec.Struct, eq=False, gc=False):
    """A device went from `previous` to `state`. `role` says what that means."""

    time: float
    state: State
    previous: State | None
    role: Role
    target: bool = False  # a person's action that a list could have offered
    amends: State | None = None  # the action that it replaces: a slider was dragged on
    amends_target: bool = False
    settle: float = SETTLE  # for how long it may yet be amended
    effect: Change | None = None  # what the same event did to another device
    user: str | None = None  # who acted, if the source tells; a wall switch does not
    pressed: bool = False  # a person's action that they picked from a list
    undoes: State | None = None  # an action that is not to be learnt after all, such as an undone press
