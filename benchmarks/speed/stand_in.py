"""The tests' stand-in Home Assistant, with many entities and with messages of the real one's size."""

import json
import logging
import queue
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from websockets.frames import Frame, Opcode
from websockets.sync.server import serve

from benchmarks.speed.furnished import attributes_of, room_of
from edgerec.demo.embedded_broker import HOST
from tests.support.entity_states import iso
from tests.support.serving_home_assistant import ServingHomeAssistant


class StandIn(ServingHomeAssistant):
    """`called` gets the time of each service call. `connected` is the time of the last connection."""

    def __init__(self, states: dict[str, str], size: str) -> None:
        super().__init__()
        self.states, self.called, self.connected = states, queue.Queue(), 0.0
        started = time.time()
        rooms = {entity: room_of(entity, size) for entity in states}
        self._lists = {
            "get_states": [_state(entity, value, started) for entity, value in states.items()],
            "config/area_registry/list": [{"area_id": room, "name": room} for room in set(rooms.values())],
            "config/entity_registry/list": [
                {"id": entity, "entity_id": entity, "area_id": room} for entity, room in rooms.items()
            ],
        }

    def switch(self, entity: str, new: str) -> None:
        self.send(self.changes([(entity, new)]))

    def opposite(self, entity: str) -> str:
        return "off" if self.states[entity] == "on" else "on"

    def changes(self, changes: Iterable[tuple[str, str]]) -> bytes:
        """Their frames. They are made ahead of `send`, so that the stand-in's own work is not timed."""
        frames, now = [], time.time()
        for entity, new in changes:
            old, self.states[entity] = _state(entity, self.states[entity], now - 1), new
            data = {"entity_id": entity, "old_state": old, "new_state": _state(entity, new, now)}
            event = {"event_type": "state_changed", "data": data, "origin": "LOCAL", "time_fired": iso(now)}
            message = {
                "type": "event",
                "event": event | {"context": _context(now)},
                "id": self._subscriber[1],
            }
            frames.append(Frame(Opcode.TEXT, json.dumps(message).encode()).serialize(mask=False))
        return b"".join(frames)

    def send(self, frames: bytes) -> None:
        connection = self._subscriber[0]
        with connection.protocol_mutex:
            connection.socket.sendall(frames)

    def handle(self, connection: object) -> None:
        self.connected = time.time()
        super().handle(connection)

    def _answer(self, request: dict) -> dict:
        if request["type"] == "call_service":
            self.called.put(time.time())
        elif request["type"] in self._lists:
            return {"success": True, "result": self._lists[request["type"]]}
        return super()._answer(request)


@contextmanager
def stand_in(states: dict[str, str], size: str) -> Iterator[StandIn]:
    home = StandIn(dict(states), size)
    with serve(home.handle, HOST, 0, logger=logging.Logger("stand-in", 99), ping_interval=None) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        home.url = f"http://{HOST}:{server.socket.getsockname()[1]}"
        yield home


def _state(entity: str, value: str, when: float) -> dict[str, object]:
    times = dict.fromkeys(("last_changed", "last_reported", "last_updated"), iso(when))
    attributes = attributes_of(entity)
    return {"entity_id": entity, "state": value, "attributes": attributes, **times, "context": _context(when)}


def _context(when: float) -> dict[str, str | None]:
    return {"id": f"{when:026.6f}", "parent_id": None, "user_id": None}
