"""A resident's day: getting up, going out, coming home and going to bed."""

from edgerec.home.clock import DAY
from edgerec.simulation.body import Body
from edgerec.simulation.household import Household
from edgerec.simulation.pastimes import Pastimes
from edgerec.simulation.routines import Occasion, ResidentRoutine
from edgerec.simulation.world import HOUR, Process

_CHANGE_OF_HABITS = 0.012  # the chance on each day, so about once a season


class Resident:
    """One person. `user` signs their actions, and `tracker` is their `person` entity, if they have one."""

    def __init__(self, household: Household, number: int, *, tracked: bool) -> None:
        """`number` counts from 1."""
        self.user = f"resident_{number}"
        self.tracker = f"person.{self.user}" if tracked else None
        self._household, self._world, self._style = household, household.world, household.style
        world, style = self._world, self._style
        self._bedroom = world.rng.choice(household.rooms_for("bedroom") or household.rooms)
        self._bathroom = world.rng.choice(household.rooms_for("bathroom") or household.rooms)
        self._body = Body(household, self.user, self._bedroom)
        self._pastimes = Pastimes(self._body)
        self._works = style.family_house or world.chance(0.55)
        # Whether they switch lights on even while going round to switch things off.
        self._lights_the_way = not style.family_house and world.chance(0.6)
        # The first resident sees to the house in the evening, and the last in the morning.
        occasions: list[Occasion] = ["leaving", "homecoming"]
        if number == 1:
            occasions += ["evening", "bedtime"]
        if number == style.residents:
            occasions.append("morning")
        self._routines = {
            occasion: ResidentRoutine(self._body, occasion)
            for occasion in occasions
            if world.chance(style.routines)
        }
        self._draw_hours()

    def live(self) -> Process:
        world, rng, holidays = self._world, self._world.rng, self._household.holidays
        while True:
            day = int((world.now + 6 * HOUR) // DAY)  # one who went to bed before midnight wakes tomorrow
            weekend = day % 7 > 4
            if self._style.upsets and world.chance(_CHANGE_OF_HABITS):
                self._change_habits()
            yield from self._sleep(self._around(day, self._wake + self._lie_in * weekend))
            yield from self._perform("morning")
            yield from self._do_rounds("open", thermostat_level=-1)
            if day in holidays:
                while day in holidays:
                    day += 1
                yield from self._go_out(self._around(day, 16))
            elif self._works and not weekend and world.chance(0.9):
                yield from self._pastimes.pass_time(self._around(day, self._wake + 1.2))
                yield from self._go_out(self._around(day, self._wake + 10))
            elif world.chance(0.7):
                yield from self._pastimes.pass_time(self._around(day, rng.uniform(10, 17)))
                yield from self._go_out(world.now + min(world.about(2 * HOUR), 5 * HOUR))
            yield from self._pastimes.pass_time(self._around(day, self._bed - 3))
            yield from self._perform("evening")
            yield from self._do_rounds("closed")
            yield from self._pastimes.pass_time(max(self._around(day, self._bed), day * DAY + 19 * HOUR))
            yield from self._end_day()

    def _around(self, day: int, hour: float) -> float:
        return day * DAY + self._world.rng.gauss(hour, self._style.jitter) * HOUR

    def _draw_hours(self) -> None:
        rng = self._world.rng
        self._wake, self._lie_in = rng.uniform(*self._style.rising), rng.uniform(0, 2)
        self._bed = self._wake + rng.uniform(15, 17)

    def _change_habits(self) -> None:
        if self._world.chance(0.4):
            self._draw_hours()
        self._body.preferences.change_some()
        self._pastimes.change_some()

    def _perform(self, occasion: Occasion) -> Process:
        if routine := self._routines.get(occasion):
            yield from routine.perform()

    def _do_rounds(self, blinds: str, thermostat_level: int | None = None) -> Process:
        """Walks to the blinds and thermostats. In the family house, routines see to them all."""
        body = self._body
        for room in () if self._style.family_house else self._household.rooms:
            if room.blind and self._world.can_set(room.blind, blinds) and body.wants(blinds, room.blind):
                yield from body.walk(room, room.spots[-1])
                yield from body.operate(room.blind, blinds)
            if room.thermostat and thermostat_level is not None and body.wants("heat", room.thermostat, 0.5):
                yield from body.walk(room, room.spots[0])
                yield from body.operate(room.thermostat, room.levels[room.thermostat][thermostat_level])

    def _switch_off_empty_rooms(self) -> Process:
        world, body = self._world, self._body
        for room in self._household.rooms:
            running = [d for d in (*room.lamps, *room.appliances) if world.states.get(d, "off") != "off"]
            if running and room.people <= (room is body.room) and world.chance(0.85):
                yield from body.walk(room, room.spots[0], lights=self._lights_the_way)
                for device in running:
                    yield from body.operate(device, "off")

    def _go_out(self, until: float) -> Process:
        world, body, household = self._world, self._body, self._household
        entrance = household.rooms[0]
        if household.at_home == 1:
            yield from self._perform("leaving")
        yield from self._switch_off_empty_rooms()
        yield from body.walk(entrance, entrance.spots[0], lights=self._lights_the_way)
        yield from body.leave()
        yield from self._pass_front_door()
        household.at_home -= 1
        if self.tracker:
            world.later(world.about(60), self.tracker, "not_home", "sensor")
        if entrance.lock and not household.at_home:
            yield world.about(12, 0.3)
            if world.chance(self._style.forgetful):
                household.forget(entrance.lock, "locked", "leaving")
            body.set(entrance, entrance.lock, "locked")

        yield max(until - world.now, 900)
        if self.tracker:
            world.sense(self.tracker, "home")
        yield world.about(30, 1)
        household.at_home += 1
        first_home = household.at_home == 1
        yield from self._pass_front_door()
        yield from body.enter(entrance)
        if first_home:
            yield from self._perform("homecoming")

    def _pass_front_door(self) -> Process:
        world, entrance = self._world, self._household.rooms[0]
        if entrance.lock and self._body.set(entrance, entrance.lock, "unlocked"):
            yield world.about(3, 0.3)
        if entrance.door:
            world.open_for(entrance.door, world.about(8))
        yield world.about(self._body.pace)

    def _end_day(self) -> Process:
        body = self._body
        yield from self._perform("bedtime")
        yield from self._do_rounds("closed", thermostat_level=0)
        yield from body.walk(self._bathroom, self._bathroom.spots[-1])
        yield from body.linger(self._world.about(300))
        yield from self._switch_off_empty_rooms()
        yield from self._go_to_bed(reading=self._world.about(300, 1))

    def _go_to_bed(self, reading: float) -> Process:
        body = self._body
        yield from body.walk(self._bedroom, self._bedroom.spots[-1])
        yield from body.linger(reading)
        for lamp in self._bedroom.lamps:
            yield from body.operate(lamp, "off")

    def _sleep(self, until: float) -> Process:
        world, body = self._world, self._body
        while (wait := world.about(HOUR, 0.9)) < until - world.now:
            yield wait
            body.move_at(body.spot)
            if body.wants("get up at night", "", 0.06):
                yield from body.walk(self._bathroom, self._bathroom.spots[-1])
                yield from body.linger(world.about(100))
                yield from self._go_to_bed(reading=10)
        yield until - world.now
        # Getting up is like entering the bedroom: it may call for a light.
        body.room.people -= 1
        yield from body.enter(self._bedroom)
