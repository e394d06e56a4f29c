"""The scopes of a home's rooms and people, and which of them each action teaches."""

from collections.abc import Callable
from functools import lru_cache

from edgerec.home.change import Change
from edgerec.home.clock import DAY, LocalClock
from edgerec.home.devices.device import Device, State
from edgerec.home.habits.relevance import PeriodChanges
from edgerec.home.habits.scope import Scope
from edgerec.home.habits.shares import PersonShares
from edgerec.home.viewer import Viewer

# These bound memory: a scope's counters take at most 2.5 MiB, and a room with four lamps a sixth of that.
# A room or person without a scope still has a list, which is made from the household's.
MAX_ROOMS, MAX_PEOPLE = 24, 8
_MOST_ACTIONS, _MOST_CELLS = 96, 200_000
_ABANDONED = 14 * DAY  # without an action, after which a scope gives way to a newcomer's


@lru_cache(256)
def area_key(area: str | None) -> str | None:
    """What all spellings of an area's name share: "Living Room" and "living_room" are one room."""
    return area and " ".join(area.casefold().replace("_", " ").split())


class RoomScope(Scope):
    """The actions on one room's devices. Devices elsewhere enter its contexts once they prove related."""

    def __init__(self, clock: LocalClock, area: str) -> None:
        super().__init__(clock, _MOST_ACTIONS, _MOST_CELLS)
        self.area = area

    def owns(self, device: Device) -> bool:
        return area_key(device.area) == self.area


class PersonScope(Scope):
    """One person's signed actions, and the unsigned ones that are likely to be theirs."""

    def __init__(self, clock: LocalClock, person: str) -> None:
        super().__init__(clock, _MOST_ACTIONS, _MOST_CELLS)
        self.person = person

    def owns(self, device: Device) -> bool:
        return device.kind != "control" or self.actions.has(device)


class ViewerScopes:
    """Keeps a scope for each room and person, and passes each change on to those that it concerns."""

    def __init__(self, household: Scope) -> None:
        self.rooms: dict[str, Scope] = {}  # by `area_key`
        self.people: dict[str, Scope] = {}
        self.all: list[Scope] = []
        self.shares = PersonShares(household.actions.width)
        self._household = household
        # A cache for `apply`: the area and kind that each device had, and the scopes that follow it.
        self._followers: dict[Device, tuple[str | None, str, list[Scope]]] = {}
        self._taught: dict[Device, list[Scope]] = {}  # by each device's last action, which may be amended

    def find(self, viewer: Viewer) -> list[Scope]:
        """The scopes of the viewer's person and room, of which either may have none."""
        found = (self.people.get(viewer.person or ""), self.rooms.get(area_key(viewer.area) or ""))
        return [scope for scope in found if scope is not None]

    def take_action(self, change: Change, listed: float, is_new: bool) -> None:
        """Call this once the household has taken the action. `is_new` if that gave it a new column."""
        device, actions = change.state.device, self._household.actions
        column = actions.columns[change.state]
        if is_new:
            self.shares.clear_column(column, actions.of_device(device), actions.width)
        scopes = (
            self._taught.get(change.amends.device, []) if change.amends else self._scopes_for(change, column)
        )
        self._taught[device] = scopes
        self._followers.pop(device, None)
        for scope in scopes:
            scope.take_action(change, listed)

    def take_back(self, state: State, change: Change) -> None:
        """Forget the device's last action, which led to `state`."""
        actions = self._household.actions
        for scope in self._taught.pop(state.device, ()):
            scope.take_back(state, change.time)
        if change.user and (column := actions.columns.get(state)) is not None:
            self.shares.take_back(change.user, column, actions.of_device(state.device), self._minute(change))

    def apply(self, change: Change) -> None:
        device = change.state.device
        if not self.all:
            return
        area, kind, followers = self._followers.get(device) or (None, "", [])
        if kind != device.kind or area != device.area:
            followers = [scope for scope in self.all if scope.follows(device) or scope.actions.has(device)]
            self._followers[device] = device.area, device.kind, followers
        for scope in followers:
            scope.apply(change, followed=True)

    def review(self, period: PeriodChanges) -> None:
        for scope in self.all:
            related, crowded = scope.relevance.related, scope.relevance.crowded
            scope.review(period)
            if crowded != scope.relevance.crowded:
                self._followers.clear()
            for device in related ^ scope.relevance.related:
                self._followers.pop(device, None)

    def _scopes_for(self, change: Change, column: int) -> list[Scope]:
        device, time = change.state.device, change.time
        scopes: list[Scope | None] = []
        if area := area_key(device.area):
            scopes.append(self._find_or_add(self.rooms, area, RoomScope, MAX_ROOMS, time))
        if change.user:
            minute = self._minute(change)
            self.shares.count(change.user, column, self._household.actions.of_device(device), time, minute)
            scopes.append(self._find_or_add(self.people, change.user, PersonScope, MAX_PEOPLE, time))
        elif self.people:
            minute = self._minute(change)
            scopes += map(self.people.get, self.shares.likely_people(column, minute))
        return [scope for scope in scopes if scope is not None]

    def _minute(self, change: Change) -> int:
        return self._household.clock.weekday_and_minute(change.time)[1]

    def _find_or_add(
        self,
        scopes: dict[str, Scope],
        name: str,
        make: Callable[[LocalClock, str], Scope],
        most: int,
        now: float,
    ) -> Scope | None:
        if name not in scopes:
            if len(scopes) >= most:
                idlest = min(scopes, key=lambda other: scopes[other].window.time)
                if now - scopes[idlest].window.time < _ABANDONED:
                    return None
                del scopes[idlest]
                self._taught.clear()
            scopes[name] = make(self._household.clock, name)
            self._followers.clear()
            self.all = [*self.rooms.values(), *self.people.values()]
        return scopes[name]
