"""Histories of homes with no automation, whose residents keep very regular hours."""

import random
from collections.abc import Callable, Iterator
from datetime import UTC
from operator import itemgetter

from edgerec.home.clock import DAY
from edgerec.home.tracker import HomeTracker
from firmware_bridge.event import Event

MIDNIGHT = 1_767_571_200.0
HOUR, MINUTE = 3600.0, 60.0

Vary = Callable[[], float]  # draws the seconds by which somebody is early or late
Steps = Iterator[tuple[float, str, str]]  # one day's seconds since midnight, device and state


def bedside_lamp(vary: Vary) -> Steps:
    yield 7 * HOUR + vary(), "light.bed", "off"
    yield 22.75 * HOUR + vary(), "light.bed", "on"


def lamp_left_on_for_a_steady_time(vary: Vary) -> Steps:
    for lamp, hours in (("light.bath", 0.5), ("light.sofa", 2), ("light.desk", 8)):
        start = 9 * HOUR + vary() + vary()
        yield start, lamp, "on"
        yield start + hours * HOUR + vary(), lamp, "off"


def kettle_four_times_a_day(vary: Vary) -> Steps:
    for hour in (6, 12, 17, 22.5):
        start = hour * HOUR + vary()
        yield start, "switch.kettle", "on"
        yield start + 30 * MINUTE + vary(), "switch.kettle", "off"


def feeding_round_the_clock(vary: Vary) -> Steps:
    for hour in range(2, 24, 4):
        start = hour * HOUR + vary()
        yield start, "light.nursery", "on"
        yield start + 40 * MINUTE + vary(), "light.nursery", "off"


def working_day(vary: Vary) -> Steps:
    """Many habits, each of which also comes at a steady time after the others and after the door."""
    for device, start, end in (
        ("switch.coffee", 6.5, 7.25),
        ("light.kitchen", 6.75, 8),
        ("binary_sensor.door", 8.25, 17.5),
        ("light.hall", 18, 23),
        ("fan.kitchen", 18.5, 19.5),
        ("light.sofa", 20, 22.5),
    ):
        yield start * HOUR + vary(), device, "on"
        yield end * HOUR + vary(), device, "off"


HABITS = (
    bedside_lamp,
    lamp_left_on_for_a_steady_time,
    kettle_four_times_a_day,
    feeding_round_the_clock,
    working_day,
)
SPREADS: dict[str, Callable[[random.Random], float]] = {
    "within 5 minutes": lambda rng: rng.uniform(0, 5 * MINUTE),
    "5 minutes either way": lambda rng: rng.uniform(-5 * MINUTE, 5 * MINUTE),
    "normal, 5 minutes": lambda rng: rng.gauss(0, 5 * MINUTE),
    "within 40 minutes": lambda rng: rng.uniform(-20 * MINUTE, 20 * MINUTE),
}
TIME_STEPS = (0.001, 1, 60)  # logs of milliseconds, whole seconds and whole minutes


def history(habit: Callable[[Vary], Steps], spread: str, step: float, days: int, seed: int) -> list[Event]:
    """`days` of one of `HABITS`, which varies by one of `SPREADS`, logged in steps of `step` seconds."""
    rng = random.Random(f"{habit.__name__} {spread} {step} {seed}")
    steps = [
        (MIDNIGHT + day * DAY + seconds, device, state)
        for day in range(days)
        for seconds, device, state in habit(lambda: SPREADS[spread](rng))
    ]
    steps.sort(key=itemgetter(0))
    return [Event(time=time // step * step, device=device, state=state) for time, device, state in steps]


def taken_for_automations(events: list[Event]) -> list[bool]:
    """For each action of a history, whether it is taken for an automation's."""
    changes = map(HomeTracker(UTC).step, events)
    return [c.role == "automation" for c in changes if c and c.role in ("person", "automation")]
