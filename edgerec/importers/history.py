"""A history: the events of a file or a state folder, in time order."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from pathlib import Path

from edgerec import arguments
from edgerec.errors import ArgumentError, HistoryError, TooLittleHistory
from edgerec.importers.formats import read_file
from edgerec.journal.schema import is_journal
from edgerec.journal.store import Journal
from edgerec.zones import find_zone
from firmware_bridge.errors import BridgeError
from firmware_bridge.event import Event
from firmware_bridge.screen import screened

_COLUMNS = ("time", "device", "state", "property", "kind", "cause", "user", "seed")


@dataclass
class History:
    """What `load_history` returns: a home's `events` in time order, and its time `zone`."""

    name: str
    events: list[Event]
    zone: tzinfo
    skipped: Counter[str] = field(default_factory=Counter)  # what never became an event, by reason

    @property
    def scenes(self) -> dict[str, tuple[str, ...]]:
        """The members of each scene and group, where the source names them."""
        return {e.device: e.about.members for e in self.events if e.about and e.about.members}

    def rows(self) -> list[dict[str, object]]:
        """The devices' reports as plain records, such as `pandas.DataFrame` takes.

        Descriptions of devices, commands and residents' answers are left out.
        """
        reports = (event for event in self.events if not (event.about or event.command or event.feedback))
        return [{column: getattr(event, column) for column in _COLUMNS} for event in reports]

    def require_events(self) -> None:
        if not self.events:
            raise empty_history(self.name, self.skipped)


def empty_history(name: str, skipped: Counter[str]) -> TooLittleHistory:
    reasons = "".join(f" (skipped, {reason}: {count})" for reason, count in skipped.items())
    return TooLittleHistory(f"{name} is empty; at least 1 event is needed{reasons}")


def load_history(
    path: str | os.PathLike[str],
    timezone: str | tzinfo | None = None,
    *,
    bases: Mapping[str, Sequence[str]] = {},
    mapping: Path | None = None,
) -> History:
    """Read a state folder, or a history file of any supported format.

    `timezone` is the home's; the default is the journal's, else the system's. `bases` and `mapping` say how
    an MQTT capture is read, as `--base-topic` and `--mapping` do. Raises `HistoryError` for a file that
    cannot be read, `JournalError` for such a state folder, and `ArgumentError` for a bad argument.
    """
    place = arguments.path("path", path)
    try:
        if is_journal(place):
            with Journal(place) as journal:
                zone = find_zone(timezone) if timezone else journal.zone(None)
                return History(str(place), list(journal.events()), zone, journal.skipped())
        zone, skipped = find_zone(timezone), Counter[str]()
        events = list(screened(read_file(place, zone, skipped, bases, mapping), skipped))
        return History(str(place), events, zone, skipped)
    except OSError as error:
        raise HistoryError(f"{place}: {error.strerror}") from None
    except BridgeError as error:
        raise ArgumentError(str(error)) from None
