"""Learns which devices only repeat another's change, where no record says so.

Those are the members of a group that lists none, a group player that repeats its speaker, and the second
entity of one device. They change with no cause of their own, to the same state, just after the other.
"""

import math
from collections import deque

import msgspec

from edgerec.home.causes.groups import Groups
from edgerec.home.causes.wrappers import PROMPT, SLOW, Wrappers, is_shown_as
from edgerec.home.change import Change
from edgerec.home.devices.device import Device
from firmware_bridge.event import Event
from firmware_bridge.numbers import as_number

# A pair gains a point when it changes together, and loses two when it changes a few seconds apart, as two
# switches do that somebody presses in turn. From three points on, the second change is an echo.
_KNOWN, _MOST, _PENALTY = 3, 6, 2
_SAME_LEVEL = 1.5  # percentage points; two entities may round one level differently
_PAIRS = 4096


class _Seen(msgspec.Struct, eq=False):
    change: Change
    level: float | None  # as it was reported, before it was drawn to a usual value
    asked: bool


class _Pair(msgspec.Struct, eq=False):
    points: int = 0
    streak: int = 0  # joint changes since either of the two last changed alone
    time: float = -math.inf


class Echoes:
    """Counts which controls change together, and tells `groups` and `wrappers` what it learns."""

    def __init__(self, groups: Groups, wrappers: Wrappers) -> None:
        self._groups, self._wrappers = groups, wrappers
        self._recent: deque[_Seen] = deque(maxlen=32)
        self._pairs: dict[frozenset[Device], _Pair] = {}

    def note(self, change: Change, event: Event, *, asked: bool) -> None:
        """Keep a control's change as one that others may repeat. `asked`: it has a cause of its own."""
        if not change.state.device.momentary:
            self._recent.append(_Seen(change, _level_of(event), asked))

    def partners(self, change: Change, event: Event, *, asked: bool) -> list[Change]:
        """Learn from a change, and return the recent ones that are known to be the same change.

        One that was `asked` for is no echo, but its echoes may have come before it.
        """
        device, level, found = change.state.device, _level_of(event), []
        for seen in reversed(self._recent):
            delay, other = change.time - seen.change.time, seen.change.state.device
            if delay > SLOW:
                break
            unrelated = other is device or other.route != device.route or (asked and seen.asked)
            if unrelated or not _is_alike(seen, change, level):
                continue
            # Nobody sets two devices to the very same level by hand, and players are slow to report.
            players = device.category == other.category == "media_player"
            if delay <= PROMPT or players or (level is not None and 0 < level < 100):
                if self._count(seen, change, asked=asked):
                    found.append(seen.change)
            elif pair := self._pairs.get(frozenset((device, other))):
                pair.points, pair.streak = max(pair.points - _PENALTY, 0), 0
        return found

    def note_wrapped(self, change: Change) -> None:
        """Learn from a change that has its cause in common with a switch which has just changed."""
        if self._recent and is_shown_as(self._recent[-1].change, change):
            self._count(self._recent[-1], change, asked=False)

    def _count(self, first: _Seen, second: Change, *, asked: bool) -> bool:
        """Count one joint change. Returns whether the pair is known to go together."""
        devices = first.change.state.device, second.state.device
        key, (leader, follower) = frozenset(devices), devices[::-1] if asked else devices
        pair = self._pairs[key] = self._pairs.pop(key, _Pair())
        if len(self._pairs) > _PAIRS:
            del self._pairs[next(iter(self._pairs))]
        if first.change.time > pair.time:  # a state and its level count once
            pair.points, pair.time = min(pair.points + 1, _MOST), second.time + PROMPT
            pair.streak = pair.streak + 1 if _were_together(first.change, second) else 1
        if pair.points < _KNOWN:
            return False
        if leader.category == follower.category != "media_player":
            if asked or first.asked:
                self._groups.learn(leader, follower)
        elif pair.streak >= _KNOWN:
            self._wrappers.join(leader, follower)
        return True


def _level_of(event: Event) -> float | None:
    return as_number(event.state) if event.property else None


def _is_alike(seen: _Seen, change: Change, level: float | None) -> bool:
    ours, theirs = change.state, seen.change.state
    if level is not None and seen.level is not None:
        margin = 0.0 if ours.level == "temperature" else _SAME_LEVEL
        return ours.level == theirs.level and abs(level - seen.level) <= margin
    return ours.name == theirs.name or is_shown_as(seen.change, change)


def _were_together(one: Change, other: Change) -> bool:
    """Whether the changes before these two were joint ones too."""
    return bool(
        one.previous and other.previous and abs(one.previous.entered - other.previous.entered) <= SLOW
    )
