"""Event CSV. It is read a column at a time, and each distinct cell is checked once."""

import re
from collections.abc import Iterable
from datetime import tzinfo
from itertools import repeat
from typing import Any

from edgerec.history.rows import BadRow
from edgerec.history.spelling import TimeColumn
from edgerec.history.table import Table
from firmware_bridge.errors import MalformedEvent
from firmware_bridge.event import Event
from firmware_bridge.native import MAX_TEXT, Fields, to_event

LAYOUT = ("time", "device", "state")

_COLUMNS = ("device", "state", "kind", "cause", "id", "label", "user")  # as in Event, after its time
_DECIMAL_COMMA = re.compile(r"\s*-?\d+,\d+\s*")


def read_csv(table: Table, zone: tzinfo) -> list[Event]:
    stamps, *columns = table.columns(("time", *_COLUMNS))
    times, newest_first = TimeColumn(stamps or [], zone).read()
    events = list(map(Event, times, *map(_values, _COLUMNS, columns)))
    return events[::-1] if newest_first else events


def with_decimal_point(cell: str) -> str:
    return cell.replace(",", ".") if "," in cell and _DECIMAL_COMMA.fullmatch(cell) else cell


def _values(name: str, cells: list[str] | None) -> Iterable[Any]:
    fields = Fields("-", "-")
    if cells is None:
        return repeat(getattr(to_event(fields, 0.0), name))
    if name == "id" and max(map(len, cells), default=0) <= MAX_TEXT:  # these are all distinct
        return [cell.strip() or None for cell in cells]
    values = dict.fromkeys(cells)
    for cell in values:
        setattr(fields, name, with_decimal_point(cell) if name == "state" else cell)
        try:
            values[cell] = getattr(to_event(fields, 0.0), name)
        except MalformedEvent as error:
            raise BadRow(cells.index(cell), error) from None
    return map(values.__getitem__, cells)
