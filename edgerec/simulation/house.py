"""Draws a house: rooms, and the controls and sensors in them."""

from __future__ import annotations

import random
from dataclasses import dataclass, field

from edgerec.simulation.world import Process, World

_APPLIANCES = {
    "kitchen": ("kettle", "toaster", "microwave", "oven", "hob", "coffee", "dishwasher", "hood"),
    "bathroom": ("fan", "heater", "mirror"),
    "living": ("tv", "speaker", "fan", "console"),
    "office": ("computer", "printer", "fan"),
    "bedroom": ("fan", "tv", "charger"),
    "utility": ("washer", "dryer"),
}


@dataclass
class Style:
    """The chances that make one house unlike another."""

    rooms: int
    residents: int
    smart: float  # that a light is connected
    appliances: float
    motion: float  # that a spot has a motion sensor
    contacts: float  # that a door or cupboard has a sensor
    gadgets: float  # dimmers, blinds, thermostats, scenes, buttons, numeric sensors
    automated: float
    noise: float
    jitter: float  # hours by which daily routines vary
    calm: float = 1  # stretches every stay in a room

    @classmethod
    def draw(cls, rng: random.Random) -> Style:
        return cls(
            rooms=rng.choice((1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 11)),
            residents=rng.choice((1, 1, 1, 2, 2, 2, 3, 4)),
            smart=rng.choice((0.5, 0.8, 1, 1)),
            appliances=rng.choice((0, 0, 0.2, 0.5, 0.9)),
            motion=rng.choice((0, 0, 0.15, 0.35, 0.6, 1, 1)),
            contacts=rng.choice((0, 0.2, 0.5, 0.9)),
            gadgets=rng.choice((0, 0, 0.2, 0.5, 0.8)),
            automated=rng.choice((0, 0.1, 0.3, 0.7)),
            noise=rng.choice((0.01, 0.04, 0.1, 0.2)),
            jitter=rng.choice((0.05, 0.2, 0.5, 1, 1.5)),
            calm=rng.choice((0.7, 1, 2, 4)),
        )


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
    """A place within a room. The first is by the door."""

    motions: list[Motion]
    lamp: str | None
    cupboards: list[str]


@dataclass(eq=False)
class Room:
    name: str
    purpose: str
    parent: Room | None
    spots: list[Spot] = field(default_factory=list)
    lights: list[str] = field(default_factory=list)
    appliances: list[str] = field(default_factory=list)
    levels: dict[str, list[str]] = field(default_factory=dict)  # of dimmers and thermostats
    door: str | None = None
    window: str | None = None
    blind: str | None = None
    thermostat: str | None = None
    scene: str | None = None
    button: str | None = None
    group: list[str] = field(default_factory=list)  # lamps on one switch, which report in any order
    gloom: float = 0.0  # below this much daylight, people want a light
    people: int = 0

    @property
    def lamps(self) -> list[str]:
        return self.lights + [spot.lamp for spot in self.spots if spot.lamp]

    @property
    def controls(self) -> list[str]:
        return self.lamps + self.appliances + [name for name in (self.blind, self.thermostat) if name]

    def way_to(self, goal: Room) -> list[Room]:
        """The rooms that one enters on the way."""
        up, down = self._ancestry(), goal._ancestry()
        fork = next(room for room in up if room in down)
        return up[1 : up.index(fork) + 1] + down[: down.index(fork)][::-1]

    def _ancestry(self) -> list[Room]:
        return [self, *(self.parent._ancestry() if self.parent else ())]


def build_house(world: World, style: Style) -> list[Room]:
    """The first room holds the front door."""
    rng = world.rng
    extra = ["office", "dining", "landing", "bedroom", "bathroom", "utility", "bedroom"]
    purposes = ["living", "bedroom", "kitchen", "bathroom", "hall", *rng.sample(extra, len(extra))]
    purposes = (purposes + rng.choices(extra, k=style.rooms))[: style.rooms]
    purposes.sort(key=lambda purpose: purpose != "hall")
    hold = rng.choice((2, 3, 5, 12, 30, 90, 180))
    rooms: list[Room] = []
    for purpose in purposes:
        number = sum(room.purpose == purpose for room in rooms)
        passages = [room for room in rooms if room.purpose in ("hall", "landing", "living", "dining")]
        room = Room(f"{purpose}_{number + 1}" if number else purpose, purpose, rng.choice(passages or [None]))
        _furnish(world, style, room, hold)
        rooms.append(room)
    if not rooms[0].lights:
        rooms[0].lights.append(f"light.{rooms[0].name}")
    if (style.motion or style.contacts) and world.chance(0.85):
        rooms[0].door = "binary_sensor.front_door"
    return rooms


def _furnish(world: World, style: Style, room: Room, hold: float) -> None:
    rng, name = world.rng, room.name

    def maybe(probability: float, device: str) -> str | None:
        return device if world.chance(probability) else None

    def some(probability: float, devices: list[str]) -> list[str]:
        return [device for device in devices if world.chance(probability)]

    room.gloom = rng.choice((0.05, 0.3, 0.6, 2, 2) if room.purpose != "bathroom" else (0.6, 2, 2))
    room.lights = some(style.smart, [f"light.{name}", *some(0.35, [f"light.{name}_wall"])])
    room.appliances = some(
        style.appliances, [f"switch.{name}_{a}" for a in _APPLIANCES.get(room.purpose, ())]
    )
    room.appliances = [
        device.replace("switch", "media_player") if device.endswith(("tv", "speaker")) else device
        for device in room.appliances
    ]
    wide = [
        Motion(world, sensor, hold) for sensor in some(style.motion * 1.5, [f"binary_sensor.{name}_motion"])
    ]
    for i in range(rng.randint(2, 5)):
        near = some(style.motion**2, [f"binary_sensor.{name}_motion_{i + 1}"])
        cupboards = [f"binary_sensor.{name}_cupboard_{i + 1}{side}" for side in "ab"]
        room.spots.append(
            Spot(
                (wide if world.chance(0.85) else []) + [Motion(world, sensor, hold) for sensor in near],
                maybe(style.smart * 0.2 * (i > 0), f"light.{name}_lamp_{i}"),
                some(
                    style.contacts**2 * (0.9 if room.purpose in ("kitchen", "bathroom") else 0.2), cupboards
                ),
            )
        )
    room.door = maybe(style.contacts * 0.6, f"binary_sensor.{name}_door")
    room.window = maybe(style.contacts * 0.4, f"binary_sensor.{name}_window")
    share = style.gadgets * min(1.0, 3 / style.rooms)
    room.blind = maybe(share, f"cover.{name}")
    room.thermostat = maybe(share, f"climate.{name}")
    room.button = maybe(share * 0.3, f"event.{name}_remote")
    room.scene = maybe(share * (len(room.lamps) > 1), f"scene.{name}_evening")
    for lamp in some(style.gadgets * 0.3, room.lamps):
        room.levels[lamp] = [str(level) for level in rng.sample(range(10, 101, 10), rng.randint(2, 5))]
    if len(room.lamps) > 1 and world.chance(0.25):
        room.group = rng.sample(room.lamps, rng.randint(2, len(room.lamps)))
    if room.thermostat:
        room.levels[room.thermostat] = [str(t) for t in sorted(rng.sample(range(16, 24), rng.randint(2, 4)))]
