"""Habits, automations and remedies in a home's words."""

import re

from edgerec.home import wording
from edgerec.home.automations.rules import InferredRule
from edgerec.home.devices.device import Device
from edgerec.report import words
from edgerec.report.change_index import ChangeIndex
from edgerec.report.habit import (
    SUN_DOWN,
    SUN_UP,
    AtHome,
    Condition,
    Cue,
    Habit,
    InState,
    Schedule,
    Step,
    SunTime,
    Trigger,
)
from edgerec.report.names import distinct_names, visible
from edgerec.report.remedies import LaterTime, LongerTimeOut, OnlyIf, OtherValue, Remedy
from firmware_bridge.codes import is_shaped_like_a_code

_SMALL_HOURS = 4 * 3600  # a time of day before this belongs to the night before
_AT_ONCE = 3.0  # seconds
_OPENINGS = re.compile(r"door|window|opening|contact|gate", re.IGNORECASE)
_MOTION = re.compile(r"motion|occupancy|presence", re.IGNORECASE)
_ON, _OFF = ("on", "true", "1"), ("off", "false", "0")
# What a device does on entering a state, and what it then is.
_STATES = {
    **dict.fromkeys(_ON, ("turns on", "on")),
    **dict.fromkeys(_OFF, ("turns off", "off")),
    "open": ("opens", "open"),
    "opening": ("starts to open", "opening"),
    "closed": ("closes", "closed"),
    "closing": ("starts to close", "closing"),
    "locked": ("is locked", "locked"),
    "unlocked": ("is unlocked", "unlocked"),
    "playing": ("starts playing", "playing"),
    "paused": ("is paused", "paused"),
    "home": ("comes home", "at home"),
    "not_home": ("leaves home", "away"),
    SUN_UP: ("rises", "up"),
    SUN_DOWN: ("sets", "down"),
}


class Sentences:
    """Words the records of one home, with a name for each device that no other has."""

    def __init__(self, index: ChangeIndex) -> None:
        self._index = index
        devices = index.home.devices
        worked = {change.state.device for change in index.controls}
        self.names = distinct_names([*worked, *(d for d in devices.distinct() if d.kind != "control")])

    def name(self, device: Device) -> str:
        return self.names.get(device) or visible(wording.device_name(device.key, device.label))

    def habit(self, habit: Habit) -> str:
        """For example "Turn on Hall when Front door opens, between 17:00 and 21:00"."""
        small_hours = 0 <= getattr(habit.trigger, "at", -1) < _SMALL_HOURS
        conditions = self._conditions(habit.conditions, of_night_before=small_hours)
        occasion = ", ".join([self._trigger(habit.trigger, habit.delay), *conditions])
        return f"{self.steps(habit)}{',' * (len(habit.steps) > 1)} {occasion}"

    def steps(self, habit: Habit) -> str:
        """The start of the habit's sentence."""
        first, *others = (self.step(step) for step in habit.steps)
        return words.listed([first, *(text[0].lower() + text[1:] for text in others)])

    def step(self, step: Step) -> str:
        device = self._index.device(step.action.device)
        label = wording.action_label(step.action, self.name(device), device.momentary)
        if step.details and (detailed := wording.with_details(label, step.action, step.details)) != label:
            label = (
                f"{label} ({detailed.removeprefix(label + ', ')})" if detailed.startswith(label) else detailed
            )
        return visible(label)

    def timing(self, rule: InferredRule) -> str:
        if rule.trigger is None:
            return f"at {words.clock(rule.centre)}"
        wait = "right" if rule.centre < _AT_ONCE else words.roughly(rule.centre)
        return f"{wait} after {self._happening(rule.trigger.device, rule.trigger.name)}"

    def remedy(self, remedy: Remedy) -> str:
        """For example "Running it only on weekdays would have avoided 4 of the last 4 overrides"."""
        match remedy.change:
            case LongerTimeOut(seconds, before):
                doing = f"A time-out of {words.duration(seconds)} instead of {words.roughly(before)}"
            case OnlyIf(conditions):
                doing = f"Running it only {', '.join(self._conditions(conditions))}"
            case LaterTime(at):
                doing = f"Running it at {words.clock(at)} instead"
            case OtherValue(action):
                doing = f"Setting the {action.state.replace(' ', ' to ')} instead"
            case None:
                doing = "Switching it off"
        verb = "skipped" if remedy.change is None or isinstance(remedy.change, OnlyIf) else "changed"
        cost = f", and {verb} {remedy.lost} of the {remedy.left_alone} runs that people left alone"
        avoided = f"{remedy.avoided} of the last {words.counted(remedy.overrides, 'override')}"
        return f"{doing} would have avoided {avoided}{cost if remedy.lost else ''}."

    def _trigger(self, trigger: Trigger, delay: int) -> str:
        if isinstance(trigger, SunTime):
            side = f"{words.duration(abs(trigger.offset))} {'before' if trigger.offset < 0 else 'after'}"
            return f"{side if trigger.offset else 'at'} {'sunrise' if trigger.state == SUN_UP else 'sunset'}"
        if not isinstance(trigger, Cue):
            return f"at {words.clock(trigger.at)}"
        if trigger.held:
            return f"once {self._being(InState(trigger.device, trigger.state, trigger.held))}"
        happening = self._happening(self._index.device(trigger.device), trigger.state)
        return f"{words.duration(delay)} after {happening}" if delay else f"when {happening}"

    def _conditions(self, conditions: tuple[Condition, ...], *, of_night_before: bool = False) -> list[str]:
        parts, clauses = [], []
        for condition in conditions:
            if isinstance(condition, Schedule):
                parts += _schedule(condition, of_night_before)
            else:
                clauses.append(
                    self._presence(condition) if isinstance(condition, AtHome) else self._being(condition)
                )
        return [*parts, f"if {words.listed(clauses)}"] if clauses else parts

    def _presence(self, condition: AtHome) -> str:
        if len(condition.people) == 1:
            return self._being(InState(condition.people[0], "home" if condition.anybody else "not_home"))
        return f"{'somebody' if condition.anybody else 'nobody'} is at home"

    def _happening(self, device: Device, state: str) -> str:
        if device.momentary:
            return f"{self.name(device)} {'ends' if state == 'off' else 'runs'}"
        if _senses(device, _MOTION) and state in (*_ON, *_OFF):
            return f"{self.name(device)} {'notices somebody' if state in _ON else 'clears'}"
        other = "changes" if is_shaped_like_a_code(state) else f"changes to {_plain(state)}"
        return f"{self._subject(device, state)} {_STATES.get(_as_meant(device, state), (other,))[0]}"

    def _being(self, condition: InState) -> str:
        device, state = self._index.device(condition.device), condition.state
        word = _STATES.get(_as_meant(device, state), ("", _plain(state)))[1]
        if _senses(device, _MOTION) and state in (*_ON, *_OFF):
            word = "active" if state in _ON else "clear"
        lasting = f"has been {word} for {words.duration(condition.held)}" if condition.held else f"is {word}"
        return f"{self._subject(device, state)} {lasting}"

    def _subject(self, device: Device, state: str) -> str:
        if state in ("home", "not_home") and self.name(device) == "Home":
            return "the household"
        return "the sun" if state in (SUN_UP, SUN_DOWN) else self.name(device)


def _schedule(schedule: Schedule, of_night_before: bool) -> list[str]:
    parts = []
    if schedule.hours:
        parts.append(f"between {words.clock(schedule.hours[0])} and {words.clock(schedule.hours[1])}")
    if schedule.weekdays:
        days = tuple(sorted((day - of_night_before) % 7 for day in schedule.weekdays))
        parts.append(words.on_days(days, nights=of_night_before or schedule.crosses_midnight))
    return parts


def _as_meant(device: Device, state: str) -> str:
    """A contact that is on is a window that is open."""
    if _senses(device, _OPENINGS) and not _senses(device, _MOTION):
        return "open" if state in _ON else "closed" if state in _OFF else state
    return state


def _senses(device: Device, kind: re.Pattern[str]) -> bool:
    """By its stated class or, if it has none, by its name."""
    stated = device.category not in (None, "sensor", "binary_sensor")
    text = device.category if stated else f"{device.key} {device.label or ''}"
    return device.kind == "sensor" and kind.search(text or "") is not None


def _plain(state: str) -> str:
    return visible(state.replace("_", " "))
