"""What the residents of one simulated home share."""

from dataclasses import dataclass, field
from typing import NamedTuple

from edgerec.simulation.rooms import Room
from edgerec.simulation.style import Style
from edgerec.simulation.world import HOUR, World

_UNNOTICED = 2 * HOUR  # for how long nobody makes up for a step that was left out


class Lapse(NamedTuple):
    """A step of a routine that was left out, at the time when it would have been taken."""

    time: float
    device: str
    state: str
    occasion: str


@dataclass
class Household:
    """A house, its calendar, and what its residents have forgotten."""

    world: World
    style: Style
    rooms: list[Room]  # the first holds the front door
    holidays: set[int]  # the days on which everybody is away
    at_home: int  # the number of residents who are in
    lapses: list[Lapse] = field(default_factory=list)
    _forgotten: dict[tuple[str, str], float] = field(default_factory=dict)

    def forget(self, device: str, state: str, occasion: str) -> None:
        self.lapses.append(Lapse(self.world.now, device, state, occasion))
        self._forgotten[device, state] = self.world.now + _UNNOTICED

    def has_forgotten(self, device: str, state: str) -> bool:
        return self.world.now < self._forgotten.get((device, state), 0)

    def rooms_for(self, purpose: str) -> list[Room]:
        return [room for room in self.rooms if room.purpose == purpose]
