"""All the names under which the journal holds a device: former ones, other routes', and its parts'."""

from collections.abc import Sequence
from datetime import UTC
from fnmatch import fnmatchcase

from edgerec.errors import EdgerecError
from edgerec.home.tracker import HomeTracker
from edgerec.journal.store import Journal


def all_names(journal: Journal, patterns: Sequence[str]) -> set[str]:
    home, names = HomeTracker(UTC), set()
    for event in journal.events():
        home.step(event)
        names.add(event.device)
    found: set[str] = set()
    for pattern in patterns:
        # A name that looks like a pattern means itself.
        matches = {pattern} if pattern in names else {name for name in names if fnmatchcase(name, pattern)}
        matches |= {name for name in names if "/" in pattern and name.startswith(f"{pattern}/")}
        if not matches:
            raise EdgerecError(f"no device is named {pattern!r}; `edgerec inspect` shows what is there")
        found |= matches
    known = {name: device.duplicate_of or device for name, device in home.devices.by_key.items()}
    devices = {known[name] for name in found if name in known}
    return found | {name for name, device in known.items() if device in devices}
