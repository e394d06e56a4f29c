"""A history's actions and states, arranged so that habits can be looked for and tested."""

from array import array
from collections import defaultdict, deque
from functools import lru_cache
from itertools import chain
from operator import itemgetter

import numpy as np

from edgerec.evaluation.timeline import Timeline
from edgerec.home.action import Action, stored_action
from edgerec.home.change import Change
from edgerec.home.clock import DAY, LocalClock
from edgerec.home.devices.device import Device, State
from edgerec.importers.history import History
from edgerec.report.course import Changes, Course, Mask, Times
from edgerec.report.habit import SUN_DOWN, SUN_UP
from edgerec.report.state_log import StateLog
from firmware_bridge.domains import facts_of

WEEK = 7 * DAY
WEEKS = 12  # habits change with the seasons, so only the latest quarter of a year counts
# These bound memory. The first shortens those weeks only in a home with over 17,000 events a day.
_MOST_EVENTS = 1_500_000
_MOST_STEPS = 50_000  # the latest of automations' actions, for which it is known who undid them
NEVER: Times = np.zeros(0)

Setting = tuple[str, str | None]  # a device's key, and one of its levels or None for its state


class ChangeIndex(Timeline):
    """A timeline that can also say what state each device was in, over the latest `WEEKS`."""

    def __init__(self, history: History, *, all_changes: bool = False) -> None:
        self.clock = LocalClock(history.zone)
        events = history.events
        self.end = events[-1].time
        self.start = max(events[-min(len(events), _MOST_EVENTS)].time, self.end - WEEKS * WEEK)
        self._changes: dict[Setting, Changes] = {}
        self._step_times: deque[float] = deque(maxlen=_MOST_STEPS)
        super().__init__(history, all_changes=all_changes)
        self.steps_since = self._step_times[0] if len(self._step_times) == _MOST_STEPS else 0.0
        self.log = StateLog(events, self.home.devices, self.start, self.steps_since)
        self.states: dict[Action, State] = {}  # the home's own record of each action
        self.by_people = self._times_by_action(("person", "accepted"))
        self.by_automations = self._times_by_action(("automation",))
        self._settings = self._courses_by_present_key()
        for action in self.states:
            if facts_of(self.device(action.device).category).state_form == "last use":
                # Each run of a scene enters its one state anew.
                runs = sorted([0.0, *self.by_people.get(action, ()), *self.by_automations.get(action, ())])
                self.log.courses[action.device] = Course([(time, "on") for time in runs])
        self._quarters = np.arange(self.start - 2 * DAY, self.end + 2 * DAY, 900.0) // 900 * 900
        self._offsets = np.array([self.clock.local(time) - time for time in self._quarters.tolist()])

    def note(self, change: Change) -> None:
        super().note(change)
        if change.state.device.kind != "control":
            return
        if change.role == "automation":
            self._step_times.append(change.time)
        action = action_of(change.state)
        updates: dict[Setting, str | None] = {setting_of(action): action.state}
        if change.state.resting:  # setting a lamp's brightness would turn it on, whatever it was before
            updates |= {(action.device, "brightness"): None, (action.device, "speed"): None}
        for setting, name in updates.items():
            if name is not None and setting not in self._changes:
                self._changes[setting] = Changes(self.start)
            if setting in self._changes:
                self._changes[setting].add(change.time, name)

    def device(self, key: str) -> Device:
        return self.home.devices.by_key[key]

    def local(self, times: Times) -> Times:
        """Seconds since 1970 as the clock on the wall counts them."""
        local: Times = times + self._offsets[(self._quarters.searchsorted(times, "right") - 1).clip(0)]
        return local

    def count_days(self, times: Times) -> int:
        return len(np.unique(self.local(times) // DAY))

    def daily(self, at: float) -> Times:
        """When the clock showed this time of day: once a day, and not in the hour that summer time skips."""
        first, last = self.local(np.array([self.start, self.end])) // DAY
        local = np.arange(first, last + 1) * DAY + at
        times = local - np.unique(self._offsets)[::-1, None]
        shown = np.abs(self.local(times) - local) < 0.5
        earliest: Times = times[shown.argmax(0), np.arange(len(local))][shown.any(0)]
        return earliest

    def would_change(self, action: Action, times: Times) -> Mask:
        """Whether taking the action would have changed its device, at each time."""
        if self.device(action.device).momentary:
            return np.ones(len(times), bool)
        return ~self._settings[setting_of(action)].is_in(action.state, times)

    def seconds_possible(self, action: Action, start: float, stop: float) -> float:
        """For how long in this period the action would have changed its device."""
        if self.device(action.device).momentary:
            return stop - start
        return stop - start - self._settings[setting_of(action)].seconds_in(action.state, start, stop)

    def is_sun(self, key: str) -> bool:
        return key in ("sun", "sun.sun") and {*self.log.courses[key].names} == {SUN_UP, SUN_DOWN}

    def _times_by_action(self, roles: tuple[str, ...]) -> dict[Action, Times]:
        times: dict[Action, array[float]] = defaultdict(lambda: array("d"))
        for change in self.controls:
            if change.time >= self.start and change.role in roles and self._is_current(change.state.device):
                action = action_of(change.state)
                times[action].append(change.time)
                self.states[action] = change.state
        return {action: np.array(moments) for action, moments in times.items()}

    def _is_current(self, device: Device) -> bool:
        return self.home.devices.by_key.get(device.key) is device and not device.retired

    def _courses_by_present_key(self) -> dict[Setting, Course]:
        """Joins what a renamed device did under each of its names."""
        joined: dict[Setting, list[Changes]] = defaultdict(list)
        for (key, level), changes in self._changes.items():
            if device := self.home.devices.by_key.get(key):
                joined[device.key, level].append(changes)
        self._changes.clear()
        return {
            setting: Course(sorted(chain(*joined[setting]), key=itemgetter(0)))
            for setting in dict.fromkeys(map(setting_of, self.states))
        }


def action_of(state: State) -> Action:
    """A history file may give a level as a plain state, such as `brightness 40%`."""
    return state.action if state.level else _parsed(state.device.key, state.name)


def setting_of(action: Action) -> Setting:
    """What the action sets. A blind's position is its state, whereas a lamp is on and at some brightness."""
    return action.device, None if action.level == "position" else action.level


def clash(one: Action, other: Action) -> bool:
    """Two values for one setting, or a level for a device that is turned off."""
    return setting_of(one) == setting_of(other) or (
        one.device == other.device and "off" in (one.state, other.state)
    )


_parsed = lru_cache(maxsize=4096)(stored_action)
