"""The logbook leaves out an entity's first state after a restart, so the next one looks like a change."""

from bisect import bisect_left
from collections.abc import Iterable

_BOOT = 30.0  # seconds that a start is taken to last if, after a crash, nothing marks its beginning
_AFTER_BOOT = 2.0  # seconds after a start in which any row is the start's
_ANNOUNCE = 60.0  # seconds after a start in which devices tell their states; Zigbee2MQTT waits for 30


class Restarts:
    """Knows when Home Assistant was starting, and so which rows only restore a state."""

    def __init__(self) -> None:
        self._begins: list[float] = []
        self._starts: list[float] = []
        self._stopped: float | None = None
        self._heard: dict[str, float] = {}

    def note(self, messages: Iterable[tuple[float, str | None]]) -> None:
        """Take in the times and messages of the rows that have no entity."""
        for time, message in messages:
            if message == "stopped":
                self._stopped = time
            elif message == "started":
                self._begins.append(self._stopped or time - _BOOT)
                self._starts.append(time)
                self._stopped = None

    def explain(self, entity: str, time: float) -> bool:
        """Whether a restart would account for this row. Call it for each, in order."""
        heard, self._heard[entity] = self._heard.get(entity, 0.0), time
        index = bisect_left(self._starts, time - _ANNOUNCE)
        return any(
            begin <= time and (time < start + _AFTER_BOOT or heard < begin)
            for begin, start in zip(
                self._begins[index : index + 3], self._starts[index : index + 3], strict=True
            )
        )
