"""Events as JSON Lines."""

from datetime import tzinfo

from edgerec.importers.row_errors import BadLine, BadRow
from edgerec.importers.time_column import TimeColumn
from firmware_bridge.errors import MalformedEvent
from firmware_bridge.event import Event
from firmware_bridge.native import decode_fields, to_event


def read_jsonl(content: bytes, zone: tzinfo) -> list[Event]:
    rows, events, line = [], [], 0
    try:
        for line, text in enumerate(content.splitlines(), 1):
            if text.strip():
                rows.append((line, decode_fields(text)))
        times, newest_first = TimeColumn([fields.time for _, fields in rows], zone).read()
        for (number, fields), time in zip(rows, times, strict=True):
            line = number
            events.append(to_event(fields, time))
    except MalformedEvent as error:
        raise BadLine(line, error) from None
    except BadRow as error:
        raise BadLine(rows[error.index][0], error) from None
    return events[::-1] if newest_first else events
