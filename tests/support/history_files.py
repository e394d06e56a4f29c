"""Writes events as Home Assistant would have recorded them. Their devices must be named like its entities.

A control's event with the cause `automation` gets an automation's run before it. One with the cause
`person` gets a user and a call. Seeds become first states.
"""

import csv
import json
import sqlite3
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from functools import cache
from itertools import count

from firmware_bridge.homeassistant.services import service_for

USER = "5f" * 16
AUTOMATION = "automation.house"

_CONTEXT = """context_id CHAR(0), context_user_id CHAR(0), context_parent_id CHAR(0),
    context_id_bin BLOB, context_user_id_bin BLOB, context_parent_id_bin BLOB"""
RECORDER_SCHEMA = f"""
CREATE TABLE schema_changes (change_id INTEGER PRIMARY KEY, schema_version INTEGER);
INSERT INTO schema_changes VALUES (1, 53);
CREATE TABLE states_meta (metadata_id INTEGER PRIMARY KEY, entity_id VARCHAR(255));
CREATE TABLE state_attributes (attributes_id INTEGER PRIMARY KEY, shared_attrs TEXT);
CREATE TABLE event_types (event_type_id INTEGER PRIMARY KEY, event_type VARCHAR(64));
CREATE TABLE event_data (data_id INTEGER PRIMARY KEY, shared_data TEXT);
CREATE TABLE states (
    state_id INTEGER PRIMARY KEY, entity_id CHAR(0), state VARCHAR(255), attributes CHAR(0),
    last_changed_ts FLOAT, last_updated CHAR(0), last_updated_ts FLOAT, old_state_id INTEGER,
    attributes_id INTEGER, metadata_id INTEGER, {_CONTEXT}
);
CREATE TABLE events (
    event_id INTEGER PRIMARY KEY, event_type CHAR(0), event_data CHAR(0), time_fired CHAR(0),
    time_fired_ts FLOAT, data_id INTEGER, event_type_id INTEGER, {_CONTEXT}
);
CREATE INDEX ix_states_last_updated_ts ON states (last_updated_ts);
CREATE INDEX ix_events_time_fired_ts ON events (time_fired_ts);
"""


@contextmanager
def new_recorder(path):
    """Yields the database, and a function that gives a value's id in one of its tables of shared values."""
    with closing(sqlite3.connect(path)) as db, db:
        db.executescript(RECORDER_SCHEMA)

        @cache
        def key(table, value):
            return db.execute(f"INSERT INTO {table} VALUES (NULL, ?)", (value,)).lastrowid

        yield db, key


def write_recorder(path, events):
    with new_recorder(path) as (db, key):
        for number, event in enumerate(events, 1):
            context = (number.to_bytes(16), bytes.fromhex(USER) if event.cause == "person" else None)
            for kind, data in _causes(event):
                db.execute(
                    "INSERT INTO events (time_fired_ts, event_type_id, data_id, context_id_bin,"
                    " context_user_id_bin) VALUES (?, ?, ?, ?, ?)",
                    (event.time, key("event_types", kind), key("event_data", json.dumps(data)), *context),
                )
            ids = (
                key("states_meta", event.device),
                key("state_attributes", json.dumps(_attributes(event.device, event.state))),
            )
            db.execute(
                "INSERT INTO states (last_updated_ts, state, old_state_id, metadata_id, attributes_id,"
                " context_id_bin, context_user_id_bin) VALUES (?, ?, ?, ?, ?, ?, ?)",
                (event.time, _state(event), None if event.seed else number - 1, *ids, *context),
            )
    return path


def write_activity(path, events):
    names = ["time", "entity_id", "state", "event_type", "name", "message", "source", "context_id"]
    names += [f"context_{name}" for name in ("user_id", "event_type", "domain", "service", "entity_id")]
    rows = []
    for number, event in enumerate(event for event in events if not event.seed):
        row = {"time": _iso(event.time), "entity_id": event.device, "state": _state(event)}
        for kind, data in _causes(event):
            if kind == "automation_triggered":
                rows.append(
                    {
                        **row,
                        "entity_id": AUTOMATION,
                        "state": "",
                        "message": "triggered",
                        "context_id": number,
                    }
                )
                row |= {
                    "context_event_type": kind,
                    "context_domain": "automation",
                    "context_entity_id": AUTOMATION,
                }
                break
            row |= {"context_event_type": kind, "context_user_id": USER}
            row |= {"context_domain": data["domain"], "context_service": data["service"]}
        rows.append(row | {"event_type": _attributes(event.device, event.state).get("event_type")})
    with path.open("w", newline="") as stream:
        writer = csv.DictWriter(stream, names, lineterminator="\n")
        writer.writeheader()
        writer.writerows(reversed(rows))
    return path


def write_history(path, events):
    with path.open("w", newline="") as stream:
        writer = csv.writer(stream, lineterminator="\n")
        writer.writerow(["entity_id", "state", "last_changed"])
        writer.writerows((e.device, _state(e), _iso(e.time)) for e in sorted(events, key=lambda e: e.device))
    return path


def eventstream(events):
    """Each message's time and payload."""
    states, numbers = {}, count(1)

    def changed(time, entity, state, attributes, context):
        new = {"entity_id": entity, "state": state, "attributes": attributes, "context": context}
        new |= dict.fromkeys(("last_changed", "last_reported", "last_updated"), _iso(time))
        data = {"entity_id": entity, "old_state": states.get(entity), "new_state": new}
        states[entity] = new
        return time, json.dumps({"event_type": "state_changed", "event_data": data})

    states[AUTOMATION] = {"entity_id": AUTOMATION, "state": "on", "attributes": {}}
    for event in events:
        user = USER if event.cause == "person" else None
        context = {"id": f"{next(numbers):026}", "parent_id": None, "user_id": user}
        for kind, data in _causes(event):
            yield event.time, json.dumps({"event_type": kind, "event_data": data})
            if kind == "automation_triggered":
                yield changed(event.time, AUTOMATION, "on", {"last_triggered": _iso(event.time)}, context)
        if event.seed:
            states.pop(event.device, None)
        else:
            states.setdefault(event.device, {"entity_id": event.device, "state": None})
        yield changed(
            event.time, event.device, _state(event), _attributes(event.device, event.state), context
        )


def write_capture(path, events):
    """Of the eventstream, as by `mosquitto_sub -F %j`."""
    with path.open("w") as stream:
        for time, payload in eventstream(events):
            line = {
                "tst": f"{datetime.fromtimestamp(time, UTC):%Y-%m-%dT%H:%M:%S.%fZ%z}",
                "topic": "ha/events",
            }
            line |= {"qos": 0, "retain": 0, "payloadlen": len(payload), "payload": payload}
            stream.write(json.dumps(line, separators=(",", ":")) + "\n")
    return path


def _causes(event):
    service = None if event.seed or event.cause == "unknown" else service_for(event.device, event.state)
    if service and event.cause == "automation":
        yield "automation_triggered", {"name": "House", "entity_id": AUTOMATION}
    if service:
        domain, name = service[0].split(".")
        data = {"entity_id": [event.device], **service[1]}
        yield "call_service", {"domain": domain, "service": name, "service_data": data}


def _state(event):
    stamped = event.device.startswith(("scene.", "button.", "event.")) and event.state != "unavailable"
    return _iso(event.time) if stamped else event.state


def _attributes(entity, gesture=None):
    attributes = {"friendly_name": entity.partition(".")[2].replace("_", " ").capitalize()}
    return attributes | {"event_type": gesture} if gesture and entity.startswith("event.") else attributes


def _iso(time):
    return datetime.fromtimestamp(time, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
