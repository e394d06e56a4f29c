"""Home Assistant's `mqtt_eventstream`: every event of its bus, as JSON on one topic."""

import math
from collections import Counter
from collections.abc import Sequence

import msgspec

from firmware_bridge.errors import MalformedEvent, check_size
from firmware_bridge.event import Event
from firmware_bridge.homeassistant.calls import read_call
from firmware_bridge.homeassistant.presses import may_show_person
from firmware_bridge.homeassistant.records import NO_CONTEXT, Context, EventData, decode
from firmware_bridge.homeassistant.translator import Translator
from firmware_bridge.times import LATEST

BASES = ("ha/events", "homeassistant/events", "homeassistant/eventstream", "eventstream", "MyServerName")
MAX_BYTES = 1 << 20

_JITTER = 0.05  # seconds by which a call is dated early, so that it stays ahead of its effects
_STEP = 0.5  # seconds within which a call is taken as the next step of what has just started


class _Message(msgspec.Struct, gc=False):
    event_type: str
    event_data: EventData | None = None


class _Envelope(msgspec.Struct, gc=False):
    event_type: str


_message, _envelope = msgspec.json.Decoder(_Message), msgspec.json.Decoder(_Envelope)


class Eventstream:
    """Reads the stream. Its calls have no time and no context, so both are taken from the states nearby."""

    def __init__(self, bases: Sequence[str], skipped: Counter[str]) -> None:
        self.topics = list(bases)
        self.heard = -math.inf  # when the last state came
        self._translator = Translator(skipped)
        self._latest = 0.0  # that state's own time
        self._running: list[tuple[str, Context]] = []  # the runs that are making calls, innermost last
        self._stepped = 0.0  # when the last of those runs began or made a call

    def read(self, topic: str, payload: bytes, retained: bool, now: float) -> Sequence[Event]:
        check_size(payload, MAX_BYTES)
        if retained or not payload:  # Home Assistant retains none, so a retained one is old
            return ()
        try:
            message = decode(_message, payload)
        except MalformedEvent:
            if decode(_envelope, payload).event_type in ("state_changed", "call_service"):
                raise
            return ()  # another event, whose data only happens to share a key
        data = message.event_data
        self._translator.arrival = now
        if data is not None and message.event_type == "state_changed":
            return self._state(data, now)
        if data is not None and message.event_type == "call_service":
            return self._call(data, now)
        if not may_show_person(message.event_type):
            return ()
        return self._translator.bus_event(message.event_type, data or EventData(), self._estimate(now))

    def _state(self, data: EventData, now: float) -> list[Event]:
        if not isinstance(data.entity_id, str):
            raise MalformedEvent("a state without an entity_id")
        time = data.new_state.time(now) if data.new_state else self._estimate(now)
        if not 0 < time < LATEST:
            time = now
        if time - self._latest > _STEP:
            self._running.clear()
        if data.new_state:
            self.heard, self._latest = now, time
        events = self._translator.change(data, time)
        if data.entity_id.startswith(("automation.", "script.", "scene.")):
            self._follow(data, events, now)
        elif self._running and events and events[-1].kind == "control":  # a scene's calls precede its effects
            self._running = [run for run in self._running if not run[0].startswith("scene.")]
        return events

    def _follow(self, data: EventData, events: list[Event], now: float) -> None:
        """Keep track of the automations, scripts and scenes that are making calls just now."""
        if now - self._stepped > _STEP:
            self._running.clear()
        state = events[-1].state if events and not events[-1].seed else None
        if state in (None, "", "off", "unavailable"):
            if state == "off" or data.entity_id.startswith("automation."):  # it has ended, or waits
                self._running = [run for run in self._running if run[0] != data.entity_id]
        elif data.new_state and data.new_state.context:
            self._running = [*self._running[-15:], (data.entity_id, data.new_state.context)]
            self._stepped = now

    def _call(self, data: EventData, now: float) -> list[Event]:
        context = NO_CONTEXT
        if self._running and now - self._stepped <= _STEP:
            context, self._stepped = self._running[-1][1], now
        return self._translator.call(read_call(data), self._estimate(now), context)

    def _estimate(self, now: float) -> float:
        """The time on Home Assistant's clock."""
        return self._latest + max(0.0, now - self.heard - _JITTER) if self._latest else now - _JITTER
