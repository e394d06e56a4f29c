"""Homes without a floor plan, in which each action follows from the last, the hour or a sensor by chance.

They lack the regularities of a house, and so teach a model to go by each home's own counts.
"""

import random

from msgspec.structs import replace

from edgerec.home.clock import DAY
from edgerec.simulation.simulate import MONDAY
from firmware_bridge.event import Event


def simulate_chain(seed: int, days: float) -> list[Event]:
    """On and off events of switches and binary sensors, in time order, with no stated causes."""
    rng = random.Random(seed)
    controls = [f"switch.s{i}" for i in range(rng.choice((4, 8, 15, 25, 40, 90)))]
    sensors = [f"binary_sensor.s{i}" for i in range(rng.choice((0, 3, 15, 40, 150)))]
    skew = rng.uniform(0, 1.2)
    popularity = [1 / (rank + 1) ** skew for rank in range(len(controls))]
    choices = rng.randint(1, 4)
    follows = {control: rng.choices(controls, popularity, k=choices) for control in controls}
    by_hour = [rng.choices(controls, popularity, k=choices) for _ in range(24)]
    cues = {control: rng.sample(sensors, min(len(sensors), rng.randint(1, 3))) for control in controls}
    source_weights = [rng.random() ** 2 for _ in range(5)]
    cue_chance, noise_events = rng.random(), rng.choice((0, 1, 4, 10))
    mean_gap, spread = rng.choice((200, 600, 1500)), rng.uniform(0.3, 1.6)

    events: list[Event] = []
    on: set[str] = set()

    def toggle(device: str, time: float) -> None:
        on.symmetric_difference_update({device})
        events.append(Event(time, device, "on" if device in on else "off"))

    now, last = 0.0, controls[0]
    while now < days * DAY:
        gap = mean_gap * rng.lognormvariate(-(spread**2) / 2, spread)
        if (now + gap) % DAY < 6 * 3600:  # the night
            gap += 6 * 3600
        running = [control for control in controls if control in on] or controls
        # The next control follows the last, suits the hour, is the last again, is one that is on, or is any.
        sources = (
            follows[last],
            by_hour[int((now + gap) % DAY // 3600)],
            [last],
            running,
            rng.choices(controls, popularity),
        )
        last = rng.choice(rng.choices(sources, source_weights)[0])
        sensor_events = [
            (rng.uniform(0, gap), sensor) for sensor in rng.sample(sensors, min(len(sensors), noise_events))
        ]
        sensor_events += [
            (max(0, gap - rng.lognormvariate(2, 1)), cue) for cue in cues[last] if rng.random() < cue_chance
        ]
        for offset, sensor in sorted(sensor_events):
            toggle(sensor, now + offset)
        now += gap
        toggle(last, now)
    return [replace(event, time=round(MONDAY + event.time, 3)) for event in events]
