"""One ordinary house, written out by hand. The demo shows it."""

from edgerec.simulation.rooms import ALWAYS_DARK, Motion, Room, Spot
from edgerec.simulation.world import World

_MOTION_HOLD = 60  # seconds, as is common for Zigbee sensors
_DUSK = 0.45  # the daylight below which a room with a window needs a light


def build_family_house(world: World) -> list[Room]:
    """The first room holds the front door."""

    def room(name: str, parent: Room | None, *lamps: str | None, motion: bool = False) -> Room:
        """It has a ceiling light, a spot by the door, and a further spot for each of `lamps`."""
        sensors = [Motion(world, f"binary_sensor.{name}_motion", _MOTION_HOLD)] if motion else []
        spots = [Spot(sensors, lamp) for lamp in (None, *lamps)]
        return Room(name, name, parent, spots, [f"light.{name}_ceiling"], dark_below=_DUSK)

    hall = room("hall", None, None, motion=True)
    hall.door, hall.lock = "binary_sensor.front_door", "lock.front_door"

    living_room = room("living_room", hall, "light.reading_lamp", "light.sofa_lamp", motion=True)
    living_room.add_appliance("tv")
    living_room.blind, living_room.thermostat = "cover.living_room_blind", "climate.thermostat"
    living_room.window = "binary_sensor.living_room_window"
    living_room.levels = {"light.sofa_lamp": ["80", "60", "40", "40"], "climate.thermostat": ["17", "21"]}
    living_room.coloured = ["light.sofa_lamp"]

    kitchen = room("kitchen", hall, None, "light.kitchen_counter", motion=True)
    kitchen.add_appliance("coffee_machine")
    kitchen.add_appliance("speaker")
    kitchen.blind = "cover.kitchen_blind"
    kitchen.spots[1].cupboards = ["binary_sensor.fridge_door"]

    bathroom = room("bathroom", hall, None, motion=True)
    bathroom.dark_below = ALWAYS_DARK

    bedroom = room("bedroom", hall, None, "light.bedside_lamp")
    bedroom.blind, bedroom.window = "cover.bedroom_blind", "binary_sensor.bedroom_window"
    bedroom.levels = {"light.bedside_lamp": ["20", "70", "70", "20"]}

    office = room("office", hall, "light.desk_lamp")
    office.add_appliance("monitor")
    return [hall, living_room, kitchen, bathroom, bedroom, office]
