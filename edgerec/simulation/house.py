"""Draws a house at random: its rooms, and the controls and sensors in them."""

from edgerec.simulation.appliances import FOUND_IN
from edgerec.simulation.rooms import ALWAYS_DARK, Motion, Room, Spot
from edgerec.simulation.style import Style
from edgerec.simulation.world import World

_FIRST_ROOMS = ("living_room", "bedroom", "kitchen", "bathroom", "hall")
_FURTHER_ROOMS = ("office", "dining_room", "landing", "bedroom", "bathroom", "utility_room", "bedroom")
_PASSAGES = ("hall", "landing", "living_room", "dining_room")  # the rooms that others are entered from


def build_house(world: World, style: Style) -> list[Room]:
    """The first room holds the front door."""
    rng = world.rng
    further = rng.sample(_FURTHER_ROOMS, len(_FURTHER_ROOMS)) + rng.choices(_FURTHER_ROOMS, k=style.rooms)
    purposes = sorted([*_FIRST_ROOMS, *further][: style.rooms], key=lambda purpose: purpose != "hall")
    hold = rng.choice((2, 3, 5, 12, 30, 90, 180))
    rooms: list[Room] = []
    for purpose in purposes:
        number = sum(room.purpose == purpose for room in rooms)
        passages = [room for room in rooms if room.purpose in _PASSAGES]
        room = Room(f"{purpose}_{number + 1}" if number else purpose, purpose, rng.choice(passages or [None]))
        _add_lamps_and_sensors(world, style, room, hold)
        _add_gadgets(world, style, room)
        rooms.append(room)
    entrance = rooms[0]
    if not entrance.lights:
        entrance.lights.append(f"light.{entrance.name}_ceiling")
    if (style.motion or style.contacts) and world.chance(0.85):
        entrance.door = "binary_sensor.front_door"
    entrance.lock = _maybe(world, style.gadgets, "lock.front_door")
    return rooms


def _maybe(world: World, probability: float, device: str) -> str | None:
    return device if world.chance(probability) else None


def _some(world: World, probability: float, *devices: str) -> list[str]:
    return [device for device in devices if world.chance(probability)]


def _add_lamps_and_sensors(world: World, style: Style, room: Room, hold: float) -> None:
    rng, name = world.rng, room.name

    def motions(probability: float, sensor: str) -> list[Motion]:
        return [Motion(world, sensor, hold)] if world.chance(probability) else []

    bright = () if room.purpose == "bathroom" else (0.05, 0.3)
    room.dark_below = rng.choice((*bright, 0.6, ALWAYS_DARK, ALWAYS_DARK))
    second_light = _some(world, 0.35, f"light.{name}_wall")
    room.lights = _some(world, style.smart, f"light.{name}_ceiling", *second_light)
    whole_room = motions(style.motion * 1.5, f"binary_sensor.{name}_motion")
    has_cupboard = style.contacts**2 * (0.9 if room.purpose in ("kitchen", "bathroom") else 0.2)
    for i in range(rng.randint(2, 5)):
        near = motions(style.motion**2, f"binary_sensor.{name}_motion_{i + 1}")
        cupboards = [f"binary_sensor.{name}_cupboard_{i + 1}{side}" for side in "ab"]
        room.spots.append(
            Spot(
                (whole_room if world.chance(0.85) else []) + near,
                _maybe(world, style.smart * 0.2 * (i > 0), f"light.{name}_lamp_{i}"),
                _some(world, has_cupboard, *cupboards),
            )
        )
    room.door = _maybe(world, style.contacts * 0.6, f"binary_sensor.{name}_door")
    room.window = _maybe(world, style.contacts * 0.4, f"binary_sensor.{name}_window")


def _add_gadgets(world: World, style: Style, room: Room) -> None:
    rng, name = world.rng, room.name
    for kind in _some(world, style.appliances, *FOUND_IN.get(room.purpose, ())):
        room.add_appliance(kind)
    share = style.gadgets * min(1.0, 3 / style.rooms)  # large homes have them in some rooms only
    room.blind = _maybe(world, share, f"cover.{name}_blind")
    room.thermostat = _maybe(world, share, f"climate.{name}_thermostat")
    room.button = _maybe(world, share * 0.3, f"event.{name}_remote")
    room.scene = _maybe(world, share * (len(room.lamps) > 1), f"scene.{name}_evening")
    for lamp in _some(world, style.gadgets * 0.3, *room.lamps):
        room.levels[lamp] = [str(level) for level in rng.sample(range(10, 101, 10), rng.randint(2, 5))]
        room.coloured += _some(world, 0.5, lamp)
    if len(room.lamps) > 1 and world.chance(0.25):
        room.group = rng.sample(room.lamps, rng.randint(2, len(room.lamps)))
    if room.thermostat:
        room.levels[room.thermostat] = [str(t) for t in sorted(rng.sample(range(16, 24), rng.randint(2, 4)))]
