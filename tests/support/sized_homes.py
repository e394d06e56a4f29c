"""Histories of a chosen size."""

import random
from datetime import UTC

from msgspec.structs import replace

from edgerec.evaluation.timeline import Timeline
from edgerec.home.clock import DAY
from edgerec.importers.history import History
from edgerec.simulation.simulate import MONDAY
from firmware_bridge.event import Event

START = MONDAY - 364 * DAY  # so that a year of it lies in the past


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
