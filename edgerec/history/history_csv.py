"""history.csv, the download of Home Assistant's History panel. It has states, and no causes."""

from collections import Counter, deque
from collections.abc import Iterator
from datetime import tzinfo

from edgerec.history.csv_file import with_decimal_point
from edgerec.history.rows import BadRow
from edgerec.history.spelling import TimeColumn
from edgerec.history.table import Table
from firmware_bridge.event import Event
from firmware_bridge.homeassistant.records import Attributes
from firmware_bridge.homeassistant.services import ABSENT
from firmware_bridge.homeassistant.translator import Translator

LAYOUT = ("last_changed", "entity_id", "state")

# Nothing marks a restart, but that several entities vanish at once. What changes just then is not an action.
_SEVERAL, _AT_ONCE, _SETTLE = 3, 1.0, 5.0


def read_states(table: Table, zone: tzinfo, skipped: Counter[str]) -> Iterator[Event]:
    stamps, entities, states, set_points = table.columns((*LAYOUT, "temperature"))
    assert stamps is not None and entities is not None and states is not None
    times, newest_first = TimeColumn(stamps, zone).read()
    translator, seen = Translator(skipped), set[str]()
    vanished: deque[float] = deque(maxlen=_SEVERAL)
    settled, rows = 0.0, range(len(times))
    for row in sorted(rows[::-1] if newest_first else rows, key=times.__getitem__):
        time, entity = times[row], entities[row].strip().lower()
        state = with_decimal_point(states[row].strip()) or "unavailable"
        if "." not in entity:
            raise BadRow(row, "entity_id is not an entity's id, such as light.hall")
        first = entity not in seen  # that row is the state in which the chosen period began
        seen.add(entity)
        if state.lower() in ABSENT and not first:
            vanished.append(time)
            if len(vanished) == _SEVERAL and time - vanished[0] < _AT_ONCE:
                settled = time + _SETTLE
        set_point = set_points and set_points[row]
        attributes = Attributes(temperature=with_decimal_point(set_point)) if set_point else None
        yield from translator.count(
            translator.state(entity, state, attributes, time, seed=first or time < settled, partial=True)
        )
