"""A stand-in for Home Assistant on loopback that takes service calls. tests/e2e has the real one."""

import json
import logging
import threading
import time
from contextlib import contextmanager, suppress

from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from edgerec.demo.embedded_broker import HOST
from tests.support.entity_states import state

USERS = [
    {"id": "adult", "name": "Adult", "is_active": True, "group_ids": ["system-users"]},
    {"id": "child", "name": "Child", "is_active": True, "group_ids": ["system-read-only"]},
    {"id": "former", "name": "Former", "is_active": False, "group_ids": ["system-admin"]},
]


class ServingHomeAssistant:
    """`rights` are those of the token: admin, user or read-only. While `awake` is clear, calls hang."""

    def __init__(self):
        self.states = {"light.hall": "off", "switch.kettle": "off", "script.movie": "off"}
        self.calls, self.rights, self.url = [], "admin", None
        self.awake = threading.Event()
        self.awake.set()
        self.connections = []
        self._subscriber = None

    def switch(self, entity, new):
        old, self.states[entity] = self.states[entity], new
        data = {"entity_id": entity, "old_state": state(old), "new_state": state(new, time.time())}
        connection, number = self._subscriber
        connection.send(json.dumps({"id": number, "type": "event", "event": {"data": data}}))

    def handle(self, connection):
        self.connections.append(connection)
        with suppress(ConnectionClosed):
            connection.send('{"type": "auth_required"}')
            connection.recv()
            connection.send('{"type": "auth_ok"}')
            for request in map(json.loads, connection):
                reply = {"id": request["id"], "type": "result"}
                connection.send(json.dumps(reply | self._answer(request)))
                if request["type"] == "logbook/event_stream":
                    connection.send(json.dumps(reply | {"type": "event", "event": {"events": []}}))
                elif request.get("event_type") == "state_changed":
                    self._subscriber = connection, request["id"]

    def _answer(self, request):
        kind = request["type"]
        if (kind == "call_service" and self.rights == "read-only") or (
            kind == "config/auth/list" and self.rights != "admin"
        ):
            return {"success": False, "error": {"code": "home_assistant_error", "message": "Unauthorized"}}
        if kind == "call_service":
            entity = request["target"]["entity_id"]
            self.calls.append((f"{request['domain']}.{request['service']}", entity, request["service_data"]))
            self.awake.wait(30)
            self.switch(entity, request["service"].removeprefix("turn_"))
        if kind == "get_states":
            states = [{"entity_id": key, **state(value)} for key, value in self.states.items()]
            return {"success": True, "result": states}
        results = {
            "get_config": {"state": "RUNNING", "time_zone": "UTC"},
            "auth/current_user": {"id": "token", "is_admin": False},
            "config/auth/list": USERS,
            "history/history_during_period": {},
        }
        return {"success": True, "result": results.get(kind, [])}


@contextmanager
def serving_home_assistant():
    home = ServingHomeAssistant()
    with serve(home.handle, HOST, 0, logger=logging.Logger("stand-in", 99)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        home.url = f"http://{HOST}:{server.socket.getsockname()[1]}"
        yield home
        home.awake.set()
