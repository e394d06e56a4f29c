"""The logbook, which is also the Activity download. It says what caused a row, but gives no context id."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import msgspec

from firmware_bridge.event import TRIGGERED, Event
from firmware_bridge.homeassistant.calls import Call
from firmware_bridge.homeassistant.presses import ASSISTANT_TYPES, RUN
from firmware_bridge.homeassistant.records import NO_CONTEXT, Attributes, Context, EventData
from firmware_bridge.homeassistant.restarts import Restarts
from firmware_bridge.homeassistant.services import requested
from firmware_bridge.homeassistant.translator import Translator

_TOGETHER = 1.5  # seconds within which the next device answers the same call
_REUSED = 5.0  # seconds for which Home Assistant gives an entity's further changes the same context
_CYCLES, _CYCLES_WITHIN = 6, 86400.0  # calls, and seconds; a thermostat makes a dozen or more a day
_TRIGGER = re.compile(r"state of (\w+\.\w+)")
_OPPOSITE = {"on": "off", "off": "on", "locked": "unlocked", "unlocked": "locked"}


class LogbookEntry(msgspec.Struct, gc=False):
    """One row of the logbook. Its `context_` fields describe the first event of the row's context."""

    when: float
    entity_id: str | None = None
    state: str | None = None
    attributes: Attributes | None = None
    message: str | None = None
    source: str | None = None
    context_id: str | None = None
    context_user_id: str | None = None
    context_event_type: str | None = None
    context_domain: str | None = None
    context_service: str | None = None
    context_entity_id: str | None = None
    context_source: str | None = None
    logged: bool = True  # False for a row of the history that the logbook leaves out
    found: bool = False  # a state in which the period began


@dataclass(slots=True)
class _Cause:
    """A call or a run, and the rows that it has caused so far."""

    context: Context
    time: float
    states: dict[str, str | None] = field(default_factory=dict)
    implied: bool = False  # a run that has no row of its own


class Logbook:
    """Turns the logbook's rows into events, and gives the rows of one cause one made-up context."""

    def __init__(self, translator: Translator) -> None:
        self._translator = translator
        self._calls: dict[tuple[str | None, ...], _Cause] = {}  # by user, domain and service
        self._runs: dict[str, _Cause] = {}
        self._last_run = _Cause(NO_CONTEXT, 0.0)
        self._contexts: dict[str | None, Context] = {}  # of each entity's last row
        self._bare_calls: dict[str, deque[float]] = {}
        self._restarts = Restarts()
        self._count = 0

    def read(self, entries: Sequence[LogbookEntry]) -> Iterator[Event]:
        """The entries are in time order."""
        self._restarts.note((e.when, e.message) for e in entries if not e.entity_id)
        for entry in entries:
            entity = entry.entity_id or ""
            if entry.state is not None:
                yield from self._state(entity, entry.state, entry, self._restarts.explain(entity, entry.when))
            elif entity.startswith("automation."):
                yield from self._run(entity, entry)
            elif entity.startswith("script.") and entry.message == "started" and self._is_on(entity):
                yield from self._state(entity, "on", entry, booting=False)
            else:
                self._translator.count([])

    def _is_on(self, entity: str) -> bool:
        return self._translator.entity(entity).state == "on"

    def _run(self, entity: str, entry: LogbookEntry) -> Iterator[Event]:
        parent = self._trigger(entry.source) or self._contexts.get(entry.context_entity_id)
        if (entry.context_domain, entry.context_service) == ("automation", "trigger"):
            parent = self._new(entry, user=entry.context_user_id)
            yield from self._translator.call(
                Call("automation", "", (entity,), TRIGGERED, None), entry.when, parent
            )
        elif parent is None:
            # The event that started it has no row of its own, but its user is named here.
            fired = self._new(entry, user=None if entry.context_event_type else entry.context_user_id)
            if fired.user_id and (entry.source or "").startswith("event "):
                self._translator.presses.note_signed(fired)
            run = Context(parent_id=fired.id)
            if press := self._translator.bus_event(RUN, EventData(source=entry.source), entry.when, run):
                yield from press
                parent = fired
        context = Context(entry.context_id or self._new(entry).id, parent.id if parent else None)
        self._runs[entity] = self._last_run = _Cause(context, entry.when)
        self._contexts[entity] = context
        yield from self._translator.run(entity, entry.when, context)

    def _state(self, entity: str, state: str, entry: LogbookEntry, booting: bool) -> Iterator[Event]:
        translator, time, cause = self._translator, entry.when, entry.context_entity_id
        known = translator.entity(entity)
        if known.kind is None:
            translator.count([])
            return
        seed = entry.found or (booting and not (entry.context_event_type or entry.context_user_id))
        if entry.logged and not seed and known.state == state and state in _OPPOSITE:
            # Every row is a change, so the entity came out of a restart in the other state.
            yield from translator.state(entity, _OPPOSITE[state], None, time, seed=True)
        if entry.context_event_type == "call_service":
            origin = self._call(entity, state, entry)
            context = origin.context
            if entity not in origin.states and known.domain == entry.context_domain:
                asked = (
                    "on"
                    if known.domain == "script"
                    else requested(known.domain, entry.context_service or "", {})[0]
                )
                yield from translator.call(Call(known.domain, "", (entity,), asked, None), time, context)
            origin.states[entity], origin.time = state, time
        elif entry.context_event_type == "automation_triggered" and cause:
            run = self._runs.get(cause)
            if run is None or (run.implied and time - run.time > _TOGETHER):
                yield from self._run(cause, LogbookEntry(time, source=entry.context_source))
                run = self._runs[cause]
                run.implied = True
            context = run.context
        elif entry.context_event_type in ASSISTANT_TYPES and known.kind == "control":
            context = self._call(entity, state, entry).context
            translator.bus_event(entry.context_event_type, EventData(entity), time)
            yield from translator.call(Call(known.domain, "", (entity,), "toggle", None), time, context)
        elif cause in self._contexts and cause and cause != entity:
            context = self._contexts[cause]  # a group follows its member, or a script's step its start
        elif entry.logged:
            context = self._new(entry, user=entry.context_user_id)
        else:
            # No row names the cause of a set point or a volume; a run just before is the likely one.
            follows_run = known.kind == "control" and time - self._last_run.time < _TOGETHER
            context = self._last_run.context if follows_run else NO_CONTEXT
            seed = seed or known.raw is None
        if entry.logged and not (known.domain == "script" and state == "off"):
            self._contexts[entity] = context
        started = Call("script", "", (entity,), "on", None) if entry.state is None else None
        yield from translator.count(
            translator.state(entity, state, entry.attributes, time, context, seed, started, partial=True)
        )

    def _call(self, entity: str, state: str, entry: LogbookEntry) -> _Cause:
        """The call that this row answers: the last one like it, if that was recent enough, or a new one."""
        key = (entry.context_user_id, entry.context_domain, entry.context_service)
        origin = self._calls.get(key)
        if origin is not None:
            passed = entry.when - origin.time
            if entry.context_domain not in ("scene", "script"):
                seen = origin.states.get(entity)
                if passed < _TOGETHER if seen is None else passed < _REUSED and seen != state:
                    return origin
            elif not entity.startswith(f"{entry.context_domain}.") or state == "off" or passed < 0.1:
                return origin  # a script's steps may come at any time after its start
        context = self._new(entry, user=entry.context_user_id)
        if key[:2] == (None, "homeassistant") and self._is_cycling(entity, entry.when):
            context = Context(context.id, parent_id="integration")
        origin = self._calls[key] = _Cause(context, entry.when)
        return origin

    def _is_cycling(self, entity: str, time: float) -> bool:
        """Count a call with no user through `homeassistant.turn_on` or `turn_off`, as a thermostat makes.

        The logbook leaves out the call's parent, and the readings that set it off. It does name HomeKit and
        voice assistants, so a relay that is called this way all day long is an integration's.
        """
        if not entity.startswith(("switch.", "input_boolean.")):
            return False
        times = self._bare_calls.setdefault(entity, deque(maxlen=_CYCLES))
        if len(times) < _CYCLES or times[-1] - times[0] > _CYCLES_WITHIN:
            times.append(time)
        return len(times) == _CYCLES and times[-1] - times[0] <= _CYCLES_WITHIN

    def _trigger(self, source: str | None) -> Context | None:
        match = _TRIGGER.search(source or "")
        return self._contexts.get(match[1]) if match else None

    def _new(self, entry: LogbookEntry, user: str | None = None) -> Context:
        self._count += 1
        return Context(f"{round(entry.when * 1000):x}-{self._count % 4096:x}", None, user)
