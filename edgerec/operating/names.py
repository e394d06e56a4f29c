"""Finds what an owner means by a device's or a person's name."""

from collections.abc import Collection, Iterable, Sequence
from datetime import UTC
from fnmatch import fnmatchcase

from edgerec.errors import ArgumentError
from edgerec.home.tracker import HomeTracker
from edgerec.journal.store import Journal
from firmware_bridge.event import Event

_MOST_HINTS = 3


def track(journal: Journal) -> tuple[HomeTracker, set[str]]:
    """The home that a journal leads to, and every name of a device in it."""
    home, names = HomeTracker(UTC), set()
    for event in journal.events():
        home.step(event)
        if event.device and event.feedback != "floor":
            names.add(event.device)
    return home, names


def matching(names: Collection[str], patterns: Sequence[str]) -> set[str]:
    """The names that the patterns match, with their parts. Raises `ArgumentError` if one matches none."""
    found: set[str] = set()
    for pattern in patterns:
        # A name that looks like a pattern means itself.
        matches = {pattern} if pattern in names else {name for name in names if fnmatchcase(name, pattern)}
        matches |= {name for name in names if "/" in pattern and name.startswith(f"{pattern}/")}
        if not matches:
            raise ArgumentError(f"no device is named {pattern!r}; {_hint(names, pattern)}")
        found |= matches
    return found


def _hint(names: Collection[str], given: str) -> str:
    """The page calls `zigbee2mqtt/bedroom_blind` "Bedroom blind", so that is what people type."""

    def letters(name: str) -> str:
        return "".join(filter(str.isalnum, name.casefold()))

    similar = sorted(name for name in names if letters(given) in letters(name))
    if 0 < len(similar) <= _MOST_HINTS:
        return f"did you mean {' or '.join(map(repr, similar))}?"
    return "`edgerec device list` shows what is there"


def with_other_names(home: HomeTracker, names: set[str]) -> set[str]:
    """These names, and the same devices' former ones, other routes' and wrappers'."""
    known = home.devices.by_key
    forms = {form for name in names if name in known for form in known[name].with_links()}
    return names | {name for name, device in known.items() if device in forms}


def people(records: Iterable[Event], given: Collection[str]) -> tuple[set[str], set[str]]:
    """The user ids and the trackers of the people whom `given` names by id, entity or name."""
    persons = [(e.device, e.about) for e in records if e.about and e.device.startswith("person.")]
    users = set(given)
    trackers = {
        name if name.startswith(("person.", "device_tracker.")) else f"person.{name.lower()}"
        for name in given
    }
    wanted = {name.casefold() for name in (*users, *trackers)}
    # One record may hold the name that was given, and another of the same person the rest.
    for _ in persons:
        count = len(wanted)
        for key, about in persons:
            ids = [key, *filter(None, (about.user, about.identity))]
            if wanted.intersection(name.casefold() for name in (*ids, about.label or key, *about.trackers)):
                wanted.update(name.casefold() for name in ids)
                users.update(filter(None, [about.user]))
                trackers.update((key, *about.trackers))
        if len(wanted) == count:
            break
    return users, trackers
