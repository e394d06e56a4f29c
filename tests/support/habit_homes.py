"""Homes whose habits are known, among lamps and sensors that follow none. All times are in UTC."""

import math
import random
from bisect import bisect_right
from dataclasses import dataclass, field

from edgerec.home.clock import DAY
from edgerec.simulation.simulate import MONDAY
from firmware_bridge.event import Event

HOUR = 3600
PLAIN = ("time", "sunset", "cue", "delay", "held", "routine")
CONDITIONAL = ("weekdays", "nights", "at home", "hours", "late hours", "dark", "state", "held state", "away")
PEOPLE = ("person.one", "person.two")


@dataclass
class Planted:
    """A habit, and the times at which people followed it. An unsteady one is followed only now and then."""

    kind: str
    device: str
    state: str
    steady: bool
    timed: bool = False
    times: list[float] = field(default_factory=list)


class HabitHome:
    """Each habit has a lamp of its own, which people also use now and then for no reason."""

    def __init__(self, seed, days, kinds=(), unsteady=(), lamps=12, stated=False, sun=None):
        """With `stated`, each event says that a person caused it. `sun` is each day's rise and set."""
        self.rng, self.days, self.habits = random.Random(seed), days, []
        self._states = {}  # each device's (time, state), in any order until it is settled
        self._background(lamps, sun)
        for number, kind in enumerate((*kinds, *unsteady)):
            self._plant(kind, f"light.planted_{number}", number < len(kinds))
        for device in self._states:
            self._settle(device)
        for habit in self.habits:
            happened = {time for time, _ in self._states[habit.device]}
            habit.times = [MONDAY + time for time in habit.times if time in happened]
        self.events = sorted(self._events("person" if stated else "unknown"), key=lambda event: event.time)

    def _events(self, cause):
        for device, changes in self._states.items():
            control = device.startswith(("light.", "media_player."))
            for time, state in changes:
                if time < self.days * DAY:
                    details = {"brightness": 40} if device.endswith("_b") and state == "on" else None
                    by = cause if control else "unknown"
                    yield Event(
                        round(MONDAY + time, 3), device, state, cause=by, seed=not time, details=details
                    )

    def _set(self, device, time, state, first="off"):
        self._states.setdefault(device, [(0.0, first)]).append((max(time, 1.0), state))

    def _settle(self, device):
        kept = []
        for time, state in sorted(self._states[device]):
            if not kept or kept[-1][1] != state:
                kept.append((time, state))
        self._states[device] = kept
        return kept

    def _is(self, device, state, time, held=0):
        changes = self._states[device]
        since, current = changes[bisect_right(changes, (time, "~")) - 1]
        return current == state and time - since >= held

    def _awake(self, per_day):
        """Random times, most of them in the morning and the evening."""
        rng = self.rng
        for day in range(self.days):
            for _ in range(sum(rng.random() < per_day / 60 for _ in range(60))):
                hour = rng.choice((rng.gauss(8, 1.3), rng.uniform(7, 24), rng.gauss(20.5, 2.3)))
                yield day * DAY + hour * HOUR

    def _pulses(self, device, times, shortest, longest):
        """Turns a device on at each time, for a random while. Returns when it did go on."""
        self._states.setdefault(device, [(0.0, "off")])
        for time in times:
            self._set(device, time, "on")
            self._set(device, time + shortest * (longest / shortest) ** self.rng.random(), "off")
        return [time for time, state in self._settle(device) if state == "on"]

    def _background(self, lamps, sun):
        rng, season = self.rng, self.rng.uniform(0, 365)
        self._sunsets = []
        for day in range(self.days):
            half = (6 + 2 * math.sin((day + season) * 2 * math.pi / 365)) * HOUR
            noon = MONDAY + day * DAY + 12.5 * HOUR
            sunrise, sunset = (time - MONDAY for time in (sun[day] if sun else (noon - half, noon + half)))
            self._set("sun.sun", sunrise, "above_horizon", "below_horizon")
            self._set("sun.sun", sunset, "below_horizon")
            self._sunsets.append(sunset)
            for person in PEOPLE:
                self._states.setdefault(person, [(0.0, "home")])
            if rng.random() < 0.65:
                leave, stay = day * DAY + rng.uniform(6, 13) * HOUR, rng.uniform(4, 11) * HOUR
                for person in PEOPLE:
                    self._set(person, leave + rng.uniform(0, HOUR), "not_home")
                    self._set(person, leave + stay + rng.uniform(0, HOUR), "home")
        for device in self._states:
            self._settle(device)
        self._pulses("media_player.tv", self._awake(2.5), HOUR, 6 * HOUR)
        for number in range(lamps // 3):  # used once each evening, at any time within some hours
            start, hours = rng.uniform(16, 19), rng.uniform(2.5, 5)
            times = [day * DAY + (start + rng.uniform(0, hours)) * HOUR for day in range(self.days)]
            self._pulses(f"light.evening_{number}", times, HOUR, 5 * HOUR)
        for number in range(lamps):
            shortest = rng.choice((30, 120, 600, 1800))
            self._pulses(f"light.other_{number}", self._awake(rng.uniform(0.3, 8)), shortest, shortest * 12)
            self._pulses(f"binary_sensor.motion_{number}", self._awake(rng.uniform(2, 30)), 20, 300)

    def _plant(self, kind, lamp, steady):
        rng = self.rng
        turns_off = kind in ("nights", "delay", "held")
        habit = Planted(kind, lamp, "off" if turns_off else "on", steady)
        self.habits.append(habit)
        habit.timed = kind in ("time", "sunset", "weekdays", "nights", "at home")
        occasions = self._timed(kind, lamp) if habit.timed else self._cued(kind, lamp)
        # A steady habit is skipped once in ten times at most, and less than once in two weeks.
        skipped = (
            rng.uniform(0, min(0.1, self.days / 14 / len(occasions))) if steady else rng.uniform(0.25, 0.5)
        )
        for time in occasions:
            if rng.random() < skipped:
                if turns_off:
                    self._set(lamp, time + rng.uniform(0.7, 3) * HOUR, "off")
                continue
            habit.times.append(max(time, 1.0))
            self._set(lamp, time, habit.state)
            if not turns_off:
                self._set(lamp, time + rng.uniform(0.2, 2.5) * HOUR, "off")
            for other in (f"{lamp}_b", f"{lamp}_c") if kind == "routine" else ():
                self._set(other, time + rng.uniform(4, 60), "on")
                self._set(other, time + rng.uniform(0.2, 2.5) * HOUR, "off")
        self._pulses(lamp, self._awake(0.2), 300, 2400)

    def _timed(self, kind, lamp):
        rng = self.rng
        at, spread = rng.uniform(11, 16) if kind == "at home" else rng.uniform(6, 22), rng.uniform(180, 720)
        times = [day * DAY + at * HOUR for day in range(self.days)]
        if kind == "sunset":
            offset = rng.uniform(-1800, 1800)
            times = [sunset + offset for sunset in self._sunsets]
        elif kind == "weekdays":
            days = rng.choice((range(5), range(5), (5, 6), (0, 2, 4)))
            times = [time for day, time in enumerate(times) if day % 7 in days]
        elif kind == "at home":
            times = [time for time in times if any(self._is(person, "home", time) for person in PEOPLE)]
        elif kind == "nights":
            at, times = rng.uniform(23.7, 24.5), []
            for day in range(self.days):
                self._set(lamp, day * DAY + rng.uniform(18, 23) * HOUR, "on")
                if day % 7 < 5:
                    times.append(day * DAY + at * HOUR)
                else:
                    self._set(lamp, day * DAY + rng.uniform(25.5, 29) * HOUR, "off")
        return [time + rng.gauss(0, spread) for time in times]

    def _cued(self, kind, lamp):
        rng, sensor = self.rng, lamp.replace("light.", "binary_sensor.door_")
        times = list(self._awake(rng.uniform(1, 3) if kind in PLAIN else rng.uniform(3, 6)))
        if kind == "late hours":
            times += [day * DAY + rng.uniform(21.5, 26.5) * HOUR for day in range(self.days)]
        cues = self._pulses(sensor, times, *((60, 1800) if kind == "held" else (5, 60)))
        if kind in ("delay", "held"):
            wait = rng.uniform(60, 900)
            for time in cues:
                self._set(lamp, time - rng.uniform(60, 1800), "on")
            if kind == "held":
                cues = [time for time, state in self._states[sensor][1:] if state == "off"]
                cues = [time for time in cues if self._is(sensor, "off", time + wait, wait - 1)]
            return [time + wait + rng.uniform(0, 120) for time in cues]
        start, longest = rng.choice((6, 17, 19)) * HOUR, rng.uniform(20, 180)
        if kind == "held state":
            self._pulses(f"{sensor}_hall", self._awake(12), 20, 300)
        holds = {
            "hours": lambda time: 0 <= time % DAY - start < 4 * HOUR,
            "late hours": lambda time: (
                (time - 22 * HOUR) % DAY < 4 * HOUR and (time - 22 * HOUR) // DAY % 7 < 5
            ),
            "dark": lambda time: self._is("sun.sun", "below_horizon", time),
            "state": lambda time: self._is("media_player.tv", "on", time),
            "held state": lambda time: self._is(f"{sensor}_hall", "off", time, 1800),
            "away": lambda time: not any(self._is(person, "home", time) for person in PEOPLE),
        }.get(kind, lambda time: True)
        return [time + rng.uniform(4, longest) for time in cues if holds(time)]
