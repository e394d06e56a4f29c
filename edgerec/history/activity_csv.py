"""activity.csv, the download of Home Assistant's Activity panel."""

from collections import Counter
from collections.abc import Iterator
from datetime import tzinfo
from itertools import repeat
from operator import attrgetter

from edgerec.history.csv_file import with_decimal_point
from edgerec.history.spelling import TimeColumn
from edgerec.history.table import Table
from firmware_bridge.event import Event
from firmware_bridge.homeassistant.logbook import Entry, Logbook
from firmware_bridge.homeassistant.records import Attributes
from firmware_bridge.homeassistant.translator import Translator

LAYOUT = ("time", "entity_id", "state")

_WORDS = ("entity_id", "event_type", "message", "source", "context_user_id", "context_event_type")
_MORE_WORDS = ("context_domain", "context_service", "context_entity_id", "context_source")


def read_activity(table: Table, zone: tzinfo, skipped: Counter[str]) -> Iterator[Event]:
    stamps, states, ids, *words = table.columns(("time", "state", "context_id", *_WORDS, *_MORE_WORDS))
    times, newest_first = TimeColumn(stamps or [], zone).read()
    lowered = (
        map({c: c.strip().lower() or None for c in set(cells)}.get, cells) if cells else repeat(None)
        for cells in words
    )
    entries = [
        Entry(
            time,
            entity,
            with_decimal_point(state.strip()) or None,
            Attributes(event_type=gesture) if gesture else None,
            message,
            source,
            context.strip() or None,
            *cause,
        )
        for time, state, context, entity, gesture, message, source, *cause in zip(
            times, states or [], ids or repeat(""), *lowered, strict=False
        )
    ]
    entries = sorted(entries[::-1] if newest_first else entries, key=attrgetter("when"))
    return Logbook(Translator(skipped)).read(entries)
