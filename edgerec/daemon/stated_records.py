"""A source describes each device once. One that is forgotten and reports again needs its record anew."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from firmware_bridge.event import Event


class StatedRecords:
    """Remembers the sources' last record of each device, in memory alone."""

    def __init__(self) -> None:
        self._stated: dict[str, Event] = {}
        self._erased: set[str] = set()

    def compare_with(self, settings: Iterable[Event]) -> None:
        """`settings` hold all the records that the journal still has."""
        self._erased = self._stated.keys() - {event.device for event in settings if event.about is not None}

    def restated(self, events: Iterable[Event]) -> Iterator[Event]:
        """The events, with an erased record before its device's next report."""
        for event in events:
            if event.about is not None:
                self._stated[event.device] = event
                self._erased.discard(event.device)
            elif event.device in self._erased and event.route == self._stated[event.device].route:
                self._erased.remove(event.device)
                record = self._stated[event.device]
                yield replace(record, time=event.time, arrival=event.arrival, receipt=event.receipt)
            yield event
