"""What happens in a Home Assistant, written once and then read through each source that edgerec has."""

import csv
import json
from collections import Counter
from datetime import UTC
from itertools import count
from typing import NamedTuple

from edgerec.home.tracker import HomeTracker
from edgerec.importers.history import load_history
from firmware_bridge.homeassistant.eventstream import Eventstream
from firmware_bridge.homeassistant.follower import ADMIN_TYPES, Follower
from firmware_bridge.homeassistant.statestream import Statestream
from tests.support.entity_states import NOW, iso
from tests.support.history_files import USER, new_recorder

WITH_CALLS = ("recorder", "eventstream", "websocket")
WITH_CAUSES = (*WITH_CALLS, "readonly", "activity")
WITH_LEVELS = (*WITH_CALLS, "readonly", "statestream")
SOURCES = (*WITH_CAUSES, "history", "statestream")


class Fired(NamedTuple):
    time: float
    kind: str
    data: dict
    context: dict


class HubScript:
    """Times are seconds from `NOW`. Each step returns its context, to be passed to the next."""

    def __init__(self):
        self.fired, self._states, self._numbers = [], {}, count(1)

    def context(self, user=None, parent=None):
        return {"id": f"{next(self._numbers):026}", "parent_id": parent and parent["id"], "user_id": user}

    def fire(self, time, kind, context=None, **data):
        self.fired.append(Fired(NOW + time, kind, data, context or self.context()))
        return self.fired[-1].context

    def set(self, time, entity, state, context=None, **attributes):
        """An entity's first state is the one that it was found in."""
        context, old = context or self.context(), self._states.get(entity)
        new = {"entity_id": entity, "state": state, "attributes": attributes, "context": context}
        self._states[entity] = new | {"last_updated": iso(NOW + time)}
        return self.fire(
            time, "state_changed", context, entity_id=entity, old_state=old, new_state=self._states[entity]
        )

    def call(self, time, service, entity=None, context=None, **data):
        domain, name = service.split(".")
        data |= {"entity_id": entity} if entity else {}
        return self.fire(time, "call_service", context, domain=domain, service=name, service_data=data)

    def tap(self, time, service, entity=None, **data):
        """A signed-in person's call."""
        return self.call(time, service, entity, self.context(USER), **data)

    def run(self, time, automation, source, parent=None):
        if automation not in self._states:
            self.set(0, automation, "on")
        context = self.context(parent=parent)
        self.fire(time, "automation_triggered", context, entity_id=automation, source=source)
        return self.set(time, automation, "on", context, last_triggered=iso(NOW + time))

    def events(self, source, folder):
        self.fired.sort(key=lambda fired: fired.time)
        if source in ("recorder", "activity", "history"):
            getattr(self, f"_write_{source}")(path := folder / source)
            return load_history(path, "UTC").events
        return list(getattr(self, f"_read_{source}")())

    def _read_eventstream(self):
        stream = Eventstream([], Counter())
        for time, kind, data, _ in self.fired:
            payload = json.dumps({"event_type": kind, "event_data": data}).encode()
            yield from stream.read("ha/events", payload, False, time)

    def _read_statestream(self):
        stream = Statestream([], Counter())
        for time, _, data, _ in self._changes():
            new, base = data["new_state"], "homeassistant/" + data["entity_id"].replace(".", "/")
            values = {"state": new["state"]} | {key: json.dumps(v) for key, v in new["attributes"].items()}
            for key, value in values.items():
                yield from stream.read(f"{base}/{key}", value.encode(), not data["old_state"], time)

    def _read_readonly(self):
        return self._read_websocket(admin=False)

    def _read_websocket(self, admin=True):
        events, asked = [], ("state_changed", *(ADMIN_TYPES if admin else ()))
        follower = Follower(NOW, Counter(), events.extend)
        for time, kind, data, context in self.fired:
            event = {"time_fired": iso(time), "data": data, "context": context}
            if kind in asked:
                follower.take_event(kind, json.dumps(event).encode(), time)
        return events

    def _write_recorder(self, path):
        with new_recorder(path) as (db, key):
            ids = "context_id_bin, context_parent_id_bin, context_user_id_bin"
            for time, kind, data, context in self.fired:
                own = [value and bytes.fromhex(value.zfill(32)) for value in context.values()]
                if kind == "state_changed":
                    entity, new = data["entity_id"], data["new_state"]
                    kept = {} if entity.startswith(("light.", "script.")) else new["attributes"]
                    row = (key("states_meta", entity), key("state_attributes", json.dumps(kept)))
                    db.execute(
                        "INSERT INTO states (last_updated_ts, state, old_state_id, metadata_id,"
                        f" attributes_id, {ids}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                        (time, new["state"], data["old_state"] and 1, *row, *own),
                    )
                else:
                    db.execute(
                        f"INSERT INTO events (time_fired_ts, event_type_id, data_id, {ids})"
                        " VALUES (?, ?, ?, ?, ?, ?)",
                        (time, key("event_types", kind), key("event_data", json.dumps(data)), *own),
                    )

    def _write_history(self, path):
        rows = [
            {"entity_id": data["entity_id"], "state": data["new_state"]["state"], "last_changed": iso(time)}
            for time, _, data, _ in self._changes()
            if not data["old_state"] or data["old_state"]["state"] != data["new_state"]["state"]
        ]
        _write_csv(path, ["entity_id", "state", "last_changed"], sorted(rows, key=lambda r: r["entity_id"]))

    def _write_activity(self, path):
        """Each row names the first event of its context, or else of its parent's, as the logbook does."""
        firsts, rows = {}, []
        for fired in self.fired:
            time, kind, data, context = fired
            first = firsts.setdefault(context["id"], fired)
            first = firsts.get(context["parent_id"]) if first is fired else first
            row = {
                "time": iso(time),
                "entity_id": data.get("entity_id"),
                "context_user_id": (first.context if first else context)["user_id"],
            }
            if kind == "state_changed":
                if not data["old_state"] or data["old_state"]["state"] == data["new_state"]["state"]:
                    continue
                row["state"] = data["new_state"]["state"]
            elif kind in ("automation_triggered", "script_started"):
                row |= {"message": kind.partition("_")[2], "source": data.get("source")}
                row["context_id"] = context["id"]
            else:
                continue
            if first is not None and first.kind in _DESCRIBED:
                row |= {f"context_{key}": first.data.get(key) for key in _CAUSE_KEYS}
                row["context_event_type"] = None if first.kind == "state_changed" else first.kind
            rows.append(row)
        names = ["time", "entity_id", "state", "message", "source", "context_id", "context_user_id"]
        _write_csv(path, [*names, *(f"context_{key}" for key in ("event_type", *_CAUSE_KEYS))], rows[::-1])

    def _changes(self):
        return [fired for fired in self.fired if fired.kind == "state_changed"]


_DESCRIBED = ("call_service", "automation_triggered", "state_changed", "homekit_state_change")
_CAUSE_KEYS = ("domain", "service", "entity_id", "source")


def _write_csv(path, names, rows):
    with path.open("w", newline="") as stream:
        writer = csv.DictWriter(stream, names, lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def peoples_actions(events, home=None):
    """The changes that count as people's actions, less those that a later one replaced."""
    home, actions = home or HomeTracker(UTC), []
    for change in filter(None, map(home.step, events)):
        replaced = [action for action in actions if action.state is (change.amends or change.undoes)]
        if replaced and change.role in ("person", "status"):
            actions.remove(replaced[-1])
        if change.role == "person":
            actions.append(change)
    return actions
