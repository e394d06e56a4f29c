"""What residents have said about suggestions: accept, dismiss, never, and pause.

An answer with a user holds for that person alone, and one without for everybody. Each is attached to the
device and not to its name, so it holds through a rename, and for the same device by another route.
"""

import math
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from edgerec.home.clock import DAY, around_the_clock
from edgerec.home.devices.device import Device, State
from firmware_bridge.event import Event, Feedback

_ACCEPTED_FOR = 30.0  # seconds within which the accepted action must follow
_HUSH = 1800.0  # seconds after a dismissal in which the action is never confident
_NEAR = 5400.0  # a dismissal applies this close to its time of day
_LOWERED = 0.2  # the share of its probability that a dismissed action keeps
_HALF_LIFE = 21 * DAY  # of a dismissal, as of a habit's counts
_DISMISSALS = 64  # that are kept for a device
_ENTRIES = 4096  # answers to routines and reminders that are kept
# A level that is learnt anew may come out a step or two away, and is still the same to a person.
_SAME_PERCENT, _SAME_DEGREES = 10.0, 0.5


class Answered(NamedTuple):
    """One Never or Dismiss."""

    state: State
    user: str | None
    time: float
    local: float  # the same moment on the home's wall clock


class Answers:
    """The answers that stand, and what they do to a list."""

    def __init__(self) -> None:
        self.paused = False
        self.never: dict[Device, list[Answered]] = {}
        self.dismissed: dict[Device, deque[Answered]] = {}
        self._accepted: dict[State, float] = {}
        # To routines and reminders, by id and user: when it was dismissed, or infinity for never.
        self._entries: dict[tuple[str, str | None], float] = {}

    def take(self, feedback: Feedback, answer: Answered) -> None:
        """`feedback` is accept, dismiss, never or restore."""
        device = answer.state.device
        if feedback == "accept":
            recent = self._accepted.items()
            self._accepted = {state: then for state, then in recent if answer.time - then < _ACCEPTED_FOR}
            self._accepted[answer.state] = answer.time
        elif feedback == "dismiss":
            self.dismissed.setdefault(device, deque(maxlen=_DISMISSALS)).append(answer)
        elif feedback == "never":
            standing = self.never.setdefault(device, [])
            if not any((old.state.name, old.user) == (answer.state.name, answer.user) for old in standing):
                standing.append(answer)
        else:
            for table in (self.never, self.dismissed):
                for old in list(_about(table, answer.state)):
                    if old.user == answer.user:
                        table[old.state.device].remove(old)

    def take_for_entry(self, feedback: Feedback, entry_id: str, user: str | None, time: float) -> None:
        before = self._entries.pop((entry_id, user), -math.inf)
        if feedback != "restore":
            said = {"never": math.inf, "dismiss": time}.get(feedback, -math.inf)
            self._entries[entry_id, user] = max(before, said)
        if len(self._entries) > _ENTRIES:
            del self._entries[min(self._entries, key=self._entries.__getitem__)]

    def entry_dismissed_at(self, entry_id: str, person: str | None) -> float:
        """When this person last dismissed a routine or reminder: -inf if not at all, inf for Never."""
        return max(self._entries.get((entry_id, user), -math.inf) for user in (None, person))

    def answered_entries(self) -> dict[tuple[str, str | None], float]:
        """As `entry_dismissed_at`, by id and user."""
        return dict(self._entries)

    def standing(self) -> Iterator[tuple[Feedback, Answered]]:
        """Every Never, then every Dismiss."""
        yield from (("never", answer) for answers in self.never.values() for answer in answers)
        yield from (("dismiss", answer) for answers in self.dismissed.values() for answer in answers)

    def was_accepted(self, state: State, time: float) -> bool:
        return state in self._accepted and time - self._accepted.pop(state) < _ACCEPTED_FOR

    def bans(self, state: State, person: str | None) -> bool:
        """Whether it was answered with Never, by this person or for everybody."""
        return bool(self.never) and any(old.user in (None, person) for old in _about(self.never, state))

    def note_taken(self, state: State, user: str | None, local: float) -> None:
        """Taking an action by hand takes back one dismissal of it at this time of day."""
        for old in _about(self.dismissed, state):
            if old.user in (None, user) and _is_near(old, local):
                self.dismissed[old.state.device].remove(old)
                break

    def weight(self, state: State, person: str | None, time: float, local: float) -> float:
        """The share of its probability that dismissals leave it."""
        weight = 1.0
        for old in _about(self.dismissed, state):
            if old.user in (None, person) and _is_near(old, local):
                age = max(time - old.time, 0.0)
                weight *= _LOWERED ** (2 if age < _HUSH else 0.5 ** (age / _HALF_LIFE))
        return weight


def entry_answered(entry_id: str, feedback: Feedback, time: float, user: str | None = None) -> Event:
    """The event that records an answer to a routine or a reminder, as `Action.answered` does."""
    return Event(time, "", entry_id, user=user, arrival=time, feedback=feedback)


def _about(
    table: "dict[Device, list[Answered]] | dict[Device, deque[Answered]]", state: State
) -> Iterator[Answered]:
    for device in state.device.with_links():
        yield from (old for old in table.get(device, ()) if _is_alike(old.state, state))


def _is_alike(one: State, other: State) -> bool:
    if one.level is None or one.level != other.level or one.value is None or other.value is None:
        return one.name == other.name
    return abs(one.value - other.value) <= (_SAME_DEGREES if one.level == "temperature" else _SAME_PERCENT)


def _is_near(dismissal: Answered, local: float) -> bool:
    return abs(around_the_clock(local - dismissal.local)) <= _NEAR
