"""People who move through the house by time of day, and use what is there."""

from dataclasses import dataclass

from edgerec.home.clock import DAY
from edgerec.simulation.house import Room, Spot, Style
from edgerec.simulation.world import HOUR, Process, World

# For each kind of room: typical stays in minutes, and the hours at which people go there most.
_USES = {
    "kitchen": ((1, 4, 20), (7.5, 12.5, 18.5)),
    "bathroom": ((1.5, 3, 12), (7, 15, 22.5)),
    "living": ((3, 25, 60), (16, 20, 21.5)),
    "bedroom": ((1, 4, 30), (7.5, 17, 22)),
    "office": ((2, 25, 60), (10, 15, 20)),
    "dining": ((10, 25), (8, 13, 19)),
    "utility": ((1, 4), (10, 17)),
}


@dataclass
class Pastime:
    room: Room
    spot: Spot
    minutes: float
    hour: float
    width: float
    appeal: float
    things: list[tuple[str, float, float]]  # an appliance or cupboard, its chance, and its seconds of use


class Resident:
    def __init__(self, world: World, style: Style, rooms: list[Room], name: str, away: set[int]) -> None:
        self.world, self.style, self.rooms, self.away = world, style, rooms, away
        self.tracker = f"person.{name}" if name else None
        rng = world.rng
        self.bedroom = self.room = rng.choice([r for r in rooms if r.purpose == "bedroom"] or rooms)
        self.bathroom = rng.choice([r for r in rooms if r.purpose == "bathroom"] or rooms)
        self.spot = self.room.spots[-1]
        self.room.people += 1
        self.pace = rng.uniform(1.2, 3.5)
        self.restless = rng.choice((20, 60, 150, 400))
        self.works = world.chance(0.55)
        self.tidy = rng.choice((0.3, 0.6, 0.85, 0.97))
        self.fickle = rng.choice((0.0, 0.3, 1.0, 2.0)) * style.noise
        self.likes: dict[tuple[str, str], float] = {}
        self.pastimes = [self._pastime(room) for room in rooms for _ in range(rng.randint(2, 4))]
        self.follows = [rng.randrange(len(self.pastimes)) for _ in self.pastimes]
        self._new_hours()

    def live(self) -> Process:
        world, rng = self.world, self.world.rng
        while True:
            midnight = (world.now + 6 * HOUR) // DAY * DAY
            day = round(midnight / DAY)
            free = day % 7 > 4

            def at(hour: float, midnight: float = midnight) -> float:
                return midnight + (hour + rng.gauss(0, self.style.jitter)) * HOUR

            if world.chance(0.012):
                self._change_habits()
            yield from self._sleep(at(self.wake + self.lie_in * free))
            yield from self._set_rooms("open", -1)
            if day in self.away:
                back = next(d for d in range(day, day + 99) if d not in self.away)
                midnight = back * DAY
                yield from self._go_out(at(16, midnight))
            elif self.works and not free and world.chance(0.9):
                yield from self._pass_time(at(self.wake + 1.2))
                yield from self._go_out(at(self.wake + 10))
            elif world.chance(0.7):
                yield from self._pass_time(at(rng.uniform(10, 17)))
                yield from self._go_out(world.now + min(world.about(2 * HOUR), 5 * HOUR))
            yield from self._pass_time(at(self.bed - 3, midnight))
            yield from self._set_rooms("closed", None)
            yield from self._pass_time(max(at(self.bed, midnight), midnight + 19 * HOUR))
            yield from self._turn_in()

    def _new_hours(self) -> None:
        rng = self.world.rng
        self.wake, self.lie_in = rng.uniform(5.5, 9.5), rng.uniform(0, 2)
        self.bed = self.wake + rng.uniform(15, 17)

    def _change_habits(self) -> None:
        rng = self.world.rng
        if self.world.chance(0.4):
            self._new_hours()
        self.likes = {key: like for key, like in self.likes.items() if self.world.chance(0.5)}
        for i in rng.sample(range(len(self.pastimes)), len(self.pastimes) // 2):
            self.pastimes[i] = self._pastime(self.pastimes[i].room)

    def _pastime(self, room: Room) -> Pastime:
        world, rng = self.world, self.world.rng
        stays, hours = _USES.get(room.purpose, ((0.5, 2), (8, 18)))
        spot = rng.choice(room.spots[1:])
        choices = room.appliances + [cupboard for other in room.spots for cupboard in other.cupboards]
        things = [
            (thing, rng.uniform(0.3, 1), world.about(8 if "cupboard" in thing else 150, 1.2))
            for thing in rng.sample(choices, min(len(choices), rng.randint(0, 6)))
        ]
        hour, width = rng.gauss(rng.choice(hours), 1), rng.choice((1, 2, 6))
        return Pastime(
            room, spot, world.about(rng.choice(stays), 0.4), hour, width, world.about(1, 0.9), things
        )

    def _wants(self, what: str, device: str, usually: float = 0.75) -> bool:
        """Each resident has a lasting liking for each thing to do with each device."""
        like = self.likes.get((what, device))
        if like is None:
            like = self.likes[what, device] = self.world.rng.betavariate(2 * usually, 2 * (1 - usually))
        return self.world.chance(like)

    def _pass_time(self, until: float) -> Process:
        world, index = self.world, 0
        while world.now < until:
            if world.chance(0.35):
                index = self.follows[index]
            else:
                hour = world.hour
                weights = [p.appeal / (1 + ((hour - p.hour) / p.width) ** 2) for p in self.pastimes]
                index = world.rng.choices(range(len(weights)), weights)[0]
            yield from self._enjoy(self.pastimes[index], until)

    def _enjoy(self, pastime: Pastime, until: float) -> Process:
        world, room, lamp = self.world, pastime.room, pastime.spot.lamp
        yield from self._walk(room, pastime.spot)
        end = min(world.now + world.about(pastime.minutes * 60 * self.style.calm, 0.8), until)
        if world.daylight() < room.gloom:
            if room.scene and pastime.minutes > 8 and self._wants("scene", room.scene, 0.5):
                yield from self._operate(room.scene, "on")
            elif lamp and self._wants("on", lamp):
                yield from self._switch_on(room, lamp)
                for light in room.lights:
                    if self._wants("swap", light, 0.2):
                        yield from self._operate(light, "off")
        running = []
        for thing, chance, seconds in pastime.things:
            if not world.chance(chance):
                continue
            yield from self._linger(world.about(12, 1.1))
            if "cupboard" in thing:
                world.sense(thing, "on")
                world.later(world.about(seconds), thing, "off", "sensor")
            elif thing.startswith("media") or self._wants("keep", thing, 0.3):
                running.append(thing)
                yield from self._operate(thing, "playing" if thing.startswith("media") else "on")
            else:
                world.start(self._run_appliance(thing, seconds))
        if world.chance(self.fickle) and room.controls:
            yield from self._linger((end - world.now) * world.rng.random())
            yield from self._fiddle(room, world.rng.choice(room.controls))
        if room.window and world.chance(0.08):
            world.sense(room.window, "on")
            world.later(world.about(600, 1), room.window, "off", "sensor")
        for media in running:
            while media.startswith("media") and end - world.now > 900 and self._wants("pause", media, 0.3):
                yield from self._linger(world.about(600))
                yield from self._operate(media, "paused")
                yield from self._linger(world.about(90))
                yield from self._operate(media, "playing")
        yield from self._linger(end - world.now)
        for device in [*running, *([lamp] if lamp else [])]:
            if self._wants("off", device, self.tidy):
                yield from self._operate(device, "off")

    def _run_appliance(self, device: str, seconds: float) -> Process:
        world = self.world
        while True:
            world.set(device, "on")
            yield world.about(seconds, 0.7)
            world.set(device, "off")
            if not self._wants("again", device, 0.25) or world.chance(0.2):
                return
            yield world.about(25, 1.3)

    def _fiddle(self, room: Room, device: str) -> Process:
        """Something on a whim, often undone at once."""
        world = self.world
        states = ["open", "closed"] if device == room.blind else room.levels.get(device, ["on", "off"])
        if device.startswith("media"):
            states = ["playing", "off"]
        for _ in range(world.rng.choice((1, 1, 2, 2, 2, 4))):
            yield from self._operate(
                device, world.rng.choice([s for s in states if s != world.states.get(device)])
            )
            yield world.about(3, 1)

    def _operate(self, device: str, state: str) -> Process:
        group = self.room.group
        if device in group and state in ("on", "off") and self._wants("group", device, 0.85):
            for lamp in sorted(group, key=lambda lamp: group.index(lamp) / len(group) + self.world.about(1)):
                self.world.set(lamp, state)
                yield 0.03
            yield self.world.about(self.pace)
        elif self.world.set(device, state):
            yield self.world.about(self.pace * 0.7, 0.9)

    def _switch_on(self, room: Room, lamp: str) -> Process:
        world = self.world
        if world.states.get(lamp, "off") != "off":
            return
        if room.button and lamp in room.lights[:1]:
            world.set(room.button, "single", "button")
            yield 0.2
        levels = room.levels.get(lamp, ["on"])
        usual = levels[int(world.hour // 7) % len(levels)]
        yield from self._operate(lamp, usual if world.chance(0.75) else world.rng.choice(levels))

    def _walk(self, goal: Room, spot: Spot) -> Process:
        world = self.world
        for room in self.room.way_to(goal):
            yield from self._step(self.room.spots[0])
            yield from self._leave()
            door = (room if room.parent is self.room else self.room).door
            if door and self._wants("door", door, 0.4):
                world.sense(door, "on")
                world.later(world.about(6), door, "off", "sensor")
            yield from self._enter(room, passing=room is not goal)
        for between in goal.spots[1 : goal.spots.index(spot)]:
            if self.spot is not spot and world.chance(0.6):
                yield from self._step(between)
        yield from self._step(spot)

    def _enter(self, room: Room, *, passing: bool = False) -> Process:
        self.room = room
        room.people += 1
        # Some switches are outside the door, so that the light comes before the motion.
        inside = self._wants("inside", room.name, 0.7)
        if inside:
            yield from self._step(room.spots[0])
        if self.world.daylight() < room.gloom or self.world.chance(0.08):
            for light in room.lights:
                if self._wants("pass" if passing else "on", light, 0.3 if passing else 0.75):
                    yield from self._switch_on(room, light)
        if not inside:
            yield from self._step(room.spots[0])

    def _leave(self) -> Process:
        self.room.people -= 1
        if self.room.people == 0 or self.world.chance(0.05):
            for light in self.room.lights:
                if self._wants("off", light, self.tidy):
                    yield from self._operate(light, "off")

    def _step(self, spot: Spot) -> Process:
        self.spot = spot
        self._stir(spot)
        yield self.world.about(self.pace)

    def _stir(self, spot: Spot) -> None:
        for motion in spot.motions:
            if not self.world.chance(self.style.noise):
                motion.trip()

    def _linger(self, seconds: float) -> Process:
        world = self.world
        end = world.now + seconds
        while self.spot.motions and (wait := world.about(self.restless, 1.1)) < end - world.now:
            yield wait
            self._stir(self.spot if world.chance(0.8) else world.rng.choice(self.room.spots))
        yield end - world.now

    def _set_rooms(self, blinds: str, warmth: int | None) -> Process:
        """The round of blinds and thermostats in the morning and the evening."""
        for room in self.rooms:
            if room.blind and self.world.states.get(room.blind) != blinds and self._wants(blinds, room.blind):
                yield from self._walk(room, room.spots[-1])
                yield from self._operate(room.blind, blinds)
            if room.thermostat and warmth is not None and self._wants("heat", room.thermostat, 0.5):
                yield from self._walk(room, room.spots[0])
                yield from self._operate(room.thermostat, room.levels[room.thermostat][warmth])

    def _switch_all_off(self) -> Process:
        for room in self.rooms:
            lit = [d for d in room.lamps + room.appliances if self.world.states.get(d, "off") != "off"]
            if lit and room.people <= (room is self.room) and self.world.chance(0.85):
                yield from self._walk(room, room.spots[0])
                for device in lit:
                    yield from self._operate(device, "off")

    def _go_out(self, until: float) -> Process:
        world, entrance = self.world, self.rooms[0]
        yield from self._switch_all_off()
        yield from self._walk(entrance, entrance.spots[0])
        yield from self._leave()
        for presence in ("not_home", "home"):
            if self.tracker:
                world.later(
                    world.about(60 if presence == "not_home" else 1), self.tracker, presence, "sensor"
                )
            if presence == "home":
                yield world.about(30, 1)
            if entrance.door:
                world.sense(entrance.door, "on")
                world.later(world.about(8), entrance.door, "off", "sensor")
            yield max(until - world.now, 900) if presence == "not_home" else world.about(self.pace)
        yield from self._enter(entrance)

    def _turn_in(self) -> Process:
        yield from self._set_rooms("closed", 0)
        yield from self._walk(self.bathroom, self.bathroom.spots[-1])
        yield from self._linger(self.world.about(300))
        yield from self._switch_all_off()
        yield from self._go_to_bed(self.world.about(300, 1))

    def _go_to_bed(self, reading: float) -> Process:
        yield from self._walk(self.bedroom, self.bedroom.spots[-1])
        yield from self._linger(reading)
        for lamp in self.bedroom.lamps:
            yield from self._operate(lamp, "off")

    def _sleep(self, until: float) -> Process:
        world = self.world
        while (wait := world.about(HOUR, 0.9)) < until - world.now:
            yield wait
            self._stir(self.spot)
            if self._wants("night", "", 0.06):
                yield from self._walk(self.bathroom, self.bathroom.spots[-1])
                yield from self._linger(world.about(100))
                yield from self._go_to_bed(10)
        yield until - world.now
        self.room.people -= 1
        yield from self._enter(self.bedroom)
