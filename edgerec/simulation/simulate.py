"""One simulated home's history, from a seed."""

import random
from dataclasses import dataclass
from operator import attrgetter

from msgspec.structs import replace

from edgerec.home.clock import DAY
from edgerec.simulation.ambient import start_ambient
from edgerec.simulation.automations import install_automations
from edgerec.simulation.family_house import build_family_house
from edgerec.simulation.faults import distort
from edgerec.simulation.house import build_house
from edgerec.simulation.household import Household, Lapse
from edgerec.simulation.rearranging import rearrange
from edgerec.simulation.reporting import areas_of, records_of, with_details
from edgerec.simulation.residents import Resident
from edgerec.simulation.style import Style
from edgerec.simulation.unrelated import unrelated_sensors
from edgerec.simulation.world import World
from firmware_bridge.event import Event

MONDAY = 1_767_571_200.0  # 2026-01-05 in UTC, the zone of every simulated home

# Two working people in an ordinary house. The seed changes their habits, but not their devices.
FAMILY = Style(
    rooms=6, residents=2, smart=1, appliances=0.4, motion=0.5, contacts=0.4, gadgets=0.5, automated=0.1,
    noise=0.02, jitter=0.2, calm=5, tracked=1, signed=0.15, routines=1, forgetful=0.03, unrelated=3,
    areas=True, details=True, upsets=False, family_house=True, rising=(6.2, 7),
)  # fmt: skip

_BOUGHT_LATER = 0.08  # the share of controls that start to work within the first 90 days
_HOLIDAY_STARTS = 0.012  # the chance on each day after the first week, so about four trips a year


@dataclass
class SimulatedHome:
    """A simulated history, with the truth that a benchmark needs. Times are Unix seconds."""

    events: list[Event]  # in time order, each with its true cause
    records: list[Event]  # one for each device, with its label, class and area; all at `MONDAY`
    lapses: list[Lapse]
    holidays: set[int]  # the days since `MONDAY` on which everybody leaves, or is away


def simulate(seed: int, days: float, style: Style | None = None) -> list[Event]:
    """Events in time order, each with its true cause. Without `style`, the seed draws one."""
    return simulate_home(seed, days, style).events


def simulate_home(seed: int, days: float, style: Style | None = None) -> SimulatedHome:
    """The same events as `simulate` gives, and what else is known of the home."""
    rng = random.Random(seed)
    style = style or Style.draw(rng)
    household = _move_in(World(rng), style)
    household.world.run(days)
    log = household.world.log
    if style.upsets:
        log = distort(rearrange(log, rng), rng, style.noise)
    if style.details:
        log = with_details(log)
    log = sorted(log + unrelated_sensors(rng, style.unrelated, 0, days * DAY), key=attrgetter("time"))
    areas = areas_of(household.rooms) if style.areas else {}
    events = [replace(e, time=round(MONDAY + e.time, 3), area=areas.get(e.device)) for e in log]
    lapses = [lapse._replace(time=MONDAY + lapse.time) for lapse in household.lapses]
    holidays = {day for day in household.holidays if day < days}
    return SimulatedHome(events, records_of(events, household.rooms, MONDAY), lapses, holidays)


def _move_in(world: World, style: Style) -> Household:
    """Builds the house, and starts its residents, automations and surroundings."""
    rng = world.rng
    rooms = build_family_house(world) if style.family_house else build_house(world, style)
    for room in rooms:
        for device in room.controls:
            if style.upsets and world.chance(_BOUGHT_LATER):
                world.installed[device] = rng.uniform(0, 90) * DAY
    trips = [day for day in range(7, 4000) if world.chance(_HOLIDAY_STARTS)]
    holidays = {first + day for first in trips for day in range(rng.randint(1, 9))}
    household = Household(world, style, rooms, holidays, at_home=style.residents)
    tracked = bool(style.motion or style.contacts) and world.chance(style.tracked)
    residents = [Resident(household, number + 1, tracked=tracked) for number in range(style.residents)]
    install_automations(world, style, rooms, [r.tracker for r in residents if r.tracker])
    start_ambient(world, style, rooms)
    for resident in residents:
        if resident.tracker:
            world.sense(resident.tracker, "home")
        world.start(resident.live())
    return household
