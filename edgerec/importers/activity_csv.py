"""activity.csv, the download of Home Assistant's Activity panel."""

from collections import Counter
from collections.abc import Callable, Iterator
from datetime import tzinfo
from itertools import repeat
from operator import attrgetter

from edgerec.importers.csv_table import CsvTable
from edgerec.importers.history_csv import entity_id, entity_state
from edgerec.importers.time_column import read_column
from firmware_bridge.event import Event
from firmware_bridge.homeassistant.logbook import Logbook, LogbookEntry
from firmware_bridge.homeassistant.records import Attributes
from firmware_bridge.homeassistant.translator import Translator

# As in LogbookEntry, after its time.
_COLUMNS = ("entity_id", "state", "event_type", "message", "source", "context_id", "context_user_id")
_CAUSE = ("context_event_type", "context_domain", "context_service", "context_entity_id", "context_source")


def read_activity(table: CsvTable, zone: tzinfo, skipped: Counter[str]) -> Iterator[Event]:
    readers: dict[str, Callable[[str], object]] = dict.fromkeys((*_COLUMNS, *_CAUSE), _word)
    readers["entity_id"] = lambda cell: entity_id(cell) if cell.strip() else None
    readers["state"] = lambda cell: entity_state(cell) or None
    readers["event_type"] = lambda cell: Attributes(event_type=_word(cell)) if cell.strip() else None
    readers["context_id"] = lambda cell: cell.strip().upper() or None
    stamps, *columns = table.columns(time=None, **readers)
    times, newest_first = read_column(stamps or [], zone)
    entries = list(map(LogbookEntry, times, *(cells or repeat(None) for cells in columns)))
    entries = sorted(entries[::-1] if newest_first else entries, key=attrgetter("when"))
    return Logbook(Translator(skipped)).read(entries)


def _word(cell: str) -> str | None:
    return cell.strip().lower() or None
