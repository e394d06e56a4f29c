"""Decides whose action a control's change is, or of which action it is a part."""

import math

from edgerec.home.answers import Answers
from edgerec.home.automations.inference import AutomationInference
from edgerec.home.causes.attribution import Attribution, Origin
from edgerec.home.causes.echoes import Echoes
from edgerec.home.causes.gestures import Gestures
from edgerec.home.causes.groups import TOGETHER, Groups, in_place_of
from edgerec.home.causes.interruptions import BY_ITSELF, ROBOTS, Players, Robots
from edgerec.home.causes.programs import Programs
from edgerec.home.causes.wrappers import PROMPT, SLOW, Wrappers, is_shown_as
from edgerec.home.change import ACTIONS, LEAD, Change, Role
from edgerec.home.devices.device import Device, State
from edgerec.home.devices.inventory import Devices
from firmware_bridge.event import Cause, Event
from firmware_bridge.numbers import as_number

_THERMOSTATS = ("climate", "humidifier")  # they repeat their state when they start or stop working
_STATED: dict[str, Cause] = {"person": "person", "accepted": "person", "automation": "automation"}


class Controls:
    """Gives each change of a control its role, by asking the other parts of this package in turn."""

    def __init__(self, devices: Devices, answers: Answers, automations: AutomationInference) -> None:
        self.attribution, self.gestures = Attribution(), Gestures()
        self.programs, self.wrappers = Programs(), Wrappers(devices)
        self._groups = Groups(devices)
        self._echoes = Echoes(self._groups, self.wrappers)
        self._players, self._robots = Players(), Robots()
        self._answers, self._automations = answers, automations
        self._changed = -math.inf  # when any control last changed
        self._action: Change | None = None  # the last one counted
        self._dimmed = False  # whether a program set the last brightness that was reported

    def note_call(self, device: Device, event: Event, time: float) -> None:
        self.gestures.note_call(device, event, time)
        origin = self.attribution.note_call(device, event, time, self._groups.member_names(device))
        if (
            origin
            and origin.in_doubt
            and origin.author == "unknown"
            and not self.attribution.follows_press(time)
        ):
            level = as_number(event.state) if event.property else None
            if self.programs.is_calling(device, event.state if level is None else level, time):
                origin.author = "automation"

    def note_report(self, device: Device, event: Event, time: float) -> tuple[State | None, Event | None]:
        """Call this for each report, changed or not. Returns the results of `passing` and `steadied`."""
        if event.route and not event.seed:
            if event.property == "brightness":
                # Lighting that follows the sun mostly takes steps that are too small to be changes.
                level = None if event.user or event.parent_id else as_number(event.state)
                self._dimmed = level is not None and self.programs.is_dimming(device, level, time)
            elif device.category in _THERMOSTATS and device.state and device.state.name == event.state:
                self.programs.note_thermostat(time)
        passing = self.gestures.passing(device, event, time)
        if passing is None and event.property is None:
            return None, event
        return passing, self.gestures.steadied(device, event, time, passing)

    def take_literally(self, change: Change, event: Event) -> Change:
        """Take any change for a person's action, as `--all-changes` does."""
        change.user = event.user
        change.role, change.target = "person", change.time - self._changed >= LEAD
        self._changed = change.time
        return change

    def decide(self, change: Change, event: Event, passing: State | None) -> Change:
        """`passing` is the state of a gesture that this change may continue."""
        state, time, device = change.state, change.time, change.state.device
        wrappers = self.wrappers
        if wrappers.are_joined and (kept := wrappers.kept_for(change, chosen=event.user is not None)):
            self.attribution.hand_over(state, event, time, kept)
            change.role = "effect"
            return change
        is_player = device.category == "media_player" and state.level is None
        asked = is_player and (event.cause != "unknown" or self.attribution.is_called_for(state, event, time))
        if is_player and self._players.absorb(change, event, asked=asked):
            return change
        since, self._changed = time - self._changed, time
        origin, own, bare = None, change, not event.user
        if not (passing and self._may_continue(event) and self.gestures.absorb(change, event)):
            origin = self.attribution.origin(state, event, time)
            bare = origin.is_bare
            # A group's action is not made late by the members that report before it.
            origin.quiet |= since >= LEAD
            if since <= SLOW and (joined := self._join(change, event, origin)):
                change = joined
            else:
                self._judge(change, event, origin)
            self.gestures.begin(change, event)
            if is_player and not asked:
                self._players.note_stop(change, event)
        if event.route:
            self._echoes.note(own, event, asked=not bare)
        if change.role in ACTIONS:
            self._count(change, origin)
        if wrappers.newly_spare and change.effect is None:
            change.effect = wrappers.withdraw(time)
        return change

    def _may_continue(self, event: Event) -> bool:
        """A stated cause is believed, so it ends another's gesture."""
        last = self._action
        return event.cause == "unknown" or last is None or _STATED[last.role] == event.cause

    def _join(self, change: Change, event: Event, origin: Origin) -> Change | None:
        """What the change comes to if it only shows what another device has just done."""
        device, action, bare = change.state.device, self._action, origin.is_bare
        # A call for a wrapper changes its switch too, and the other way round.
        by_one_call = not (bare or origin.is_run) and origin.author != "automation"
        shared = by_one_call and len(origin.changed) == 2 and origin.intent in (None, *origin.changed)
        is_first = origin.action is None and origin.intent in (None, device.key)
        partners = []
        if event.route and shared:
            self._echoes.note_wrapped(change)
        elif event.route and (bare or is_first):
            partners = self._echoes.partners(change, event, asked=not bare)
        echo = bare and bool(partners)
        if action is not None and action in partners and not bare and origin.author == action.role:
            in_place_of(action, change).user = origin.user  # a member reported before its group
            return change
        if action is not None and change.time - action.time < (PROMPT if echo else TOGETHER):
            if (bare or shared) and is_shown_as(action, change) and self._may_continue(event):
                origin.action = change.state
                return in_place_of(action, change)
            if not (is_first and origin.intent) and (joined := self._groups.join(change, action)):
                return joined
        if echo:
            change.role = "effect"
        return change if echo else None

    def _judge(self, change: Change, event: Event, origin: Origin) -> None:
        if origin.in_doubt:
            origin.in_doubt = False
            if event.route and event.cause == "unknown" and self._is_programs(change, event, origin):
                origin.author = "automation"
        change.role = self._role(change, event, origin)
        change.target = origin.quiet and change.role == "person"
        change.user = origin.user if change.role in ("person", "accepted") else None

    def _is_programs(self, change: Change, event: Event, origin: Origin) -> bool:
        """For the first change of an origin whose only sign of a person is a user, or that has no sign."""
        device, name, time = change.state.device, change.state.name, origin.called or change.time
        if origin.user is not None:
            if not self.programs.is_user(origin.user, device, name, time, called=origin.called is not None):
                return False
            origin.user = None
            return not self.attribution.follows_press(time)
        if origin.author != "unknown" or origin.intent is not None:
            return False
        if device.category == "switch":
            return self.programs.is_switching(device, name, time)
        return self._dimmed and event.property == "brightness"

    def _role(self, change: Change, event: Event, origin: Origin) -> Role:
        state, device = change.state, change.state.device
        unasked = origin.author == "unknown" and origin.intent is None
        own_step = device.category in ROBOTS and self._robots.is_own_step(change, asked=not unasked)
        if origin.author == "status" or (state.layered and not device.takes_levels(state)):
            return "status"
        if (action := origin.action) is not None:
            # Each step of an automation is listed, but for the members of a scene or group that it works.
            if origin.author != "automation" or action.device.momentary:
                return "effect"
            if device.key in action.device.listed_members:
                return "effect"
        elif origin.author != "automation" and not _is_meant(origin, device):
            return "effect"
        if own_step or (unasked and event.route and state.name in BY_ITSELF):
            return "context"
        if self._answers.was_accepted(state, change.time) or origin.author == "accepted":
            self._automations.judge(state, change.previous, change.time, "person")
            return "accepted"
        stated = _STATED.get(origin.author, "unknown")
        if unasked and state.name == "paused" and device in self._players.known_for_gaps:
            stated = "person"  # most will be taken back, and must not make the rest look like an automation's
        automated = self._automations.judge(state, change.previous, change.time, stated)
        return "automation" if automated else "person"

    def _count(self, change: Change, origin: Origin | None) -> None:
        state = change.state
        self._action = change
        if origin is not None and origin.action is None:
            origin.action = state
            self.attribution.expect_members(state.device, state.device.listed_members, origin, change.time)
        if change.role == "person":
            state.chosen += 1
            if change.amends is not None:
                change.amends.chosen -= 1


def _is_meant(origin: Origin, device: Device) -> bool:
    """False if the origin's call named another device, such as this one's group."""
    return origin.intent in (None, device.key) or any(origin.intent == form.key for form in device.links)
