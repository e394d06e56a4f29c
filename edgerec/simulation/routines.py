"""The steps that a resident takes together on an occasion, such as coming home, and sometimes forgets."""

from typing import Literal, NamedTuple

from edgerec.simulation.appliances import running_state
from edgerec.simulation.body import Body
from edgerec.simulation.household import Household
from edgerec.simulation.rooms import Room
from edgerec.simulation.world import Process

Occasion = Literal["morning", "leaving", "homecoming", "evening", "bedtime"]

_MOST_STEPS = 5


class _Step(NamedTuple):
    room: Room
    device: str
    state: str


class ResidentRoutine:
    """What one resident does on one occasion: from a phone, or by walking from device to device."""

    def __init__(self, body: Body, occasion: Occasion) -> None:
        self._body, self._occasion = body, occasion
        world, style = body.world, body.household.style
        steps = _possible_steps(body.household, occasion)
        if not style.family_house:
            kept = world.rng.sample(steps, min(len(steps), world.rng.randint(2, _MOST_STEPS)))
            steps = [step for step in steps if step in kept or step.device == step.room.lock]
        self._steps = steps
        self._by_phone = style.family_house or world.chance(0.3 + style.signed)
        self._seconds_a_step = world.about(7, 0.4)
        self._disorder = world.rng.choice((0, 0.3, 1))  # by how many places a step tends to move

    def perform(self) -> Process:
        body, world, household = self._body, self._body.world, self._body.household
        places = {step: world.rng.gauss(place, self._disorder) for place, step in enumerate(self._steps)}
        for room, device, state in sorted(places, key=places.__getitem__):
            if not self._is_needed(device, state):
                continue
            if world.chance(household.style.forgetful):
                household.forget(device, state, self._occasion)
                continue
            if not self._by_phone:
                yield from body.walk(room, room.spots[0])
            if state == "on":
                state = body.preferences.on_state(room, device)
            body.set(room, device, state, by_phone=self._by_phone)
            yield from body.linger(world.about(self._seconds_a_step, 0.5))

    def _is_needed(self, device: str, state: str) -> bool:
        world = self._body.world
        if state in ("on", "off") and (world.states.get(device, "off") == "off") == (state == "off"):
            return False
        return world.can_set(device, state) and not self._body.household.has_forgotten(device, state)


def _possible_steps(household: Household, occasion: Occasion) -> list[_Step]:
    """All that makes sense on this occasion in this house, in a natural order."""
    entrance = household.rooms[0]
    living, kitchen, bedroom = (household.rooms_for(p)[:1] for p in ("living_room", "kitchen", "bedroom"))

    def lights(rooms: list[Room], state: str) -> list[_Step]:
        return [_Step(room, light, state) for room in rooms for light in room.lights]

    def lamp(rooms: list[Room], state: str) -> list[_Step]:
        return [_Step(room, lamp, state) for room in rooms for lamp in room.lamps[len(room.lights) :][-1:]]

    def blinds(rooms: list[Room], state: str) -> list[_Step]:
        return [_Step(room, room.blind, state) for room in rooms if room.blind]

    def heating(level: int) -> list[_Step]:
        heated = [(room, room.thermostat) for room in household.rooms if room.thermostat]
        return [_Step(room, thermostat, room.levels[thermostat][level]) for room, thermostat in heated[:1]]

    def appliances(rooms: list[Room], *kinds: str, on: bool) -> list[_Step]:
        found = [(room, device) for room in rooms for device in room.appliances if device.endswith(kinds)]
        return [_Step(room, device, running_state(device) if on else "off") for room, device in found]

    lock = [_Step(entrance, entrance.lock, "locked")] if entrance.lock else []
    steps = {
        "morning": blinds(bedroom + living + kitchen, "open")
        + heating(-1)
        + appliances(kitchen, "coffee_machine", "speaker", on=True),
        "leaving": appliances(kitchen + living, "speaker", "tv", "coffee_machine", on=False)
        + lights(kitchen + living, "off")
        + heating(0),
        "homecoming": lights([entrance, *living], "on")
        + lamp(kitchen, "on")
        + heating(-1)
        + appliances(kitchen + living, "speaker", on=True),
        "evening": blinds(living + kitchen, "closed")
        + lamp(living, "on")
        + lights(living, "off")
        + appliances(living, "tv", on=True),
        "bedtime": appliances(living, "tv", on=False)
        + lamp(living, "off")
        + heating(0)
        + lock
        + blinds(bedroom, "closed")
        + lamp(bedroom, "on"),
    }[occasion]
    return list(dict.fromkeys(steps))
