"""How a resident moves through the house, is seen by its sensors, and operates its devices."""

from edgerec.simulation.household import Household
from edgerec.simulation.preferences import Preferences
from edgerec.simulation.rooms import Room, Spot
from edgerec.simulation.world import Process


class Body:
    """One resident's place in the house. It switches lights on the way; `Resident` decides where it goes."""

    def __init__(self, household: Household, user: str, room: Room) -> None:
        self.household, self.world, self.user = household, household.world, user
        self.preferences = Preferences(self.world)
        self.wants = self.preferences.wants
        self.room, self.spot = room, room.spots[-1]
        room.people += 1
        rng = self.world.rng
        self.pace = rng.uniform(1.2, 3.5)  # seconds from one spot to the next
        self.tidy = rng.choice((0.3, 0.6, 0.85, 0.97))  # the chance of switching off what is not needed
        self._still_for = rng.choice((20, 60, 150, 400))  # seconds between movements when sitting

    def set(self, room: Room, device: str, state: str, *, by_phone: bool = False) -> bool:
        """Sets one device at once. Returns whether that changed anything."""
        style = self.household.style
        if self.household.has_forgotten(device, state):
            return False
        signed = style.signed > 0 and (by_phone or self.wants("phone", device, min(style.signed, 0.99)))
        has_details = style.details and state not in ("off", "paused")
        details = self.preferences.details(room, device) if has_details else None
        return self.world.set(device, state, user=self.user if signed else None, details=details)

    def operate(self, device: str, state: str) -> Process:
        """Sets a device of the present room, or all the lamps on its switch, and takes a moment over it."""
        world, room, group = self.world, self.room, self.room.group
        if device in group and state in ("on", "off") and self.wants("group", device, 0.85):
            for lamp in sorted(group, key=lambda lamp: group.index(lamp) / len(group) + world.about(1)):
                self.set(room, lamp, state)
                yield 0.03
            yield world.about(self.pace)
        elif self.set(room, device, state):
            yield world.about(self.pace * 0.7, 0.9)

    def switch_on(self, lamp: str) -> Process:
        world, room = self.world, self.room
        if world.states.get(lamp, "off") != "off":
            return
        if room.button and lamp in room.lights[:1]:
            world.set(room.button, "single", "button")
            yield 0.2
        yield from self.operate(lamp, self.preferences.on_state(room, lamp))

    def walk(self, goal: Room, spot: Spot, *, lights: bool = True) -> Process:
        """Without `lights`, it switches none on along the way."""
        world = self.world
        for room in self.room.way_to(goal):
            yield from self._step(self.room.spots[0])
            yield from self.leave()
            door = (room if room.parent is self.room else self.room).door
            if door and self.wants("door", door, 0.4):
                world.open_for(door, world.about(6))
            yield from self.enter(room, passing=room is not goal, lights=lights)
        for between in goal.spots[1 : goal.spots.index(spot)]:
            if self.spot is not spot and world.chance(0.6):
                yield from self._step(between)
        yield from self._step(spot)

    def enter(self, room: Room, *, passing: bool = False, lights: bool = True) -> Process:
        self.room = room
        room.people += 1
        # Some switches are outside the door, so that the light comes before the motion.
        switch_is_inside = self.wants("inside", room.name, 0.7)
        if switch_is_inside:
            yield from self._step(room.spots[0])
        if lights and (self.world.daylight() < room.dark_below or self.world.chance(0.08)):
            for light in room.lights:
                if self.wants("pass" if passing else "on", light, 0.3 if passing else 0.75):
                    yield from self.switch_on(light)
        if not switch_is_inside:
            yield from self._step(room.spots[0])

    def leave(self) -> Process:
        self.room.people -= 1
        if self.room.people == 0 or self.world.chance(0.05):
            for light in self.room.lights:
                if self.wants("off", light, self.tidy):
                    yield from self.operate(light, "off")

    def linger(self, seconds: float) -> Process:
        """Stays in the room, and moves now and then."""
        world = self.world
        end = world.now + seconds
        while self.spot.motions and (wait := world.about(self._still_for, 1.1)) < end - world.now:
            yield wait
            self.move_at(self.spot if world.chance(0.8) else world.rng.choice(self.room.spots))
        yield end - world.now

    def move_at(self, spot: Spot) -> None:
        for motion in spot.motions:
            if not self.world.chance(self.household.style.noise):
                motion.trip()

    def _step(self, spot: Spot) -> Process:
        self.spot = spot
        self.move_at(spot)
        yield self.world.about(self.pace)
