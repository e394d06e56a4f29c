"""Events as rows of the journal, and back."""

import sqlite3
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, compress
from operator import ne
from typing import Annotated, Any

import msgspec
from msgspec.structs import astuple

from firmware_bridge.device_record import DeviceRecord
from firmware_bridge.event import Cause, Details, Event, Feedback, Kind, Level
from firmware_bridge.times import LATEST

_FIELDS = Event.__struct_fields__
COLUMNS = ", ".join(_FIELDS)
_SEED, _COMMAND, _ABOUT, _DETAILS = map(_FIELDS.index, ("seed", "command", "about", "details"))
_DEFAULTS = (object(),) * 3 + Event.__struct_defaults__
_NOT_NULL = {"cause": "'unknown'", "seed": "0", "command": "0"}
_Text = str | None
_Time = Annotated[float, msgspec.Meta(ge=0, le=LATEST)]
_Row = tuple[
    _Time, str, str, Kind | None, Cause, _Text, _Text, _Text, int, float | None,
    Level | None, int, _Text, _Text, _Text, bytes | None, Feedback | None, int | None,
    _Text, bytes | None,
]  # fmt: skip
_ROWS = 250  # in one statement

sqlite3.register_adapter(DeviceRecord, msgspec.json.encode)
sqlite3.register_adapter(dict, msgspec.json.encode)
_record, _details = msgspec.json.Decoder(DeviceRecord).decode, msgspec.json.Decoder(Details).decode


def insert(db: sqlite3.Connection, events: Sequence[Event]) -> int:
    """Returns how many were stored: one whose id is there already is not."""
    stored = 0
    for start in range(0, len(events), _ROWS):
        rows = list(map(astuple, events[start : start + _ROWS]))
        columns = list(zip(*rows, strict=True))
        # Binding a value is most of the cost, so columns that hold only their default are left out.
        used = tuple(
            column.count(default) < len(rows) for column, default in zip(columns, _DEFAULTS, strict=True)
        )
        values = zip(*compress(columns, used), strict=True)
        if len(rows) == _ROWS:
            stored += db.execute(_statement(used, _ROWS), tuple(chain.from_iterable(values))).rowcount
        else:
            stored += db.executemany(_statement(used, 1), values).rowcount
    return stored


def insert_one(db: sqlite3.Connection, event: Event) -> None:
    row = astuple(event)
    used = (*map(ne, row, _DEFAULTS),)  # `tuple(map(…))` would leave thousands of spare tuples in memory
    db.execute(_statement(used, 1), [*compress(row, used)])


@lru_cache(maxsize=64)
def _statement(used: tuple[bool, ...], rows: int) -> str:
    row = ", ".join(
        "?" if bound else _NOT_NULL.get(name, "NULL") for name, bound in zip(_FIELDS, used, strict=True)
    )
    return f"INSERT OR IGNORE INTO events ({COLUMNS}) VALUES {', '.join([f'({row})'] * rows)}"


def to_events(rows: Sequence[tuple[Any, ...]]) -> list[Event]:
    """SQLite does not notice damage inside a row, so each field is checked."""
    return list(map(_to_event, msgspec.convert(rows, list[_Row])))


def _to_event(checked: tuple[Any, ...]) -> Event:
    row = list(checked)
    row[_SEED], row[_COMMAND] = row[_SEED] != 0, row[_COMMAND] != 0
    row[_ABOUT] = row[_ABOUT] and _record(row[_ABOUT])
    row[_DETAILS] = row[_DETAILS] and _details(row[_DETAILS])
    return Event(*row)
