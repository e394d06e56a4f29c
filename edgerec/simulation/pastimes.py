"""What a resident does at home between the fixed points of the day: cooking, reading, watching TV."""

from dataclasses import dataclass
from typing import NamedTuple

from edgerec.simulation.appliances import running_state
from edgerec.simulation.body import Body
from edgerec.simulation.rooms import Room, Spot
from edgerec.simulation.world import HOUR, Process

# By the purpose of a room: typical stays in minutes, and the hours at which people go there most.
_VISITS = {
    "kitchen": ((1, 4, 20), (7.5, 12.5, 18.5)),
    "bathroom": ((1.5, 3, 12), (7, 15, 22.5)),
    "living_room": ((3, 25, 60), (16, 20, 21.5)),
    "bedroom": ((1, 4, 30), (7.5, 17, 22)),
    "office": ((2, 25, 60), (10, 15, 20)),
    "dining_room": ((10, 25), (8, 13, 19)),
    "utility_room": ((1, 4), (10, 17)),
}
_PASSAGE_VISITS = ((0.5, 2), (8, 18))


class _Use(NamedTuple):
    device: str  # an appliance or a cupboard
    chance: float
    seconds: float  # 0: until the pastime ends


@dataclass
class _Pastime:
    room: Room
    spot: Spot
    minutes: float
    hour: float  # at which it is most likely
    hours_around: float  # how far from that it is half as likely
    appeal: float
    uses: list[_Use]


class Pastimes:
    """One resident's few pastimes in each room. One is chosen by the hour, or because it follows the last."""

    def __init__(self, body: Body) -> None:
        self._body, self._world, self._style = body, body.world, body.household.style
        rng = self._world.rng
        self._all = [self._draw(room) for room in body.household.rooms for _ in range(rng.randint(2, 4))]
        self._follows = [rng.randrange(len(self._all)) for _ in self._all]
        self._whim = rng.choice((0.0, 0.3, 1.0, 2.0)) * self._style.noise

    def change_some(self) -> None:
        for i in self._world.rng.sample(range(len(self._all)), len(self._all) // 2):
            self._all[i] = self._draw(self._all[i].room)

    def pass_time(self, until: float) -> Process:
        world, index = self._world, 0
        while world.now < until:
            if world.chance(0.35):
                index = self._follows[index]
            else:
                hour = world.hour
                weights = [p.appeal / (1 + ((hour - p.hour) / p.hours_around) ** 2) for p in self._all]
                index = world.rng.choices(range(len(weights)), weights)[0]
            yield from self._spend(self._all[index], until)

    def _draw(self, room: Room) -> _Pastime:
        world, rng = self._world, self._world.rng
        stays, hours = _VISITS.get(room.purpose, _PASSAGE_VISITS)
        seconds = dict.fromkeys(room.cupboards, 8.0)
        seconds |= {device: appliance.minutes * 60 for device, appliance in room.appliances.items()}
        uses = [
            _Use(device, rng.uniform(0.3, 1), world.about(seconds[device], 0.8))
            for device in rng.sample(list(seconds), min(len(seconds), rng.randint(0, 6)))
        ]
        minutes, hour = world.about(rng.choice(stays), 0.4), rng.gauss(rng.choice(hours), 1)
        spot = rng.choice(room.spots[1:])
        return _Pastime(room, spot, minutes, hour, rng.choice((1, 2, 6)), world.about(1, 0.9), uses)

    def _spend(self, pastime: _Pastime, until: float) -> Process:
        world, body, room = self._world, self._body, pastime.room
        yield from body.walk(room, pastime.spot)
        end = min(world.now + world.about(pastime.minutes * 60 * self._style.calm, 0.8), until)
        if world.daylight() < room.dark_below:
            yield from self._light(pastime)
        running: list[str] = []
        for use in pastime.uses:
            if world.chance(use.chance):
                yield from body.linger(world.about(12, 1.1))
                yield from self._use(use, running)
        if world.chance(self._whim) and room.controls:
            yield from body.linger((end - world.now) * world.rng.random())
            yield from self._fiddle(world.rng.choice(room.controls))
        if room.window and world.chance(0.08):
            world.open_for(room.window, world.about(600, 1))
        for device in running:
            if running_state(device) == "playing":
                yield from self._take_breaks(device, end)
        yield from body.linger(end - world.now)
        for device in filter(None, (*running, pastime.spot.lamp)):
            if body.wants("off", device, body.tidy):
                yield from body.operate(device, "off")

    def _light(self, pastime: _Pastime) -> Process:
        body, room, lamp = self._body, pastime.room, pastime.spot.lamp
        if room.scene and pastime.minutes > 8 and body.wants("scene", room.scene, 0.5):
            yield from body.operate(room.scene, "on")
        elif lamp and body.wants("on", lamp):
            yield from body.switch_on(lamp)
            for light in room.lights:
                if body.wants("lamp only", light, 0.2):
                    yield from body.operate(light, "off")

    def _use(self, use: _Use, running: list[str]) -> Process:
        """Adds the device to `running` if it stays on until the pastime ends."""
        world, room = self._world, self._body.room
        appliance = room.appliances.get(use.device)
        if appliance is None:
            world.open_for(use.device, world.about(use.seconds))
        elif use.device in world.states and world.now < world.changed[use.device] + appliance.rest * HOUR:
            return
        elif use.seconds:
            world.start(self._run(room, use))
        else:
            running.append(use.device)
            yield from self._body.operate(use.device, running_state(use.device))

    def _run(self, room: Room, use: _Use) -> Process:
        world, body = self._world, self._body
        while True:
            body.set(room, use.device, "on")
            yield world.about(use.seconds, 0.7)
            body.set(room, use.device, "off")
            again = room.appliances[use.device].in_bursts and body.wants("again", use.device, 0.3)
            if not again or world.chance(0.2):
                return
            yield world.about(25, 1.3)

    def _take_breaks(self, player: str, end: float) -> Process:
        world, body = self._world, self._body
        while end - world.now > 900 and body.wants("pause", player, 0.3):
            yield from body.linger(world.about(600 * self._style.calm**0.5))
            if world.states.get(player) != "playing":
                return
            yield from body.operate(player, "paused")
            yield from body.linger(world.about(90))
            yield from body.operate(player, "playing")

    def _fiddle(self, device: str) -> Process:
        """Operates a device on a whim, and often undoes that at once."""
        world, room = self._world, self._body.room
        states = ["open", "closed"] if device == room.blind else [running_state(device), "off"]
        states = room.levels.get(device, states)
        for _ in range(world.rng.choice((1, 1, 2, 2, 2, 4))):
            others = [state for state in states if state != world.states.get(device)]
            yield from self._body.operate(device, world.rng.choice(others))
            yield world.about(3, 1)
