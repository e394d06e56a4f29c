"""Homes without a floor plan, in which each action follows from the last, the hour or a sensor by chance.

Nothing that holds in a house need hold here. They teach a model to go by a home's own counts.
"""

import random

from msgspec.structs import replace

from edgerec.home.clock import DAY
from edgerec.simulation.simulate import MONDAY
from firmware_bridge.event import Event


def simulate_chain(seed: int, days: float) -> list[Event]:
    rng = random.Random(seed)
    controls = [f"switch.s{i}" for i in range(rng.choice((4, 8, 15, 25, 40, 90)))]
    sensors = [f"binary_sensor.s{i}" for i in range(rng.choice((0, 3, 15, 40, 150)))]
    skew = rng.uniform(0, 1.2)
    appeal = [1 / (rank + 1) ** skew for rank in range(len(controls))]
    fan = rng.randint(1, 4)
    follows = {control: rng.choices(controls, appeal, k=fan) for control in controls}
    by_hour = [rng.choices(controls, appeal, k=fan) for _ in range(24)]
    cues = {control: rng.sample(sensors, min(len(sensors), rng.randint(1, 3))) for control in controls}
    shares = [rng.random() ** 2 for _ in range(5)]
    cued, chatter = rng.random(), rng.choice((0, 1, 4, 10))
    pause, spread = rng.choice((200, 600, 1500)), rng.uniform(0.3, 1.6)

    events: list[Event] = []
    on: set[str] = set()

    def toggle(device: str, time: float) -> None:
        on.symmetric_difference_update({device})
        events.append(Event(time, device, "on" if device in on else "off"))

    now, last = 0.0, controls[0]
    while now < days * DAY:
        gap = pause * rng.lognormvariate(-(spread**2) / 2, spread)
        if (now + gap) % DAY < 6 * 3600:  # the night
            gap += 6 * 3600
        lit = [control for control in controls if control in on] or controls
        ways = (
            follows[last],
            by_hour[int((now + gap) % DAY // 3600)],
            [last],
            lit,
            rng.choices(controls, appeal),
        )
        last = rng.choice(rng.choices(ways, shares)[0])
        stirs = [(rng.uniform(0, gap), sensor) for sensor in rng.sample(sensors, min(len(sensors), chatter))]
        stirs += [(max(0, gap - rng.lognormvariate(2, 1)), cue) for cue in cues[last] if rng.random() < cued]
        for offset, sensor in sorted(stirs):
            toggle(sensor, now + offset)
        now += gap
        toggle(last, now)
    return [replace(event, time=round(MONDAY + event.time, 3)) for event in events]
