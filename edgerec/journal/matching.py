"""Pairs the events in which two sources tell the same, and tells which of a pair knows more."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence

from firmware_bridge.event import HOME_ASSISTANT, TRIGGERED, Event

INSTANT = 0.0015  # seconds; Home Assistant's downloads cut its times to milliseconds
LONGEST_LAG = 5.0  # seconds by which an event's arrival may differ from its time in another source
_WHOLE_SECOND = 0.9999999  # a spreadsheet may have rounded the time
_NEIGHBOURS = 8  # candidates on each side of an event, which keeps a flood from taking quadratic time
# The logbook names causes without their context ids, so its reader makes up ids of this form.
_MADE_UP = re.compile(r"[0-9a-f]+-[0-9a-f]{1,3}")

NO_CAUSES, LOGBOOK, CONTEXTS = range(3)


def evidence(event: Event) -> int:
    """What the event's source tells of causes: `NO_CAUSES`, the `LOGBOOK`'s summary, or real `CONTEXTS`."""
    if event.context_id is None:
        return NO_CAUSES
    made_up = _MADE_UP.fullmatch(event.context_id) or _MADE_UP.fullmatch(event.parent_id or "")
    return LOGBOOK if made_up else CONTEXTS


def quality(event: Event) -> tuple[int, bool, bool, bool, bool]:
    """Of two accounts of one event, the one with the greater value is the better."""
    precise = round(event.time, 3) != round(event.time, 6)  # a download's time is not
    return evidence(event), bool(event.route), precise, bool(event.parent_id), bool(event.user)


def is_implied_call(event: Event) -> bool:
    """Whether it is a call that the logbook's reader derived from a change, at the time of that change."""
    return event.command and evidence(event) == LOGBOOK


def pair(new: Sequence[Event], held: Sequence[Event]) -> dict[int, int]:
    """From an index of `new` to that of the same event in `held`.

    Each held event stands for one new one, so that two presses in one second stay two.
    """
    pairs: dict[int, int] = {}
    same_time: dict[Hashable, list[int]] = defaultdict(list)
    for index in reversed(range(len(held))):
        same_time[held[index].time, _content(held[index])].append(index)
    for index, event in enumerate(new):
        if candidates := same_time.get((event.time, _content(event))):
            pairs[index] = candidates.pop()
    _pair_nearest(new, held, pairs, _content, _tolerance)
    # Sources word some states differently: history.csv has `pressed` for any gesture of a remote.
    _pair_nearest(new, held, pairs, _reported_value, lambda *_: INSTANT)
    return pairs


def _content(event: Event) -> Hashable:
    kind = (is_implied_call(event),) if event.command else event.feedback and (event.feedback, event.user)
    return event.device, event.state, event.property, kind


def _reported_value(event: Event) -> Hashable:
    is_report = event.route == HOME_ASSISTANT and not (event.command or event.seed or event.feedback)
    return (event.device, event.property) if is_report else None


def _tolerance(one: Event, other: Event) -> float:
    """How far apart their times may be if they are the same event."""
    if one.feedback or (one.id and other.id and one.id != other.id):
        return INSTANT
    return max(_uncertainty(one), _uncertainty(other))


def _uncertainty(event: Event) -> float:
    # A run that the logbook only names as a cause has the time of its first effect.
    if event.time == event.arrival or (event.state == TRIGGERED and evidence(event) == LOGBOOK):
        return LONGEST_LAG
    return INSTANT if event.time % 1 else _WHOLE_SECOND


def _pair_nearest(
    new: Sequence[Event],
    held: Sequence[Event],
    pairs: dict[int, int],
    key: Callable[[Event], Hashable],
    tolerance: Callable[[Event, Event], float],
) -> None:
    """Adds pairs of the remaining events that have the same key, the closest in time first."""
    if len(pairs) in (len(new), len(held)):
        return
    taken = set(pairs.values())
    free = _by_key(held, (index for index in range(len(held)) if index not in taken), key)
    candidates = []
    for index, event in enumerate(new):
        if index not in pairs and (others := free.get(key(event))):
            middle = bisect_left(others, (event.time, 0))
            for time, other in others[max(middle - _NEIGHBOURS, 0) : middle + _NEIGHBOURS]:
                gap = abs(time - event.time)
                if gap <= LONGEST_LAG and gap <= tolerance(event, held[other]):
                    candidates.append((gap, index, other))
    for _, index, other in sorted(candidates):
        if index not in pairs and other not in taken:
            pairs[index] = other
            taken.add(other)


def _by_key(
    events: Sequence[Event], indices: Iterable[int], key: Callable[[Event], Hashable]
) -> dict[Hashable, list[tuple[float, int]]]:
    groups: dict[Hashable, list[tuple[float, int]]] = defaultdict(list)
    for index in indices:
        groups[key(events[index])].append((events[index].time, index))
    return {name: sorted(group) for name, group in groups.items() if name is not None}
