"""One resident's lasting preferences. Each is drawn when it is first needed."""

from edgerec.simulation.rooms import Room
from edgerec.simulation.world import World
from firmware_bridge.event import Details

_WHITES: list[Details] = [{"color_temp_kelvin": kelvin} for kelvin in (2200, 2700, 4000)]
_COLOURS: list[Details] = [{"rgb_color": rgb} for rgb in ([255, 140, 40], [255, 80, 60], [120, 140, 255])]
_SOURCES: dict[str, list[Details]] = {
    "tv": [{"source": source} for source in ("Live TV", "HDMI 1", "Films")],
    "speaker": [{"source": source} for source in ("Radio", "Playlist", "Podcasts")],
}
_PERIOD = 7  # hours for which one setting is the usual one: night, morning, afternoon, late evening


class Preferences:
    """What one resident likes to do with each device, and how they like it set."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._chances: dict[tuple[str, str], float] = {}
        self._details: dict[tuple[str, bool], Details] = {}

    def wants(self, what: str, device: str, usually: float = 0.75) -> bool:
        """Whether to do it this time. `usually` is the mean chance over all residents and devices."""
        chance = self._chances.get((what, device))
        if chance is None:
            chance = self._chances[what, device] = self._world.rng.betavariate(2 * usually, 2 * (1 - usually))
        return self._world.chance(chance)

    def change_some(self) -> None:
        self._chances = {key: chance for key, chance in self._chances.items() if self._world.chance(0.5)}

    def on_state(self, room: Room, lamp: str) -> str:
        """`on`, or a dimmer's level, which mostly follows the time of day."""
        world, levels = self._world, room.levels.get(lamp, ["on"])
        usual = levels[int(world.hour // _PERIOD) % len(levels)]
        return usual if world.chance(0.85) else world.rng.choice(levels)

    def details(self, room: Room, device: str) -> Details | None:
        """A lamp's colour or a player's source. The evening has its own."""
        world, evening = self._world, self._world.hour >= 17
        if device in room.coloured:
            choices = _COLOURS if evening else _WHITES
        elif (choices := _SOURCES.get(device.rpartition("_")[2], [])) == []:
            return None
        usual = self._details.setdefault((device, evening), world.rng.choice(choices))
        return usual if world.chance(0.9) else world.rng.choice(choices)
