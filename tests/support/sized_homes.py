"""Histories of a chosen size."""

import random
from collections.abc import Sequence
from datetime import UTC

from msgspec.structs import replace

from edgerec.evaluation.timeline import Timeline
from edgerec.home.clock import DAY
from edgerec.importers.history import History
from edgerec.simulation.simulate import MONDAY
from edgerec.simulation.unrelated import unrelated_sensors
from firmware_bridge.event import Event

START = MONDAY - 364 * DAY  # so that a year of it lies in the past
WEEK = 7 * DAY


def sized_home(controls: int, sensors: int, days: float, seed: int = 0) -> list[Event]:
    """On/off controls, so twice as many actions. A year holds 50,000 actions and 500,000 events.

    Nine sensor events lead up to each action. A fifth of the sensors are numeric.
    """
    rng = random.Random(seed)
    near = [rng.choices(range(sensors), k=4) for _ in range(controls)]
    follows = [rng.choices(range(controls), k=3) for _ in range(controls)]
    events, on, control = [], set(), 0

    def toggle(time: float, device: str) -> None:
        on.symmetric_difference_update({device})
        events.append(Event(round(START + time, 3), device, "on" if device in on else "off"))

    count = round(days / 365 * 50_000)
    for number in range(count):
        control = rng.choice(follows[control]) if rng.random() < 0.7 else rng.randrange(controls)
        spacing = days * DAY / count
        for offset in sorted(rng.uniform(0, spacing - 10) for _ in range(9)):
            sensor = rng.choice(near[control]) if rng.random() < 0.3 else rng.randrange(sensors)
            time = number * spacing + offset
            if sensor % 5:
                toggle(time, f"binary_sensor.s{sensor}")
            else:
                events.append(Event(round(START + time, 3), f"sensor.s{sensor}", f"{rng.gauss(20, 2):.1f}"))
        toggle((number + 1) * spacing - rng.uniform(0, 10), f"light.l{control}")
    return [replace(event, id=f"e{number}") for number, event in enumerate(events)]


def timeline_of(events: list[Event]) -> Timeline:
    return Timeline(History("benchmark", events, UTC), all_changes=True)


def overlay(parts: Sequence[Sequence[Event]], *, areas: bool = True, signed: float = 1 / 3) -> list[Event]:
    """Histories laid over one another as one home, each from the same Monday on and with devices of its own.

    Part `n` is the area "part n", and the user "user n" signs a share of its changes.
    """
    rng, events = random.Random(0), []
    for number, part in enumerate(parts):
        shift = (part[0].time - START) // WEEK * WEEK
        events += [
            replace(
                event,
                time=event.time - shift,
                device=f"{event.device}_part{number}",
                area=f"part {number}" if areas else None,
                user=f"user {number}" if rng.random() < signed else None,
                id=None,
            )
            for event in part
            if event.about is None
        ]
    return sorted(events, key=lambda event: event.time)


def with_unrelated_sensors(events: Sequence[Event], sensors: int) -> list[Event]:
    added = unrelated_sensors(random.Random(0), sensors, events[0].time, events[-1].time)
    return sorted([*events, *added], key=lambda event: event.time)
