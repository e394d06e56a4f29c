"""One simulated home's history, from a seed."""

import random

from msgspec.structs import replace

from edgerec.home.clock import DAY
from edgerec.simulation.ambient import start_ambient
from edgerec.simulation.automations import install_automations
from edgerec.simulation.faults import distort
from edgerec.simulation.house import Style, build_house
from edgerec.simulation.rearranging import rearrange
from edgerec.simulation.residents import Resident
from edgerec.simulation.world import World
from firmware_bridge.event import Event

MONDAY = 1_767_571_200.0  # 2026-01-05 in UTC, the zone of every simulated home

FAMILY = Style(
    rooms=6, residents=2, smart=1, appliances=0.4, motion=0.5, contacts=0.4, gadgets=0.5,
    automated=0.1, noise=0.04, jitter=0.3,
)  # fmt: skip


def simulate(seed: int, days: float, style: Style | None = None) -> list[Event]:
    """Events in time order, each with its true cause. Without `style`, the seed draws one."""
    rng = random.Random(seed)
    style = style or Style.draw(rng)
    world = World(rng)
    rooms = build_house(world, style)
    for room in rooms:
        for device in room.controls:
            if world.chance(0.08):
                world.installed[device] = rng.uniform(0, 90) * DAY
    holidays = {day + i for day in range(7, 4000) if world.chance(0.012) for i in range(rng.randint(1, 9))}
    tracked = bool(style.motion or style.contacts) and world.chance(0.4)
    residents = [
        Resident(world, style, rooms, f"resident_{i + 1}" if tracked else "", holidays)
        for i in range(style.residents)
    ]
    install_automations(world, style, rooms, [r.tracker for r in residents if r.tracker])
    start_ambient(world, style, rooms)
    for resident in residents:
        if resident.tracker:
            world.sense(resident.tracker, "home")
        world.start(resident.live())
    world.run(days)
    log = distort(rearrange(world.log, rng), rng, style.noise)
    return [replace(event, time=round(MONDAY + event.time, 3)) for event in log]
