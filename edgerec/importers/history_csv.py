"""history.csv, the download of Home Assistant's History panel. It has states, and no causes."""

import re
import unicodedata
from collections import Counter, deque
from collections.abc import Iterator
from datetime import tzinfo

from edgerec.importers.csv_table import CsvTable
from edgerec.importers.event_csv import with_decimal_point
from edgerec.importers.time_column import read_column
from firmware_bridge.errors import MalformedEvent
from firmware_bridge.event import ABSENT, Event
from firmware_bridge.homeassistant.records import Attributes
from firmware_bridge.homeassistant.translator import Translator

_ATTRIBUTES = ("temperature", "target_temp_low", "target_temp_high", "hvac_action")  # a thermostat's

# Nothing marks a restart, but that several entities vanish at once. What changes just then is not an action.
_SEVERAL, _AT_ONCE, _SETTLE = 3, 1.0, 5.0

_DOWNLOAD = re.compile(rb"entity_id,state,last_changed\b")
# A row's entity, its state and its time. A state has at most 255 characters, and may span lines.
_ROW = re.compile(
    rb"^(\w+\.\w+,)((?:(?!\n\w+\.\w+,).){0,1020}?)(,\d{4}-\d\d-\d\dT[\d:.]+Z(?:,[\w.,-]*)?\r?)$",
    re.MULTILINE | re.DOTALL,
)
_WELL_FORMED = re.compile(rb'[^,"\r\n]*|"([^"]|"")*"')


def with_quoted_states(content: bytes) -> bytes:
    """Older releases of Home Assistant wrote a text sensor's commas, quotes and line breaks as they were."""

    def quoted(row: re.Match[bytes]) -> bytes:
        if _WELL_FORMED.fullmatch(row[2]):
            return row[0]
        return b'%s"%s"%s' % (row[1], row[2].replace(b'"', b'""'), row[3])

    return _ROW.sub(quoted, content) if _DOWNLOAD.match(content) else content


def read_states(table: CsvTable, zone: tzinfo, skipped: Counter[str]) -> Iterator[Event]:
    stamps, entities, states, *columns = table.columns(
        last_changed=None, entity_id=entity_id, state=_state, **dict.fromkeys(_ATTRIBUTES, _attribute)
    )
    extra = {name: cells for name, cells in zip(_ATTRIBUTES, columns, strict=True) if cells}
    assert stamps is not None and entities is not None and states is not None
    times, newest_first = read_column(stamps, zone)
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
        given = {name: cells[row] for name, cells in extra.items() if cells[row]}
        attributes = Attributes(**given) if given else None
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


def _attribute(cell: str) -> str | None:
    return entity_state(cell).lower() or None
