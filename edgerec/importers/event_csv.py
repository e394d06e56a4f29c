"""Event CSV. It is read in parts, a column at a time, and each distinct cell is checked once."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, repeat

from msgspec.structs import replace

from edgerec.importers.csv_table import CsvTable
from edgerec.importers.row_errors import BadRow
from edgerec.importers.time_column import TimeColumn
from firmware_bridge.errors import MalformedEvent
from firmware_bridge.event import Event
from firmware_bridge.native import Fields, to_event

_COLUMNS = ("device", "state", "kind", "cause", "id", "label", "user")  # as in Event, after its time
_DECIMAL_COMMA = re.compile(r"-?\d+,\d+")
_BLANK = Event(0.0, "", "")


def read_csv(table: CsvTable, column: TimeColumn) -> Iterator[Event]:
    """In the file's order. Raises `BadLine` or `BadRow`."""
    return chain.from_iterable(_parts(table, column))


def stamps_in(table: CsvTable) -> Iterator[str]:
    return chain.from_iterable(stamps or () for (stamps,) in table.parts(time=None))


def _parts(table: CsvTable, column: TimeColumn) -> Iterator[list[Event]]:
    # Ids are all distinct, so there is nothing to gain by remembering them.
    readers = {name: None if name == "id" else partial(_read, name) for name in _COLUMNS}
    done = 0
    for stamps, areas, *columns in table.parts(time=None, area=partial(_read, "area"), **readers):
        times = column.read(stamps or [])
        values = (
            repeat(getattr(_BLANK, name)) if cells is None else _ids(cells, done) if name == "id" else cells
            for name, cells in zip(_COLUMNS, columns, strict=True)
        )
        events = list(map(Event, times, *values))
        if areas is not None:
            events = [replace(event, area=area) for event, area in zip(events, areas, strict=True)]
        yield events
        done += len(events)


def with_decimal_point(cell: str) -> str:
    cell = cell.strip()
    return cell.replace(",", ".") if "," in cell and _DECIMAL_COMMA.fullmatch(cell) else cell


def _read(name: str, cell: str) -> object:
    fields = Fields("-", "-")
    setattr(fields, name, with_decimal_point(cell) if name == "state" else cell)
    return getattr(to_event(fields, 0.0), name)


def _ids(cells: list[str], first_row: int) -> Iterable[str | None]:
    if not any(cells):
        return repeat(None)
    longest = max(cells, key=len)
    try:
        _read("id", longest)
    except MalformedEvent as error:
        raise BadRow(first_row + cells.index(longest), error) from None
    return [cell.strip() or None for cell in cells]
