"""A viewer's list as the API gives it: the engine's, filled up, with what a page needs to show and press it.

All of this runs on the loop's thread, and returns plain data.
"""

from collections.abc import Iterator, Sequence
from hashlib import blake2s
from itertools import islice
from typing import Any, Literal, NamedTuple

import msgspec

from edgerec.daemon.web.steps import PlannedStep, controls, find_known, known_actions, named_action, plan_step
from edgerec.engine import Engine
from edgerec.home.action import Action
from edgerec.home.devices.device import RESTING
from edgerec.home.habits.viewer_scopes import area_key
from edgerec.home.viewer import Viewer
from edgerec.home.wording import device_name
from edgerec.recommend.lists import Reminder, Routine
from edgerec.recommend.offers import offer
from edgerec.recommend.reminders import reminders_for
from edgerec.recommend.routines import find_routine
from edgerec.recommend.trust import is_hidden

Board = dict[str, Any]
EntryKind = Literal["action", "routine", "reminder"]

TILES = 8
MAX_RESULTS = 24
_LEARNING_UNTIL = 40  # people's actions; about half a day's in the simulated family
_JUST_DISMISSED = 0.05  # the weight of an action that was dismissed in the last half hour is below this
# Words of labels that are in no device's name or states.
_VERB_WORDS = frozenset(("turn", "on", "off", "set", "to", "run", "open", "close", "lock", "play", "pause"))
_encode = msgspec.json.Encoder().encode


class Plan(NamedTuple):
    """What pressing an entry would do. A reminder without a button has no steps."""

    kind: EntryKind
    label: str
    steps: Sequence[PlannedStep]

    @property
    def confirm(self) -> bool:
        return any(step.confirm for step in self.steps)

    @property
    def shown(self) -> str:
        """Differs whenever the entry would read or act differently."""
        read = [(step.action, step.label, step.details, step.confirm) for step in self.steps]
        return blake2s(_encode((self.kind, self.label, read)), digest_size=6).hexdigest()


class Boards:
    """`mqtt` and `home_assistant` say by which routes this daemon can operate devices."""

    def __init__(self, engine: Engine, *, mqtt: bool, home_assistant: bool) -> None:
        self._engine, self._mqtt, self._home_assistant = engine, mqtt, home_assistant

    def can_perform(self, step: PlannedStep) -> bool:
        return bool((self._mqtt and step.command) or (self._home_assistant and step.calls))

    def board(self, viewer: Viewer, now: float) -> Board:
        engine, home = self._engine, self._engine.home
        listed = engine.list_at(now, viewer, max(engine.top_k, TILES))
        board: Board = msgspec.to_builtins(listed)
        entries, fresh = board["recommendations"], 0
        for entry, ranked in zip(entries, listed.recommendations, strict=True):
            action = named_action(home, ranked.device, ranked.state)
            step = plan_step(engine, action, ranked.label, ranked.details)
            self._complete(entry, Plan("action", ranked.label, [step] if step else []))
            if home.answers.dismissed and self._just_dismissed(action, viewer, now):
                entry["dismissed"] = True
            else:
                fresh += 1
        if fresh < TILES:
            taken = {entry["device"] for entry in entries}
            fillers = islice(self._fillers(viewer, now, taken), TILES - fresh)
            entries += (self._entry(action, viewer, now, "Not learnt yet") for action in fillers)
        for entry, routine in zip(board["routines"], listed.routines, strict=True):
            self._complete(entry, self._routine_plan(routine))
        for entry, reminder in zip(board["reminders"], listed.reminders, strict=True):
            self._complete(entry, self._reminder_plan(reminder, viewer, now))
        ranked_count = min(engine.top_k, len(listed.recommendations))
        board["recommendations"], board["more"] = entries[:ranked_count], entries[ranked_count:]
        board["paused"], board["learning"] = home.answers.paused, self.is_learning()
        return board

    def search(self, viewer: Viewer, now: float, text: str) -> list[dict[str, Any]]:
        """Known actions that are not guarded or hidden, whose device, room or state has every word."""
        return list(islice(self._matches(viewer, now, text.casefold().split()), MAX_RESULTS))

    def plans(self, viewer: Viewer, now: float, entry_id: str) -> list[Plan]:
        """What this id stands for now. An action that may not be performed has no steps."""
        engine = self._engine
        reminders = reminders_for(engine.home, now, engine.trust, viewer)
        plans = [self._reminder_plan(one, viewer, now) for one in reminders if one.id == entry_id]
        # A page may still show a routine that has just left the list.
        if routine := find_routine(engine.home, entry_id, now, engine.trust, viewer):
            plans.append(self._routine_plan(routine))
        action = engine.find_action(entry_id) if plans else find_known(engine, entry_id)
        return [*plans, self._action_plan(action, viewer, now)] if action else plans

    def areas(self) -> list[str]:
        return sorted(
            {device.area for device in controls(self._engine.home) if device.area}, key=str.casefold
        )

    def _action_plan(self, action: Action, viewer: Viewer, now: float) -> Plan:
        engine, home = self._engine, self._engine.home
        label, _, details, _ = offer(home, action, now, engine.trust, viewer.person)
        step = plan_step(engine, action, label, details) if engine.trust.may_press(home, action) else None
        return Plan("action", label, [step] if step else [])

    def _routine_plan(self, routine: Routine) -> Plan:
        engine = self._engine
        steps = (
            plan_step(engine, named_action(engine.home, step.device, step.state), step.label, step.details)
            for step in routine.steps
        )
        return Plan("routine", routine.label, [step for step in steps if step and not step.confirm])

    def _reminder_plan(self, reminder: Reminder, viewer: Viewer, now: float) -> Plan:
        action = named_action(self._engine.home, reminder.device, reminder.state)
        steps = self._action_plan(action, viewer, now).steps if reminder.button else []
        return Plan("reminder", reminder.label, steps)

    def _entry(self, action: Action, viewer: Viewer, now: float, reason: str) -> dict[str, Any]:
        plan = self._action_plan(action, viewer, now)
        entry = {"id": action.id, "device": action.device, "state": action.state, "label": plan.label}
        details = {"details": plan.steps[0].details} if plan.steps and plan.steps[0].details else {}
        return self._complete({**entry, "reason": reason, **details}, plan)

    def _complete(self, entry: dict[str, Any], plan: Plan) -> dict[str, Any]:
        steps = plan.steps
        device = self._engine.home.devices.by_key.get(entry.get("device", ""))
        entry["category"] = device.category if device else None
        entry["shown"], entry["confirm"] = plan.shown, plan.confirm
        entry["operable"] = bool(steps) and all(map(self.can_perform, steps))
        entry["in_home_assistant"] = all_entities = bool(steps) and all(step.calls for step in steps)
        if all_entities and not entry["confirm"]:
            entry["calls"] = [call for step in steps for call in step.calls]
        return entry

    def _just_dismissed(self, action: Action, viewer: Viewer, now: float) -> bool:
        home = self._engine.home
        state = home.devices.find(action)
        weight = home.answers.weight(state, viewer.person, now, home.clock.local(now)) if state else 1.0
        return weight < _JUST_DISMISSED

    def _fillers(self, viewer: Viewer, now: float, taken: set[str]) -> Iterator[Action]:
        """One action for each further device, so that a new home has tiles before it has habits."""
        home, trust = self._engine.home, self._engine.trust
        room, later = area_key(viewer.area), []
        for device in controls(home):
            if device.key in taken or not device.available or (viewer.area and area_key(device.area) != room):
                continue
            possible = (action for action in known_actions(device) if device.allows(action.state))
            # What is running is offered its way back to rest, not another of its states.
            running = device.state is not None and not device.state.resting and not device.momentary
            for action in sorted(possible, key=lambda action: running and action.state not in RESTING):
                if trust.may_list(home, action, viewer.person) and not self._just_dismissed(
                    action, viewer, now
                ):
                    if trust.judge(home, action).level == "free":
                        yield action
                    else:
                        later.append(action)
                break
        yield from later

    def _matches(self, viewer: Viewer, now: float, words: list[str]) -> Iterator[dict[str, Any]]:
        home, trust = self._engine.home, self._engine.trust
        wanted = [word for word in words if word not in _VERB_WORDS]
        for device in controls(home) if words else ():
            text = f"{device_name(device.key, device.label)} {device.area or ''} {device.key}".casefold()
            known = f"{text} {' '.join(device.states).casefold()}"
            # A number may still be among an action's details, as in "Turn on Sofa, 40%".
            if not all(word in known or word[0].isdigit() for word in wanted) or is_hidden(home, device):
                continue
            for action in sorted(known_actions(device), key=lambda action: not device.allows(action.state)):
                label = f"{offer(home, action, now, trust, viewer.person).label} {action.state}".casefold()
                # "on" must not find "Turn off Balcony".
                if trust.may_press(home, action) and all(
                    word in label.split() if word in _VERB_WORDS else word in text or word in label
                    for word in words
                ):
                    yield self._entry(
                        action, viewer, now, device.area or "" if device.available else "Offline"
                    )

    def is_learning(self) -> bool:
        actions = 0
        for state in self._engine.home.actions.states:
            if (actions := actions + state.chosen) >= _LEARNING_UNTIL:
                return False
        return True
