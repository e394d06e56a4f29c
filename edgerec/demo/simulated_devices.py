"""The demo's devices: they obey presses after a moment, and otherwise live out their simulated days."""

import heapq
import time
from collections.abc import Sequence
from itertools import count

import msgspec
from msgspec.structs import replace

from edgerec.daemon.pipeline import Pipeline
from edgerec.daemon.ports import Wait
from edgerec.recommend.commands import Publication
from firmware_bridge.device_record import Command
from firmware_bridge.event import Details, Event, Level

_DELAY = 0.4  # seconds that a device takes to answer
_DETAIL_PAYLOADS = {
    "brightness": '{"brightness": $value}',
    "rgb_color": '{"rgb_color": [$red, $green, $blue]}',
    "color_temp_kelvin": '{"color_temp_kelvin": $kelvin}',
}
_LEVELS: tuple[Level, ...] = ("brightness", "position", "speed", "temperature", "volume")


def with_commands(records: Sequence[Event], events: Sequence[Event]) -> list[Event]:
    """The records, each with a command for every state and level that its device has. A topic is a device."""
    payloads: dict[str, dict[str, str]] = {}
    for event in events:
        known = payloads.setdefault(event.device, {})
        if event.property:
            known[event.property] = f'{{"{event.property}": $value}}'
        else:
            known[event.state] = msgspec.json.encode({"state": event.state}).decode()
        known |= {key: payload for key, payload in _DETAIL_PAYLOADS.items() if key in (event.details or ())}
    described = []
    for record in records:
        if record.about and record.kind == "control":
            commands = {name: Command(record.device, text) for name, text in payloads[record.device].items()}
            record = replace(record, about=replace(record.about, commands=commands))
        described.append(record)
    return described


class SimulatedDevices:
    """A source for the daemon's loop, which also takes the commands that a broker would carry."""

    started = True
    troubles: Sequence[str] = ()

    def __init__(self, pipeline: Pipeline, future: Sequence[Event]) -> None:
        self._pipeline, self._order = pipeline, count()
        self._due = [(event.time, next(self._order), event) for event in future]
        heapq.heapify(self._due)

    def send(self, command: Publication) -> bool:
        wanted, when = msgspec.json.decode(command.payload, type=Details), time.time() + _DELAY
        if state := wanted.pop("state", None):
            reports = [Event(when, command.topic, str(state), details=wanted or None)]
        else:
            levels = (level for level in _LEVELS if level in wanted)
            reports = [Event(when, command.topic, str(wanted[level]), property=level) for level in levels]
        for report in reports:
            heapq.heappush(self._due, (when, next(self._order), report))
        return True

    def wait(self) -> Wait:
        return Wait(seconds=max(self._due[0][0] - time.time(), 0.0)) if self._due else Wait()

    def read(self, now: float) -> None:
        while self._due and self._due[0][0] <= now:
            self._pipeline.take([heapq.heappop(self._due)[2]], now)

    def do_chores(self) -> None:
        pass
