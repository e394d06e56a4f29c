"""What is read over the WebSocket API: the past up to now, then each change as it happens."""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime

import msgspec

from firmware_bridge.errors import MalformedEvent
from firmware_bridge.event import Event
from firmware_bridge.homeassistant.api import Api, ApiMessage, Refused, Trouble
from firmware_bridge.homeassistant.backfill import Backfill
from firmware_bridge.homeassistant.calls import read_call
from firmware_bridge.homeassistant.records import NO_CONTEXT, Context, EntityState, EventData, decode
from firmware_bridge.homeassistant.registry import UPDATES, fetch_registry
from firmware_bridge.homeassistant.translator import Translator

FIRST_DAYS = 10  # what the recorder keeps by default
MAX_DAYS = 60
CHUNK = 2 * 3600.0


class _Fired(msgspec.Struct, gc=False):
    time_fired: datetime | None = None
    data: EventData = msgspec.field(default_factory=EventData)
    context: Context | None = None


class _Facts(msgspec.Struct):
    state: str = "RUNNING"
    is_admin: bool = False
    time_zone: str | None = None


_fired, _state = msgspec.json.Decoder(_Fired), msgspec.json.Decoder(EntityState)


class Follower:
    """It outlives a connection, and so knows where the next one must take up."""

    def __init__(
        self, since: float | None, skipped: Counter[str], put: Callable[[Iterable[Event]], None]
    ) -> None:
        now = time.time()
        self._cursor = now - FIRST_DAYS * 86400 if since is None else max(since, now - MAX_DAYS * 86400)
        self._translator, self._skipped, self._put = Translator(skipped), skipped, put
        self._subscriptions: dict[int | None, str] = {}
        self.time_zone: str | None = None

    def catch_up(self, api: Api) -> None:
        facts = api.ask("get_config", _Facts)
        self.time_zone = facts.time_zone
        if facts.state != "RUNNING":
            raise Trouble("Home Assistant is starting")
        self._translator.arrival = None
        self._register(api)
        backfill = Backfill(api, self._translator, [state.entity_id for state in self._states(api)])
        # The bulk is read before subscribing, so that no live events pile up behind it.
        while (end := round(self._cursor + CHUNK, 6)) < time.time() - CHUNK / 4:
            self._put(backfill.events(backfill.fetch(self._cursor, end)))
            self._cursor = end
        self._subscribe(api)
        states = self._states(api)
        backfill.await_commit(time.time())
        entries = backfill.fetch(self._cursor, None)
        # The live events know more than the recorder, so they take over from the first of them.
        live = min(filter(None, map(self._time_of, api.backlog)), default=math.inf)
        entries = [entry for entry in entries if entry.when < live]
        self._put(backfill.events(entries))
        self._cursor = entries[-1].when if entries else self._cursor
        for state in sorted(states, key=lambda state: state.time(0.0)):
            if state.state is not None and state.time(0.0) < live:
                self._cursor = max(self._cursor, state.time(0.0))
                self._put(
                    self._translator.state(
                        state.entity_id, str(state.state), state.attributes, self._cursor, seed=True
                    )
                )

    def follow(self, api: Api) -> None:
        while True:
            try:
                self._take(api, api.next_message())
            except MalformedEvent:
                self._skipped["malformed"] += 1

    def _take(self, api: Api, message: ApiMessage) -> None:
        kind = self._subscriptions.get(message.id)
        if kind in UPDATES:
            self._translator.arrival = time.time()
            # One fetch covers all the updates that are waiting.
            waiting = [m for m in api.backlog if self._subscriptions.get(m.id) not in UPDATES]
            api.backlog.clear()
            api.backlog.extend(waiting)
            self._register(api)
        elif kind is not None:
            self.take_event(kind, message.event, time.time())

    def take_event(self, kind: str, payload: bytes | msgspec.Raw, now: float) -> None:
        """Pass on one live event of Home Assistant's bus. Raises `MalformedEvent`."""
        self._translator.arrival = now
        fired = decode(_fired, payload)
        when = fired.time_fired.timestamp() if fired.time_fired else now
        if kind == "call_service":
            self._put(self._translator.call(read_call(fired.data), when, fired.context or NO_CONTEXT))
        elif kind == "state_changed":
            when = fired.data.new_state.time(when) if fired.data.new_state else when
            self._put(self._translator.change(fired.data, when))
        self._cursor = max(self._cursor, when)

    def _subscribe(self, api: Api) -> None:
        self._subscriptions = {api.subscribe("subscribe_events", event_type="state_changed"): "state_changed"}
        with suppress(Refused):
            for kind in UPDATES:
                self._subscriptions[api.subscribe("subscribe_events", event_type=kind)] = kind
            if api.ask("auth/current_user", _Facts).is_admin:  # nobody else may see calls
                self._subscriptions[api.subscribe("subscribe_events", event_type="call_service")] = (
                    "call_service"
                )

    def _register(self, api: Api) -> None:
        with suppress(Refused):  # without the `config` integration there are still states
            self._translator.register(fetch_registry(api))
            self._put(self._translator.descriptions(self._cursor))

    def _states(self, api: Api) -> list[EntityState]:
        states = []
        for raw in api.ask("get_states", list[msgspec.Raw]):
            try:
                states.append(state := decode(_state, raw))
                self._translator.entity(state.entity_id, state.attributes)
            except MalformedEvent:
                self._skipped["malformed"] += 1
        return states

    def _time_of(self, message: ApiMessage) -> float | None:
        with suppress(MalformedEvent):
            if self._subscriptions.get(message.id) == "state_changed":
                new = decode(_fired, message.event).data.new_state
                return new.time(0.0) if new else None
        return None
