"""Home Assistant's recorder database, read as a stream."""

from collections import Counter, OrderedDict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import msgspec

from edgerec.importers.recorder_file import open_recorder
from edgerec.importers.recorder_registry import read_registries
from edgerec.importers.recorder_rows import UNKNOWN, context_of, rows_of
from firmware_bridge.errors import MalformedEvent
from firmware_bridge.event import Event
from firmware_bridge.homeassistant.calls import Call, read_call
from firmware_bridge.homeassistant.presses import RUN, may_show_person
from firmware_bridge.homeassistant.records import Attributes, Context, EventData, decode
from firmware_bridge.homeassistant.translator import Translator
from firmware_bridge.times import LATEST

_CONTEXTS = 1000  # the calls of this many of the latest contexts are remembered
_attributes, _data = msgspec.json.Decoder(Attributes), msgspec.json.Decoder(EventData)


@dataclass(slots=True)
class _Calls:
    """The calls of one context. They show the levels, colours and members that the recorder leaves out."""

    only: Call | None  # a user's call to one entity, until a second call shows whether that is a group
    unanswered: dict[str | None, Call] = field(default_factory=dict)  # by entity; None: the lights of an area


def read_recorder(path: Path, skipped: Counter[str]) -> Iterator[Event]:
    """The database's events in time order. Rows that give none are counted in `skipped`."""
    reader = _Reader(skipped)
    translator = reader.translator
    with open_recorder(path) as db:
        translator.register(read_registries(path, skipped))
        for time, name, state, json, first, own, parent, user in rows_of(db):
            if not 0 < time < LATEST:
                skipped["no time"] += 1
            elif not name:
                skipped["no entity"] += 1
            elif first is None:
                context = context_of(own, parent, user)
                yield from reader.event(name, json, round(time, 6), context)
            elif (entity := translator.entity(name)).kind is None or entity.domain == "automation":
                translator.count([])
                if entity.kind:  # only for an automation's name: its runs are events
                    translator.entity(name, reader.attributes(json))
            else:
                seed = entity.raw is None if first == UNKNOWN else bool(first)
                context = context_of(own, parent, user)
                yield from translator.count(reader.state(name, state, json, round(time, 6), context, seed))


class _Reader:
    """Hands rows to the translator, each state with the call that it answers."""

    def __init__(self, skipped: Counter[str]) -> None:
        self.translator, self._skipped = Translator(skipped), skipped
        self._calls: OrderedDict[str | None, _Calls] = OrderedDict()

    def state(
        self, entity: str, state: str | None, json: str | None, time: float, context: Context, seed: bool
    ) -> list[Event]:
        call = None
        if state == "on" and (calls := self._calls.get(context.id)):
            call = calls.unanswered.pop(entity, None)
            call = call or (calls.unanswered.get(None) if entity.startswith("light.") else None)
        # An entity that is removed has no state.
        return self.translator.state(
            entity, state or "unavailable", self.attributes(json), time, context, seed, call
        )

    def event(self, kind: str, json: str | None, time: float, context: Context) -> list[Event]:
        if kind != "call_service" and not may_show_person(kind):
            # Its data is of no use. If a call has the same context, it is only one of that call's effects.
            if context.user_id and context.id not in self._calls:
                self.translator.presses.note_signed(context)
            return []
        try:
            data = decode(_data, json or "{}")
        except MalformedEvent:
            self._skipped["malformed"] += 1
            return []
        if kind != "call_service":
            press = self.translator.bus_event(kind, data, time, context)
            return press + self.translator.run(str(data.entity_id), time, context) if kind == RUN else press
        call = read_call(data)
        return self.translator.count(
            self._note(call, time, context) + self.translator.call(call, time, context)
        )

    def attributes(self, json: str | None) -> Attributes | None:
        try:
            return _decoded(json) if json else None
        except MalformedEvent:
            self._skipped["malformed attributes"] += 1
            return None

    def _note(self, call: Call, time: float, context: Context) -> list[Event]:
        """Remember a call. A group passes its call on to its members, which gives a new record of it."""
        events: list[Event] = []
        if context.id is None:
            return events
        calls = self._calls.get(context.id)
        if calls is None:
            direct = context.user_id and not context.parent_id and len(call.targets) == 1
            calls = self._calls[context.id] = _Calls(call if direct else None)
            if len(self._calls) > _CONTEXTS:
                self._calls.popitem(last=False)
        elif group := calls.only:
            calls.only = None
            if group.domain == call.domain not in ("scene", "script") and len(call.targets) > 1:
                events = self.translator.members(group.targets[0], call.targets, time)
        if call.domain == "light" and (call.level is not None or call.details):
            calls.unanswered.update(dict.fromkeys(call.targets or (None,), call))
        elif call.domain == "script" and call.state == "on":
            calls.unanswered.update(dict.fromkeys(call.targets, call))
        return events


@lru_cache(maxsize=4096)
def _decoded(json: str) -> Attributes:
    return decode(_attributes, json)
