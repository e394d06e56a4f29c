"""The recorder's states and events as one stream in time order, also where a migration stopped halfway."""

import heapq
import sqlite3
from collections.abc import Iterator
from operator import itemgetter
from typing import Any

from edgerec.importers.recorder_file import columns_of
from firmware_bridge.homeassistant.records import Context

# Time (0 if it has none), entity id or event type, state, JSON, whether a state is the first since a
# start (None for an event), and the context's three ids.
Row = tuple[float, str | None, str | None, str | None, int | None, Any, Any, Any]

UNKNOWN = -1  # in place of that flag, where the database cannot tell

# A context's id is a ULID: 128 bits in Crockford's base 32. Two letters at a time is faster.
_LETTERS = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
_PAIRS = [a + b for a in _LETTERS for b in _LETTERS]
_SHIFTS = range(120, -1, -10)


def rows_of(db: sqlite3.Connection) -> Iterator[Row]:
    streams = []
    if "time_fired_ts" in columns_of(db, "events"):
        events = _Query(db, "events")
        kind = events.joined("event_types", "event_type_id", "event_type", "event_type")
        data = events.joined("event_data", "data_id", "shared_data", "event_data")
        # The other types are few, and any of them may be a remote's. Old releases stored each state twice.
        wanted = f"{kind} != 'state_changed'"
        streams += events.run("time_fired", f"{kind}, NULL, {data}, NULL", wanted)
    states = _Query(db, "states")
    entity = states.joined("states_meta", "metadata_id", "entity_id", "entity_id")
    attributes = states.joined("state_attributes", "attributes_id", "shared_attrs", "attributes")
    # A database that was converted from another engine may have lost the links between its rows.
    linked = db.execute("SELECT 1 FROM states WHERE old_state_id IS NOT NULL LIMIT 1").fetchone()
    first = "t.old_state_id IS NULL" if linked else str(UNKNOWN)
    streams += states.run("last_updated", f"{entity}, CAST(t.state AS TEXT), {attributes}, {first}", "1")
    return heapq.merge(*streams, key=itemgetter(0))


def context_of(own: object, parent: object, user: object) -> Context:
    """A row's context, with its ids spelled as in Home Assistant's JSON."""
    return Context(_ulid(own), _ulid(parent), user.hex() if isinstance(user, bytes) else _text(user))


def _ulid(value: object) -> str | None:
    if not isinstance(value, bytes):
        return _text(value)
    number = int.from_bytes(value[:16])
    return "".join([_PAIRS[number >> shift & 1023] for shift in _SHIFTS]) if number else None


def _text(value: object) -> str | None:
    return None if value is None else str(value)


class _Query:
    """Builds one table's query. Each value comes from its present column, else from its older one."""

    def __init__(self, db: sqlite3.Connection, table: str) -> None:
        self._db, self._tables, self.columns = db, f"{table} t", columns_of(db, table)

    def joined(self, table: str, key: str, column: str, old: str) -> str:
        new = "NULL"
        if key in self.columns and {key, column} <= columns_of(self._db, table):
            self._tables += f" LEFT JOIN {table} ON {table}.{key} = t.{key}"
            new = f"{table}.{column}"
        return f"CAST(coalesce({new}, {self._own(old)}) AS TEXT)"

    def run(self, time: str, fields: str, condition: str) -> list[Iterator[Row]]:
        ids = (f"context_{name}" for name in ("id", "parent_id", "user_id"))
        fields += "".join(f", coalesce({self._own(f'{name}_bin')}, {self._own(name)})" for name in ids)
        rest, stamp = f"{fields} FROM {self._tables} WHERE {condition}", f"t.{time}_ts"
        # SQLite sorts text after numbers, so both queries can use the index of times.
        # Older releases wrote times as text. 2440587.5 is the Julian day on which Unix time begins.
        spelled = f"round((julianday(coalesce({stamp}, {self._own(time)})) - 2440587.5) * 86400, 3)"
        odd = f"({stamp} IS NULL OR {stamp} > 1e300)"
        return [
            self._db.execute(f"SELECT {stamp}, {rest} AND {stamp} <= 1e300 ORDER BY {stamp}, t.rowid"),
            self._db.execute(f"SELECT coalesce({spelled}, 0), {rest} AND {odd} ORDER BY 1, t.rowid"),
        ]

    def _own(self, column: str) -> str:
        return f"t.{column}" if column in self.columns else "NULL"
