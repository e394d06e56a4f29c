"""history.csv, the download of Home Assistant's History panel. It has states, and no causes."""

import unicodedata
from collections import Counter, deque
from collections.abc import Iterator
from datetime import tzinfo

from edgerec.importers.csv_table import CsvTable
from edgerec.importers.event_csv import with_decimal_point
from edgerec.importers.time_column import TimeColumn
from firmware_bridge.errors import MalformedEvent
from firmware_bridge.event import ABSENT, Event
from firmware_bridge.homeassistant.records import Attributes
from firmware_bridge.homeassistant.translator import Translator

LAYOUT = ("last_changed", "entity_id", "state")

# Nothing marks a restart, but that several entities vanish at once. What changes just then is not an action.
_SEVERAL, _AT_ONCE, _SETTLE = 3, 1.0, 5.0


def read_states(table: CsvTable, zone: tzinfo, skipped: Counter[str]) -> Iterator[Event]:
    stamps, entities, states, set_points = table.columns(
        last_changed=None, entity_id=entity_id, state=_state, temperature=_set_point
    )
    assert stamps is not None and entities is not None and states is not None
    times, newest_first = TimeColumn(stamps, zone).read()
    translator, absent, returned = Translator(skipped), dict[str, bool](), dict[str, float]()
    vanished: deque[float] = deque(maxlen=_SEVERAL)
    settled, rows = 0.0, range(len(times))
    for row in sorted(rows[::-1] if newest_first else rows, key=times.__getitem__):
        time, entity, state = times[row], entities[row], states[row]
        first = entity not in absent  # that row is the state in which the chosen period began
        if absent.get(entity):
            returned[entity] = time
        absent[entity] = state.lower() in ABSENT
        if absent[entity] and not first:
            vanished.append(time)
            if len(vanished) == _SEVERAL and time - vanished[0] < _AT_ONCE:
                settled = time + _SETTLE
        # A group that returns goes through the states of its members, as each of them does.
        seed = first or time < settled or 0 < time - returned.get(entity, 0.0) < _AT_ONCE
        attributes = set_points[row] if set_points else None
        yield from translator.count(
            translator.state(entity, state, attributes, time, seed=seed, partial=True)
        )


def entity_id(cell: str) -> str:
    if "." not in cell:
        raise MalformedEvent("entity_id is not the id of an entity, such as light.hall")
    return cell.strip().lower()


def entity_state(cell: str) -> str:
    return with_decimal_point(unicodedata.normalize("NFKC", cell))


def _state(cell: str) -> str:
    return entity_state(cell) or "unavailable"  # an entity that is removed has no state


def _set_point(cell: str) -> Attributes | None:
    return Attributes(temperature=with_decimal_point(cell)) if cell.strip() else None
