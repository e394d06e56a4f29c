"""A history: the events of a file or a state folder, in time order."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from pathlib import Path

from edgerec.errors import TooLittleHistory
from edgerec.importers.formats import read_file
from edgerec.journal.schema import is_journal
from edgerec.journal.store import Journal
from edgerec.zones import find_zone
from firmware_bridge.event import Event


@dataclass
class History:
    name: str
    events: list[Event]
    zone: tzinfo
    skipped: Counter[str] = field(default_factory=Counter)  # what never became an event, by reason

    @property
    def scenes(self) -> dict[str, tuple[str, ...]]:
        """The members of each scene and group, where the source names them."""
        return {e.device: e.about.members for e in self.events if e.about and e.about.members}

    def require_events(self) -> None:
        if not self.events:
            raise empty_history(self.name, self.skipped)


def empty_history(name: str, skipped: Counter[str]) -> TooLittleHistory:
    reasons = "".join(f" (skipped, {reason}: {count})" for reason, count in skipped.items())
    return TooLittleHistory(f"{name} is empty; at least 1 event is needed{reasons}")


def load_history(
    path: Path,
    timezone: str | None = None,
    *,
    bases: Mapping[str, Sequence[str]] = {},
    mapping: Path | None = None,
) -> History:
    """`bases` and `mapping` are the router's, for a capture."""
    if is_journal(path):
        with Journal(path) as journal:
            return History(str(path), list(journal.events()), journal.zone(timezone), journal.skipped())
    zone, skipped = find_zone(timezone), Counter[str]()
    return History(str(path), list(read_file(path, zone, skipped, bases, mapping)), zone, skipped)
