"""What the file importers share: numbered rows become events."""

from collections.abc import Sequence
from datetime import tzinfo

from edgerec.history.spelling import BadTime, TimeColumn
from firmware_bridge.errors import MalformedEvent
from firmware_bridge.event import Event
from firmware_bridge.native import Fields, to_event

Row = tuple[int, Fields]  # with its line number


class BadLine(Exception):
    def __init__(self, line: int, cause: object) -> None:
        super().__init__(f"line {line}: {cause}")


def to_events(rows: Sequence[Row], zone: tzinfo) -> list[Event]:
    try:
        times = TimeColumn([fields.time for _, fields in rows], zone).read()
    except BadTime as error:
        raise BadLine(rows[error.index][0], error) from None
    events = []
    for index, time in times:
        line, fields = rows[index]
        try:
            events.append(to_event(fields, time))
        except MalformedEvent as error:
            raise BadLine(line, error) from None
    return events
