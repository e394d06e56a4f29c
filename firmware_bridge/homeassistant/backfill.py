"""The past, from Home Assistant's history for the states and its logbook for their causes."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from operator import attrgetter
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from firmware_bridge.domains import LEVEL_OF
from firmware_bridge.errors import MalformedEvent
from firmware_bridge.event import Event
from firmware_bridge.homeassistant.api import Api, Refused
from firmware_bridge.homeassistant.logbook import Logbook, LogbookEntry
from firmware_bridge.homeassistant.records import Attributes, decode_each
from firmware_bridge.homeassistant.translator import Translator

T = TypeVar("T")

_OVERLAP = 0.001  # both ends of a query are exclusive
_COMMIT_SECONDS = 30.0  # the recorder commits every 5 s by default
_CLOCK_ERROR = 30 * 86400.0  # seconds that a hub without a battery clock may be behind after it starts
_SILENCE = 14 * 86400.0  # seconds without a row, before which the recorder is taken to have none
_WITH_ATTRIBUTES = (set(LEVEL_OF) - {"light"}) | {"event"}  # the recorder keeps no brightness


class _Row(msgspec.Struct, gc=False, rename={"state": "s", "attributes": "a", "time": "lu"}):
    time: float
    state: str | None = None
    attributes: Attributes | None = None


class Backfill:
    """Fetches one period after another, and joins the history's rows to the logbook's."""

    def __init__(self, api: Api, translator: Translator, entities: Sequence[str]) -> None:
        self._api, self._translator, self._logbook = api, translator, Logbook(translator)
        wanted = [e for e in map(translator.entity, entities) if e.kind and e.domain != "automation"]
        self._rich = [e.id for e in wanted if e.domain in _WITH_ATTRIBUTES]
        self._plain = [e.id for e in wanted if e.domain not in _WITH_ATTRIBUTES]
        self._first = True

    def oldest(self, known: float, limit: float) -> float:
        """Where the recorder's past begins, between `limit` and `known`. No API tells, so this walks back."""
        entities = [entity for entity in self._plain + self._rich if not entity.startswith("sensor.")]
        while known > limit:
            start = max(known - _SILENCE, limit)
            span = {"start_time": _iso(start), "end_time": _iso(known), "include_start_time_state": False}
            times = [
                row.when for row in self._history(entities, span, rich=False) if start < row.when < known
            ]
            if not times:
                break
            known = min(times) - 1
        return max(known, limit)

    def fetch(self, start: float, end: float | None) -> list[LogbookEntry]:
        """What came after `start`, up to `end`. The first call begins with the states at `start`."""
        span = {"start_time": _iso(start - _OVERLAP)} | ({"end_time": _iso(end + _OVERLAP)} if end else {})
        rows = [*self._history(self._rich, span, rich=True), *self._history(self._plain, span, rich=False)]
        logbook = self._ask("logbook/get_events", msgspec.Raw, span)
        entries = decode_each(LogbookEntry, logbook, self._translator.skipped) if logbook else []
        for entry in entries:
            entry.when = round(entry.when, 6)  # as exact as a live event's time
        logged = {(entry.entity_id, entry.when): entry for entry in entries if entry.state is not None}
        found = {}
        for row in rows:
            if row.when <= start and self._first:
                found[row.entity_id] = replace(row, when=start, found=True)
            elif entry_of_row := logged.get((row.entity_id, row.when)):
                entry_of_row.attributes = row.attributes
            else:
                entries.append(row)
        self._first = False
        end = end or latest_time()
        inside = [entry for entry in entries if start < entry.when <= end]
        return [*found.values(), *sorted(inside, key=attrgetter("when"))]

    def _history(
        self, entities: list[str], span: Mapping[str, object], *, rich: bool
    ) -> Iterator[LogbookEntry]:
        if not entities:
            return
        options = dict.fromkeys(("no_attributes", "significant_changes_only", "minimal_response"), not rich)
        fields = {"entity_ids": entities, "include_start_time_state": self._first, **span, **options}
        history = self._ask("history/history_during_period", dict[str, msgspec.Raw], fields)
        for entity, raws in (history or {}).items():
            for row in decode_each(_Row, raws, self._translator.skipped):
                attributes = row.attributes if rich else None
                yield LogbookEntry(
                    round(row.time, 6), entity, row.state or "unavailable", attributes, logged=False
                )

    def events(self, entries: Sequence[LogbookEntry]) -> Iterator[Event]:
        return self._logbook.read(entries)

    def await_commit(self, now: float) -> None:
        """The recorder writes every few seconds. A logbook stream ends its past only once that is done."""
        with suppress(Refused):
            stream = self._api.subscribe("logbook/event_stream", start_time=_iso(now - 5))
            with suppress(TimeoutError):
                self._api.wait_for(
                    lambda m: m.id == stream and b'"partial"' not in bytes(m.event), _COMMIT_SECONDS
                )
            self._api.send("unsubscribe_events", subscription=stream)

    def _ask(self, kind: str, answer: type[T], fields: dict[str, Any]) -> T | None:
        try:
            return self._api.ask(kind, answer, **fields)
        except (Refused, MalformedEvent):  # a home may run without a recorder; the present is still of use
            self._translator.skipped[f"no answer from the {kind.partition('/')[0]}"] += 1
            return None


def latest_time() -> float:
    """Any later time in an answer is wrong. Believing it would stop the feed until that day."""
    return datetime.now(UTC).timestamp() + _CLOCK_ERROR


def _iso(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).isoformat()
