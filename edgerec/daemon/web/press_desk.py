"""The part of a press that needs Home: whether it is allowed, recording it, and whether it has happened.

All of this runs on the loop's thread.
"""

from collections.abc import Sequence
from typing import NamedTuple

from edgerec.daemon.pipeline import Pipeline
from edgerec.daemon.web.boards import Boards, Plan
from edgerec.daemon.web.refusal import Refusal
from edgerec.daemon.web.steps import PlannedStep, plan_step, present_action
from edgerec.home.action import Action
from edgerec.home.choices import choice_event
from edgerec.home.details import RANGE
from edgerec.home.devices.states import TRAVELS
from edgerec.home.trust.classes import LOCKING, is_lock
from edgerec.home.viewer import Viewer
from edgerec.home.wording import action_label, device_name
from firmware_bridge.codes import is_shaped_like_a_code
from firmware_bridge.event import Event, Feedback

_CHANGED = "This has changed since it was shown, so nothing was done."


class Begun(NamedTuple):
    """Steps that are allowed, and about to be sent."""

    steps: Sequence[PlannedStep]
    before: Sequence[Action | None]  # what each step's device was at
    way_back: Sequence[PlannedStep]  # for those steps that can be undone
    events: Sequence[Event]  # that record it


class PressDesk:
    """Each method that can refuse raises `Refusal`. What has begun must be recorded in the same turn."""

    def __init__(self, pipeline: Pipeline, boards: Boards) -> None:
        self._pipeline, self._engine, self._boards = pipeline, pipeline.engine, boards

    def plan(
        self, viewer: Viewer, entry_id: str, shown: str | None, confirmed: bool, by_caller: bool
    ) -> Plan:
        plans = self._boards.plans(viewer, self._pipeline.present(), entry_id)
        plan = next((plan for plan in plans if shown in (None, plan.shown)), None)
        if plan is None and shown:
            raise Refusal(409, "changed", _CHANGED)
        if plan is None:
            raise Refusal(404, "unknown_entry", "No action, routine or reminder has that id.")
        if not plan.steps:
            raise Refusal(403, "guarded", "edgerec does not operate that.")
        self._check(plan.steps, confirmed, by_caller)
        return plan

    def begin(self, steps: Sequence[PlannedStep], person: str | None) -> Begun:
        for step in steps:  # an owner may have raised a level since the plan was made
            if plan_step(self._engine, step.action, step.label, step.details) != step:
                raise Refusal(409, "changed", _CHANGED)
        before = self._present(steps)
        back = (self._step_back(step, earlier) for step, earlier in zip(steps, before, strict=True))
        way_back = [step for step in back if step]
        return Begun(steps, before, way_back, self._events("press", [step.action for step in steps], person))

    def begin_undo(
        self, begun: Begun, person: str | None, confirmed: bool, by_caller: bool, pending: bool
    ) -> Begun:
        """A device that somebody has changed since is left alone."""
        pressed, steps = [], []
        for step, earlier in zip(begun.steps, begun.before, strict=True):
            if (pending or self._has_happened(step, earlier)) and (back := self._step_back(step, earlier)):
                pressed.append(step.action)
                steps.append(back)
        if not steps:
            raise Refusal(409, "no_undo", "That cannot be undone from here.")
        self._check(steps, confirmed, by_caller)
        return Begun(steps, self._present(steps), (), self._events("undo", pressed, person))

    def record(self, events: Sequence[Event]) -> None:
        self._pipeline.take(events, self._pipeline.present())

    def is_done(self, begun: Begun) -> bool:
        return all(map(self._has_happened, begun.steps, begun.before))

    def stop_asking(self, steps: Sequence[PlannedStep]) -> None:
        """An owner's word that these devices are free. It frees nothing guarded, such as unlocking."""
        home, now = self._engine.home, self._pipeline.present()
        devices = filter(None, (home.devices.by_key.get(step.action.device) for step in steps))
        asking = [one for one in devices if self._engine.trust.judge_device(home, one).level == "confirm"]
        self.record([choice_event("level", device.key, "free", now) for device in asking])

    def _check(self, steps: Sequence[PlannedStep], confirmed: bool, by_caller: bool) -> None:
        for step in steps:
            device = self._engine.home.devices.by_key[step.action.device]
            name = device_name(device.key, device.label)
            if step.confirm and not confirmed:
                raise Refusal(409, "confirm", f'{name} needs a second press: send "confirmed": true.')
            if not (self._boards.can_perform(step) or (by_caller and step.calls)):
                raise Refusal(409, "no_route", f"edgerec knows no way to operate {name}.")
            if not device.available:
                raise Refusal(409, "unavailable", f"{name} is offline.")

    def _present(self, steps: Sequence[PlannedStep]) -> list[Action | None]:
        devices = self._engine.home.devices.by_key
        return [present_action(devices[step.action.device], step.action) for step in steps]

    def _step_back(self, step: PlannedStep, earlier: Action | None) -> PlannedStep | None:
        device = self._engine.home.devices.by_key.get(step.action.device)
        if device is None or device.momentary or earlier is None or earlier == step.action:
            return None
        unlocks = any(map(is_lock, device.with_links())) or step.action.state in LOCKING
        if unlocks and earlier.state not in LOCKING:
            return None  # even where an owner has allowed unlocking
        if RANGE[0] in (step.details or ()) or is_shaped_like_a_code(earlier.state):
            return None  # an earlier range is not known, and a code is never shown
        back = plan_step(self._engine, earlier, action_label(earlier, device.label))
        return back if back and (back.calls or back.command) else None

    def _has_happened(self, step: PlannedStep, earlier: Action | None) -> bool:
        device, wanted = self._engine.home.devices.by_key.get(step.action.device), step.action
        if device is None or device.momentary:
            return device is not None  # it has no state that would tell
        if (now := present_action(device, wanted)) is None:
            return False
        if wanted.state in (now.state, TRAVELS.get(now.state)):
            return True
        # A device may round a level, and a player that is turned on reports `idle` or `playing`.
        inexact = wanted.level or (
            wanted.state in ("on", "open") and device.state and not device.state.resting
        )
        return bool(inexact) and now != earlier

    def _events(self, feedback: Feedback, actions: Sequence[Action], person: str | None) -> list[Event]:
        now = self._pipeline.present()
        return [action.answered(feedback, now, person) for action in actions]
