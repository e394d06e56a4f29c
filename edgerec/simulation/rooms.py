"""The parts of a simulated house: rooms, the spots in them, and motion sensors."""

from __future__ import annotations

from dataclasses import dataclass, field

from edgerec.simulation.appliances import APPLIANCES, Appliance
from edgerec.simulation.world import Process, World

ALWAYS_DARK = 2  # a `Room.dark_below` that daylight never reaches


class Motion:
    """A motion sensor that stays on until `hold` seconds after the last movement."""

    def __init__(self, world: World, name: str, hold: float) -> None:
        self.world, self.name, self.hold = world, name, hold
        self._until = 0.0

    def trip(self) -> None:
        self._until = self.world.now + self.world.about(self.hold, 0.1)
        if self.world.states.get(self.name) != "on":
            self.world.sense(self.name, "on")
            self.world.start(self._clear())

    def _clear(self) -> Process:
        while self.world.now < self._until:
            yield self._until - self.world.now + 0.001
        self.world.sense(self.name, "off")


@dataclass(eq=False)
class Spot:
    """A place within a room. A room's first spot is by its door."""

    motions: list[Motion]  # the sensors that see it
    lamp: str | None = None
    cupboards: list[str] = field(default_factory=list)


@dataclass(eq=False)
class Room:
    """A room and its devices, which are named by their entity ids."""

    name: str
    purpose: str
    parent: Room | None  # the room that it is entered from
    spots: list[Spot] = field(default_factory=list)
    lights: list[str] = field(default_factory=list)  # those that are switched by the door
    appliances: dict[str, Appliance] = field(default_factory=dict)
    levels: dict[str, list[str]] = field(default_factory=dict)  # the settings of dimmers and thermostats
    coloured: list[str] = field(default_factory=list)  # dimmers that also have a colour
    door: str | None = None
    lock: str | None = None
    window: str | None = None
    blind: str | None = None
    thermostat: str | None = None
    scene: str | None = None
    button: str | None = None
    group: list[str] = field(default_factory=list)  # lamps on one switch, which report in any order
    dark_below: float = 0.0  # with less daylight than this, people want a light
    people: int = 0

    @property
    def area(self) -> str:
        return self.name.replace("_", " ").capitalize()

    @property
    def lamps(self) -> list[str]:
        return self.lights + [spot.lamp for spot in self.spots if spot.lamp]

    @property
    def controls(self) -> list[str]:
        return [*self.lamps, *self.appliances, *filter(None, (self.blind, self.thermostat))]

    @property
    def motion_sensors(self) -> list[str]:
        return list(dict.fromkeys(motion.name for spot in self.spots for motion in spot.motions))

    @property
    def cupboards(self) -> list[str]:
        return [cupboard for spot in self.spots for cupboard in spot.cupboards]

    @property
    def readings(self) -> tuple[str, str]:
        """The names that its light sensor and its thermometer have, if it has them."""
        return f"sensor.{self.name}_illuminance", f"sensor.{self.name}_temperature"

    @property
    def devices(self) -> list[str]:
        single = filter(None, (self.door, self.lock, self.window, self.scene, self.button))
        return [*self.controls, *single, *self.motion_sensors, *self.cupboards, *self.readings]

    def add_appliance(self, kind: str) -> None:
        appliance = APPLIANCES[kind]
        self.appliances[f"{appliance.domain}.{self.name}_{kind}"] = appliance

    def way_to(self, goal: Room) -> list[Room]:
        """The rooms that one enters on the way."""
        up, down = self._way_out(), goal._way_out()
        fork = next(room for room in up if room in down)
        return up[1 : up.index(fork) + 1] + down[: down.index(fork)][::-1]

    def _way_out(self) -> list[Room]:
        return [self, *(self.parent._way_out() if self.parent else ())]
