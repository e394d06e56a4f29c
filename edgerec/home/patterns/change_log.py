"""The last weeks' changes, kept compactly for each device."""

from array import array
from bisect import bisect_left, bisect_right
from collections import deque
from typing import NamedTuple

from edgerec.home.change import Change
from edgerec.home.devices.device import Device, State
from firmware_bridge.event import Level

UNSIGNED = ""  # the actor of a person's action that names no user
MAX_ENTRIES = 120_000  # about 3 MB
MAX_TRACK = 2_000  # entries of one device, which is over 50 a day
_RECENT = 128
_SENSOR_PAUSE = 300.0  # seconds within which a sensor's repeat is not logged


class Entry(NamedTuple):
    """One logged change."""

    time: float
    state: State
    actor: str | None  # the user, or `UNSIGNED`; None if no person did it


class Track:
    """The entries of one device's state, or of one of its levels, in time order."""

    __slots__ = ("actors", "states", "times")

    def __init__(self) -> None:
        self.times = array("d")
        self.states: list[State] = []
        self.actors: list[str | None] = []

    def index_at(self, time: float) -> int:
        """Of the last entry at or before `time`; -1 if there is none."""
        return bisect_right(self.times, time) - 1

    def allowed(self, state: State, time: float) -> bool:
        """Whether the device was known to be in another state then, or is one that can always be run."""
        index = self.index_at(time)
        return state.device.momentary or (index >= 0 and self.states[index] is not state)

    def first_entered(self, state: State, start: float, end: float, *, by_hand: bool = False) -> float | None:
        for index in range(bisect_left(self.times, start), bisect_right(self.times, end)):
            if self.states[index] is state and not (by_hand and self.actors[index] is None):
                return self.times[index]
        return None

    def drop_first(self, count: int) -> None:
        del self.times[:count], self.states[:count], self.actors[:count]


class ChangeLog:
    """Every change of a control, and each time that a sensor became active."""

    def __init__(self) -> None:
        self.tracks: dict[tuple[Device, Level | None], Track] = {}
        self.recent: deque[Entry] = deque(maxlen=_RECENT)
        self.added = 0  # entries ever
        self.rewrites = 0  # counts the times that entries were altered, or dropped before they were old
        self._size = 0

    def track(self, state: State) -> Track:
        """An empty one, if nothing of the device is logged."""
        return self.tracks.get(_key(state)) or Track()

    def add(self, change: Change) -> None:
        state, time = change.state, change.time
        is_control = state.device.kind == "control"
        if not is_control and (state.resting or state.band or change.role != "context"):
            return
        track = self.tracks.get(key := _key(state))
        if track is None:
            track = self.tracks[key] = Track()
        elif track.states[-1] is state and (
            change.role == "status" if is_control else time - track.times[-1] < _SENSOR_PAUSE
        ):
            return
        actor = (change.user or UNSIGNED) if change.role == "person" else None
        track.times.append(time)
        track.states.append(state)
        track.actors.append(actor)
        self.recent.append(Entry(time, state, actor))
        self.added += 1
        self._size += 1
        if self._size > MAX_ENTRIES or len(track.times) > MAX_TRACK:
            self._make_room(track)

    def take_back(self, state: State, today: float) -> None:
        """Its latest entry was no action after all: a slider was dragged on, or a press was undone."""
        track = self.track(state)
        if track.states and track.states[-1] is state:
            track.actors[-1] = None
            self.rewrites += track.times[-1] < today

    def drop_before(self, time: float) -> None:
        """A control keeps the entry that tells its state at that time."""
        for key, track in [entry for entry in self.tracks.items() if entry[1].times[0] < time]:
            device = key[0]
            old = bisect_left(track.times, time) - (device.kind == "control" and not device.retired)
            track.drop_first(old)
            self._size -= old
            if not track.times:
                del self.tracks[key]

    def _make_room(self, growing: Track) -> None:
        """Halves the track that is too long, or else all that are longer than the mean."""
        mean = self._size / len(self.tracks)
        long = (
            [growing]
            if self._size <= MAX_ENTRIES
            else [t for t in self.tracks.values() if len(t.times) >= mean]
        )
        for track in long:
            self._size -= len(track.times) // 2
            track.drop_first(len(track.times) // 2)
        self.rewrites += 1


def _key(state: State) -> tuple[Device, Level | None]:
    return state.device, state.level if state.layered else None
