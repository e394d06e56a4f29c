"""What happens without the residents: the sun, light levels, temperatures and pets."""

import math

from edgerec.simulation.rooms import Room
from edgerec.simulation.style import Style
from edgerec.simulation.world import NOON, Process, World


def start_ambient(world: World, style: Style, rooms: list[Room]) -> None:
    if style.gadgets or style.automated:
        world.start(_sun(world))
    for room in rooms:
        if (style.motion or style.contacts) and world.chance(style.gadgets * 0.5):
            world.start(_readings(world, room))
    if style.motion and style.upsets and world.chance(0.25):
        world.start(_pet(world, rooms))


def _sun(world: World) -> Process:
    while True:
        yield world.until(NOON - world.half_day())
        world.sense("sun.sun", "above_horizon")
        yield world.until(NOON + world.half_day())
        world.sense("sun.sun", "below_horizon")


def _readings(world: World, room: Room) -> Process:
    light_sensor, thermometer = room.readings
    while True:
        yield world.about(1500, 0.3)
        lit = sum(world.states.get(lamp, "off") != "off" for lamp in room.lamps)
        world.sense(light_sensor, f"{world.about(400 * world.daylight() + 60 * lit, 0.3):.0f}")
        temperature = 20 + 2 * math.sin((world.hour - 10) * math.tau / 24) + world.rng.gauss(0, 0.2)
        world.sense(thermometer, f"{temperature:.1f}")


def _pet(world: World, rooms: list[Room]) -> Process:
    """Trips the motion sensors of one room after another, by day and by night."""
    while True:
        yield world.about(1200, 1.2)
        for spot in world.rng.choice(rooms).spots:
            for motion in spot.motions:
                motion.trip()
            yield world.about(4)
