"""Decides whose action a control's change is, or of which action it is a part."""

import math

from edgerec.home.answers import Answers
from edgerec.home.automations.inference import AutomationInference
from edgerec.home.causes.attribution import Attribution, Origin
from edgerec.home.causes.gestures import Gestures
from edgerec.home.causes.groups import join_group
from edgerec.home.change import ACTIONS, LEAD, Change, Role
from edgerec.home.clock import LocalClock
from edgerec.home.devices.device import State
from edgerec.home.devices.inventory import Devices
from firmware_bridge.event import Cause, Event

# What a device comes to by itself, as when a film ends.
_BY_ITSELF = frozenset({"idle", "standby", "docked", "returning", "jammed", "error", "triggered", "pending"})
_STATED: dict[str, Cause] = {"person": "person", "accepted": "person", "automation": "automation"}


class Controls:
    def __init__(
        self, devices: Devices, answers: Answers, automations: AutomationInference, clock: LocalClock
    ) -> None:
        self.attribution = Attribution()
        self.gestures = Gestures()
        self._devices, self._answers, self._automations, self._clock = devices, answers, automations, clock
        self._changed = -math.inf
        self._action: Change | None = None

    def take_literally(self, change: Change, event: Event) -> Change:
        """Take any change for a person's action, as `--all-changes` does."""
        change.user = event.user
        change.role, change.target = "person", change.time - self._changed >= LEAD
        self._changed = change.time
        return change

    def decide(self, change: Change, event: Event, passing: State | None) -> Change:
        state, time = change.state, change.time
        quiet, self._changed = time - self._changed >= LEAD, time
        origin = None
        if not (passing and self._may_continue(event) and self.gestures.absorb(change, event)):
            origin = self.attribution.origin(state, event, time)
            called = origin.intent == state.device.key and origin.action is None
            if not called and (joined := join_group(change, self._action, self._devices)):
                change = joined
            else:
                change.role = self._role(change, event, origin)
                # A group's action is not made late by the members that report before it.
                origin.quiet |= quiet
                change.target = origin.quiet and change.role == "person"
                change.user = origin.user if change.role in ("person", "accepted") else None
            self.gestures.begin(change, event)
        if change.role in ACTIONS:
            self._count(change, origin)
        return change

    def _may_continue(self, event: Event) -> bool:
        """A stated cause is believed, so it ends another's gesture."""
        last = self._action
        return event.cause == "unknown" or last is None or _STATED[last.role] == event.cause

    def _role(self, change: Change, event: Event, origin: Origin) -> Role:
        state, device = change.state, change.state.device
        if origin.author == "status" or (state.layered and not device.takes_levels(state)):
            return "status"
        if (action := origin.action) is not None:
            # Each step of an automation is listed, but for the members of a scene or group that it works.
            members = action.device.about.members if action.device.about else ()
            if origin.author != "automation" or action.device.momentary or device.key in members:
                return "effect"
        elif origin.intent not in (None, device.key) and origin.author != "automation":
            return "effect"
        if origin.author == "unknown" and state.name in _BY_ITSELF and event.route and origin.intent is None:
            return "context"
        stated = _STATED.get(origin.author, "unknown")
        if self._answers.was_accepted(state, change.time) or origin.author == "accepted":
            self._automations.judge(state, change.previous, change.time, "person")
            return "accepted"
        return (
            "automation" if self._automations.judge(state, change.previous, change.time, stated) else "person"
        )

    def _count(self, change: Change, origin: Origin | None) -> None:
        state = change.state
        self._action = change
        if origin is not None and origin.action is None:
            origin.action = state
            self.attribution.expect_members(state.device, origin, change.time)
        if change.role == "person":
            state.chosen += 1
            if change.amends is not None:
                change.amends.chosen -= 1
