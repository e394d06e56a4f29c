"""One short history, and a writer for each kind of file."""

import json

from tests.support import history_files as files
from tests.support.helpers import at, write_csv

FOUND = [at(0, "light.hall", "off", seed=True), at(0, "binary_sensor.door", "off", seed=True)]
CHANGES = [
    at(100.25, "binary_sensor.door", "on"),
    at(110.5, "light.hall", "on", cause="person"),
    at(200, "binary_sensor.door", "off"),
    at(300, "light.hall", "off", cause="automation"),
    at(400, "light.hall", "on"),
]


def write_events_csv(path, events):
    return write_csv(path, [event for event in events if not event.seed])


def write_jsonl(path, events):
    lines = [
        {"time": e.time, "device": e.device, "state": e.state, "cause": e.cause} for e in events if not e.seed
    ]
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


WITH_CAUSES = [write_events_csv, write_jsonl, files.write_recorder, files.write_activity, files.write_capture]


def changes(events):
    reports = (e for e in events if e.state and not (e.seed or e.command) and e.device != files.AUTOMATION)
    return [(e.time, e.device, e.state) for e in reports]
