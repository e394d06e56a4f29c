"""A family's real Home Assistant with three weeks of history, the app behind its Supervisor, and phones."""

import json
import os
import random
import re
import shutil
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import yaml

from edgerec.demo.embedded_broker import HOST
from edgerec.home.clock import DAY
from tests.support.brokers import wait_for
from tests.support.helpers import ROOT, document
from tests.support.real_home_assistant import PROGRAM, Hass
from tests.support.supervisor import ADDRESS, Supervisor
from tests.support.web_hub import Web

DAYS = 21  # of history, which is more than the recorder keeps by default
HOUR = 3600
LIGHTS = {"sofa": "Living room", "shelf": "Living room", "desk": "Bedroom", "pantry": "Kitchen"}
LIGHTS |= dict.fromkeys(("hall", "porch", "stairs"))
ARRIVAL = ("light.porch", "light.hall", "light.stairs")
LEFT_ON = ("light.pantry", "switch.kettle")
DOOR = "binary_sensor.front_door"
COSY = {"brightness_pct": 40, "rgb_color": [255, 140, 40]}
# A zone in which it is now early evening, so that no test depends on the hour at which it runs.
ZONE = f"Etc/GMT{(datetime.now(UTC).hour - 18 + 12) % 24 - 12:+d}"
_GUIDE = ROOT / "docs" / "home-assistant.md"
_NOTHING = [{"delay": 0}]
_CONFIGURATION = {
    "homeassistant": {"time_zone": ZONE, "country": "DE"},
    "logger": {"default": "warning"},
    "recorder": {"purge_keep_days": 30, "commit_interval": 1},
    **dict.fromkeys(("api", "config", "history", "logbook", "mobile_app")),
    # The guide's example.
    "automation": [yaml.safe_load(re.search(r"```yaml\n(.*?)```", _GUIDE.read_text(), re.DOTALL)[1])],
    "template": [
        {
            "light": [
                {"name": name.title(), "unique_id": name}
                | dict.fromkeys(("turn_on", "turn_off", "set_level", "set_rgb"), _NOTHING)
                for name in LIGHTS
            ],
            "switch": [{"name": "Kettle", "unique_id": "kettle", "turn_on": _NOTHING, "turn_off": _NOTHING}],
        }
    ],
}


class Resident(NamedTuple):
    id: str
    token: str


class App:
    """The app's process, as the Supervisor starts it."""

    def __init__(self, supervisor, data):
        self.supervisor, self.data, self.state, self.process = supervisor, data, data / "state", None
        data.mkdir(exist_ok=True)
        (data / "options.json").write_text('{"bot_users": []}')

    def log(self):
        return self.data.with_suffix(".log").read_text()

    def start(self):
        environment = os.environ | {"SUPERVISOR_TOKEN": self.supervisor.app_token}
        command = [sys.executable, "-m", "edgerec", "app", "--data", self.data, "--supervisor", ADDRESS]
        with self.data.with_suffix(".log").open("w") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log, env=environment, cwd=ROOT)
        wait_for(lambda: "following Home Assistant" in self.log() or self.process.poll() is not None, 180)
        assert self.process.poll() is None, self.log()
        wait_for(lambda: self.supervisor.discovered and self.api.send("GET", "/api/list").status == 200, 90)

    def stop(self):
        if self.process and self.process.poll() is None:
            self.process.terminate()
            assert self.process.wait(60) == 0 and "Traceback" not in self.log(), self.log()

    @property
    def api(self):
        """With the key that the integration is offered."""
        return Web(8099, self.supervisor.discovered["config"]["key"])


class PushService(ThreadingHTTPServer):
    """Plays Google's and Apple's servers. `received` holds each phone's messages, by its push token."""

    def __init__(self):
        received = self.received = {}

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                received[message["push_token"]].append(message)
                self.send_response(201)
                self.send_header("Content-Type", "application/json")
                self.end_headers()
                self.wfile.write(b"{}")

            def log_message(self, *_):
                pass

        super().__init__((HOST, 0), Handler)
        threading.Thread(target=self.serve_forever, daemon=True).start()


class Phone:
    """The companion app, registered by one resident."""

    def __init__(self, home, resident, name):
        key = os.urandom(8).hex()
        self.messages = home.push.received[key] = []
        push = {"push_token": key, "push_url": f"http://{HOST}:{home.push.server_port}/"}
        about = dict.fromkeys(
            ("app_id", "app_name", "app_version", "manufacturer", "model", "os_name", "os_version"), "test"
        )
        body = about | {"device_id": key, "device_name": name, "supports_encryption": False, "app_data": push}
        registered = Web(8123, resident.token).send("POST", "/api/mobile_app/registrations", body)
        self._webhook = registered.body["webhook_id"]

    def tap(self, action):
        event = {"event_type": "mobile_app_notification_action", "event_data": {"action": action}}
        body = {"type": "fire_event", "data": event}
        assert Web(8123).send("POST", f"/api/webhook/{self._webhook}", body).status == 200


class Home:
    """Ada is an administrator, Ben an ordinary user, and Cleo may only read."""

    def __init__(self, hass, supervisor, push, folder):
        self.hass, self.supervisor, self.push = hass, supervisor, push
        self.app = App(supervisor, folder / "data")
        groups = {"Ada": "system-admin", "Ben": "system-users", "Cleo": "system-read-only"}
        self.ada, self.ben, self.cleo = (Resident(*hass.add_user(*user)) for user in groups.items())
        hass.token = self.ada.token  # which does not expire after half an hour
        areas = {area["name"].casefold(): area["area_id"] for area in hass.ask("config/area_registry/list")}
        for light, room in LIGHTS.items():
            if room:
                hass.ask(
                    "config/entity_registry/update",
                    entity_id=f"light.{light}",
                    area_id=areas[room.casefold()],
                )
        hass.ask("person/create", name="Ben", user_id=self.ben.id)

    def set_door(self, state):
        attributes = {"device_class": "door", "friendly_name": "Front door"}
        self.hass.rest(f"/api/states/{DOOR}", {"state": state, "attributes": attributes})

    def restart_home_assistant(self, meanwhile=lambda: None):
        self.hass.stop()
        meanwhile()
        self.hass.start()
        self.set_door("off")
        self.hass.rest(
            "/api/services/persistent_notification/dismiss_all", {}
        )  # about integrations not installed
        if self.supervisor.settings["ingress_panel"]:
            self.supervisor.show_panel()

    def install_integration(self):
        """By copying its folder, as its guide says."""
        folder = "custom_components/edgerec"
        self.restart_home_assistant(lambda: shutil.copytree(ROOT / folder, self.hass.folder / folder))

    def entry(self):
        return next(iter(self.hass.rest("/api/config/config_entries/entry?domain=edgerec")), None)

    def actions(self, since):
        """What edgerec has learnt since then: each device, its state, the cause, and the user."""
        every = document("inspect", self.app.state)["actions"]
        recent = (one for one in every if datetime.fromisoformat(one["time"]).timestamp() >= int(since))
        return [(one["device"], one["state"], one["cause"], one.get("user")) for one in recent]

    def record_habits(self):
        """Each day at about this hour Ada turns on the sofa's light, mostly as COSY, and Ben the desk's.

        Somebody then comes home and turns on three lights. What is in LEFT_ON is only ever on for minutes,
        but has now been on for two hours.
        """
        rng, now, rows = random.Random(0), time.time(), []
        for day in range(DAYS, 0, -1):
            then = now - day * DAY
            setting = COSY if day % 6 else {"brightness": 230, "color_temp_kelvin": 4000}
            for user, light, data, late in ((self.ada, "sofa", setting, 0), (self.ben, "desk", {}, 900)):
                rows.append((then + late + rng.uniform(0, 500), f"light.{light}", "on", user.id, data))
                rows.append(
                    (then + 2 * late + rng.uniform(4.2, 4.5) * HOUR, f"light.{light}", "off", user.id, {})
                )
            if day == 2:
                rows.append((then + HOUR, "light.desk", "on", self.ben.id, {"brightness_pct": 10}))
            door, leaving = then + rng.uniform(2000, 4000), then + rng.uniform(5.2, 5.6) * HOUR
            rows += [(door, DOOR, "on", None, {}), (door + 4, DOOR, "off", None, {})]
            for step, light in enumerate(ARRIVAL, 1):
                rows.append((door + 12 * step + rng.random(), light, "on", self.ben.id, {}))
                rows.append((leaving + 400 * step, light, "off", self.ben.id, {}))
            for number, entity in enumerate(LEFT_ON):
                start, user = then + (13 + 3 * number + rng.uniform(0, 2.5)) * HOUR, self.ben.id
                rows += [
                    (start, entity, "on", user, {}),
                    (start + rng.uniform(120, 300), entity, "off", user, {}),
                ]
        rows += [
            (now - 2 * HOUR + 600 * number, entity, "on", user, {}) for number, entity in enumerate(LEFT_ON)
        ]
        with closing(sqlite3.connect(self.hass.folder / "home-assistant_v2.db")) as db, db:
            _write_history(db, sorted(rows, key=lambda row: row[0]), rng)


def _write_history(db, rows, rng):
    """A row is a time, an entity, its state, the user who called for that, and the call's other data."""
    (call_type,) = db.execute(
        "SELECT event_type_id FROM event_types WHERE event_type = 'call_service'"
    ).fetchone()
    names = {entity for _, entity, *_ in rows}
    ids = {
        name: key
        for key, name in db.execute("SELECT metadata_id, entity_id FROM states_meta")
        if name in names
    }
    db.executemany("DELETE FROM states WHERE metadata_id = ?", zip(ids.values()))
    last, changed = {}, {}
    for when, entity, state, user, data in rows:
        context = (rng.randbytes(16), user and bytes.fromhex(user))
        if user:
            call = {"domain": entity.partition(".")[0], "service": f"turn_{state}"}
            call["service_data"] = {"entity_id": [entity], **data}
            shared = db.execute(
                "INSERT INTO event_data (shared_data) VALUES (?)", (json.dumps(call),)
            ).lastrowid
            db.execute(
                "INSERT INTO events"
                " (time_fired_ts, event_type_id, data_id, context_id_bin, context_user_id_bin)"
                " VALUES (?, ?, ?, ?, ?)",
                (when - 0.1, call_type, shared, *context),
            )
        before, since = changed.get(entity, (None, None))
        changed[entity] = state, since if state == before else when
        last[entity] = db.execute(
            "INSERT INTO states (last_updated_ts, last_changed_ts, state, old_state_id, metadata_id,"
            " context_id_bin, context_user_id_bin) VALUES (?, ?, ?, ?, ?, ?, ?)",
            (when, since if state == before else None, state, last.get(entity), ids[entity], *context),
        ).lastrowid


@contextmanager
def family_home(folder):
    """Yields the `Home` with its app started, and without the integration."""
    with (
        Supervisor(str(folder / "core.sock")) as supervisor,
        PushService() as push,
        Hass(PROGRAM, folder / "hass", json.dumps(_CONFIGURATION), supervisor.core_environment) as hass,
    ):
        home = Home(hass, supervisor, push, folder)
        home.set_door("off")
        hass.call("light.turn_off", [f"light.{name}" for name in LIGHTS])
        hass.call("homeassistant.turn_on", LEFT_ON)
        home.restart_home_assistant(home.record_habits)
        try:
            home.app.start()
            yield home
        finally:
            push.shutdown()
            home.app.stop()
