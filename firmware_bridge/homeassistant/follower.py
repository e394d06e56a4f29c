"""What is read over the WebSocket API: the past up to now, then each change as it happens."""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime
from typing import Any, TypeVar

import msgspec

from firmware_bridge.errors import MalformedEvent
from firmware_bridge.event import Event
from firmware_bridge.homeassistant.api import Api, ApiMessage, Refused, Trouble
from firmware_bridge.homeassistant.backfill import Backfill, latest_time
from firmware_bridge.homeassistant.calls import read_call
from firmware_bridge.homeassistant.entities import text
from firmware_bridge.homeassistant.presses import ASSISTANT_TYPES, PRESS_TYPES, RUN
from firmware_bridge.homeassistant.recorded_lights import recorded_lights
from firmware_bridge.homeassistant.records import (
    NO_CONTEXT,
    Context,
    EntityState,
    EventData,
    decode,
    decode_each,
)
from firmware_bridge.homeassistant.registry import UPDATES, RegistryRecord, registrations
from firmware_bridge.homeassistant.translator import Translator

T = TypeVar("T")

FIRST_DAYS = 10  # what the recorder keeps by default. Further back, it is first asked how much it has
CHUNK = 2 * 3600.0  # seconds of the past in one request

_STARTING = ("NOT_RUNNING", "STARTING", "STOPPING", "FINAL_WRITE", "STOPPED")
ADMIN_TYPES = ("call_service", RUN, *PRESS_TYPES, *ASSISTANT_TYPES)  # nobody else may subscribe to these
_LOADED = "component_loaded"
_INTEGRATION = "edgerec"
_SETTLED = 300.0  # seconds after which the daemon files an event as past, and does not take it for a new one
_SUPERVISOR = "Supervisor"  # the name of the user that every app's calls carry


class _Fired(msgspec.Struct, gc=False):
    time_fired: datetime | None = None
    data: EventData = msgspec.field(default_factory=EventData)
    context: Context | None = None


class _Config(msgspec.Struct):
    state: Any = None
    time_zone: Any = None
    components: Any = None
    unit_system: Any = None


class _Component(msgspec.Struct):
    component: Any = None


class _Loaded(msgspec.Struct):
    data: _Component = msgspec.field(default_factory=_Component)


class _User(msgspec.Struct):
    id: Any = None
    name: Any = None
    is_admin: Any = False
    is_owner: Any = False
    system_generated: Any = None  # only the list of all users tells
    credentials: Any = None

    @property
    def is_supervisor(self) -> bool:
        signs_in = self.is_owner or self.credentials or self.system_generated is False
        return self.name == _SUPERVISOR and isinstance(self.id, str) and not signs_in


_fired = msgspec.json.Decoder(_Fired)


class Follower:
    """Reads one connection after another, and remembers where the next one must take up."""

    def __init__(
        self, since: float | None, skipped: Counter[str], put: Callable[[Iterable[Event]], None]
    ) -> None:
        self._cursor = since or 0.0
        self._lacked_integration = False
        self._backfill: Backfill | None = None  # of the present connection
        self._translator, self._skipped, self._put = Translator(skipped), skipped, put
        self._subscriptions: dict[int | None, str] = {}
        self.time_zone: str | None = None

    def catch_up(self, api: Api) -> None:
        """Pass on what happened since the last connection, and subscribe to what happens next."""
        config = self._record(api, "get_config", _Config)
        self.time_zone = text(config.time_zone)
        if config.state in _STARTING:
            raise Trouble("Home Assistant is starting")
        degrees = config.unit_system.get("temperature") if isinstance(config.unit_system, dict) else None
        self._translator.degrees = degrees if degrees in ("°C", "°F") else None
        self._translator.arrival = None
        user = self._record(api, "auth/current_user", _User)
        others = self._records(api, "config/auth/list", _User) if user.is_admin else []
        self._translator.program_users = {one.id for one in (user, *others) if one.is_supervisor}
        self._register(api)
        entities = [state.entity_id for state in self._states(api)]
        backfill = self._backfill = Backfill(api, self._translator, entities)
        start = self._cursor = backfill.oldest(_days_ago(FIRST_DAYS), self._cursor)
        # The bulk is read before subscribing, so that no live events pile up behind it.
        while (end := round(self._cursor + CHUNK, 6)) < time.time() - CHUNK / 4:
            self._put(backfill.events(backfill.fetch(self._cursor, end)))
            self._cursor = end
        self._subscribe(api, (*UPDATES, _LOADED, *ADMIN_TYPES) if user.is_admin else UPDATES)
        states = self._states(api)
        backfill.await_commit(time.time())
        entries = backfill.fetch(self._cursor, None)
        # The live events know more than the recorder, so they take over from the first of them.
        live = min(filter(None, map(self._time_of, api.backlog)), default=math.inf)
        entries = [entry for entry in entries if entry.when < live]
        self._put(backfill.events(entries))
        self._cursor = entries[-1].when if entries else self._cursor
        for when, state in sorted(((_plausible(s.time(0.0), 0.0), s) for s in states), key=lambda p: p[0]):
            if state.state is not None and when < live:
                self._cursor = max(self._cursor, when)
                self._put(
                    self._translator.state(
                        state.entity_id, str(state.state), state.attributes, self._cursor, seed=True
                    )
                )
        if user.is_admin and isinstance(config.components, list) and _INTEGRATION in config.components:
            self._add_light_settings(api, start)
        else:
            self._lacked_integration = True

    def follow(self, api: Api) -> None:
        """Pass on live events until the connection fails."""
        while True:
            try:
                self._take(api, api.next_message())
            except MalformedEvent:
                self._skipped["malformed"] += 1

    def take_event(self, kind: str, payload: bytes | msgspec.Raw, now: float) -> None:
        """Pass on one live event of Home Assistant's bus. Raises `MalformedEvent`."""
        translator, fired = self._translator, decode(_fired, payload)
        translator.arrival = now
        data, context = fired.data, fired.context or NO_CONTEXT
        when = fired.time_fired.timestamp() if fired.time_fired and fired.time_fired.tzinfo else now
        when = data.new_state.time(when) if data.new_state else when
        if not 0 < when < now + 1:
            when = _plausible(when, now)
        if kind == "state_changed":
            self._put(translator.change(data, when))
        elif kind == "call_service":
            self._put(translator.call(read_call(data), when, context))
        else:
            self._put(translator.bus_event(kind, data, when, context))
        self._cursor = max(self._cursor, when)

    def _take(self, api: Api, message: ApiMessage) -> None:
        kind = self._subscriptions.get(message.id)
        if kind in UPDATES:
            self._translator.arrival = time.time()
            # One fetch covers all the updates that are waiting.
            waiting = [m for m in api.backlog if self._subscriptions.get(m.id) not in UPDATES]
            api.backlog.clear()
            api.backlog.extend(waiting)
            self._register(api)
        elif kind == _LOADED:
            if decode(msgspec.json.Decoder(_Loaded), message.event).data.component == _INTEGRATION:
                self._add_light_settings(api, self._cursor)
        elif kind is not None:
            self.take_event(kind, message.event, time.time())

    def _add_light_settings(self, api: Api, start: float) -> None:
        """From `start` on. If the integration is new, for all of the past, which was read without it."""
        if self._lacked_integration and self._backfill:
            start = self._backfill.oldest(_days_ago(FIRST_DAYS), 0.0)
        self._put(recorded_lights(api, self._translator, start, time.time() - _SETTLED))
        self._lacked_integration = False

    def _subscribe(self, api: Api, optional: Iterable[str]) -> None:
        self._subscriptions = {api.subscribe("subscribe_events", event_type="state_changed"): "state_changed"}
        for kind in optional:
            with suppress(Refused):
                self._subscriptions[api.subscribe("subscribe_events", event_type=kind)] = kind

    def _register(self, api: Api) -> None:
        lists = (f"config/{name}_registry/list" for name in ("area", "device", "entity"))
        self._translator.register(
            registrations(*(self._records(api, kind, RegistryRecord) for kind in lists))
        )
        self._put(self._translator.descriptions(self._cursor))

    def _states(self, api: Api) -> list[EntityState]:
        states = decode_each(EntityState, api.ask("get_states", msgspec.Raw), self._skipped)
        for state in states:
            self._translator.entity(state.entity_id, state.attributes)
        return states

    def _record(self, api: Api, kind: str, record: type[T]) -> T:
        """The answer to a request that the feed can do without; its defaults if there is none."""
        try:
            return api.ask(kind, record)
        except (Refused, MalformedEvent):
            return record()

    def _records(self, api: Api, kind: str, record: type[T]) -> list[T]:
        """The same for a list. A home without the `config` integration refuses its registries."""
        try:
            return decode_each(record, api.ask(kind, msgspec.Raw), self._skipped)
        except Refused:
            return []

    def _time_of(self, message: ApiMessage) -> float | None:
        with suppress(MalformedEvent):
            if self._subscriptions.get(message.id) == "state_changed":
                new = decode(_fired, message.event).data.new_state
                return _plausible(new.time(0.0), 0.0) if new else None
        return None


def _days_ago(days: float) -> float:
    return time.time() - days * 86400


def _plausible(when: float, otherwise: float) -> float:
    return when if 0 < when < latest_time() else otherwise
