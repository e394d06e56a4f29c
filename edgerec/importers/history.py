"""A history: the events of a file or a state folder, in time order."""

import math
import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from itertools import chain
from pathlib import Path

from edgerec import arguments
from edgerec.errors import ArgumentError, HistoryError, TooLittleHistory
from edgerec.importers.formats import read_file
from edgerec.importers.spool import EventSpool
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
    events: Sequence[Event]  # from `load_history`, a list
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
            raise _empty_history(self.name, self.skipped)


@dataclass
class HistoryStream:
    """A history whose events can be taken once. `skipped` is complete after the last."""

    name: str
    events: Iterator[Event]
    zone: tzinfo
    skipped: Counter[str]

    def require_events(self) -> None:
        first = next(self.events, None)
        if first is None:
            raise _empty_history(self.name, self.skipped)
        self.events = chain([first], self.events)

    def spooled(self) -> History:
        """For work that takes several passes. A long history's events wait in a temporary file."""
        return History(self.name, EventSpool(self.events), self.zone, self.skipped)


def _empty_history(name: str, skipped: Counter[str]) -> TooLittleHistory:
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
    stream = stream_history(arguments.path("path", path), timezone, bases, mapping, unpacked=math.inf)
    return History(stream.name, list(stream.events), stream.zone, stream.skipped)


def stream_history(
    place: Path,
    timezone: str | tzinfo | None = None,
    bases: Mapping[str, Sequence[str]] = {},
    mapping: Path | None = None,
    *,
    settings: Sequence[Event] = (),
    unpacked: float | None = None,
) -> HistoryStream:
    """As `load_history`, in memory that does not grow with the history.

    `settings` are device records and owners' choices from before a file. `unpacked` is as in `EventSpool`.
    """
    try:
        if is_journal(place):
            with Journal(place) as journal:
                zone = find_zone(timezone) if timezone else journal.zone(None)
                return HistoryStream(str(place), _journal_events(place), zone, journal.skipped())
        zone, skipped = find_zone(timezone), Counter[str]()
        events = read_file(place, zone, skipped, bases, mapping, unpacked)
        return HistoryStream(str(place), screened(events, skipped, settings), zone, skipped)
    except OSError as error:
        raise HistoryError(f"{place}: {error.strerror}") from None
    except BridgeError as error:
        raise ArgumentError(str(error)) from None


def _journal_events(place: Path) -> Iterator[Event]:
    with Journal(place) as journal:
        yield from journal.events()
