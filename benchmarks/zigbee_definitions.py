"""Loads every definition of zigbee-herdsman-converters, and counts the controls that are recognised.

    npm install --prefix FOLDER zigbee-herdsman-converters
    python -m benchmarks.zigbee_definitions FOLDER

A control is recognised if its second report gives the right event, and its command sets the right field.
"""

import json
import subprocess
import sys
from collections import Counter
from datetime import UTC
from pathlib import Path
from typing import Any

from firmware_bridge.router import Router

STATES = {"light": "on", "switch": "on", "cover": "closed", "lock": "locked", "fan": "on"}


def recognised(device: dict[str, Any], expose: dict[str, Any], *, listed: bool) -> bool:
    router = Router(UTC, bases=dict.fromkeys(("tasmota", "shelly2", "esphome", "statestream"), ()))
    topic = f"zigbee2mqtt/{device['friendly_name']}"
    state = next((one for one in expose["features"] if one["name"] == "state"), None)
    if state is None:
        return False
    field = state["property"]
    values = ("OPEN", "CLOSE") if expose["type"] == "cover" else (state["value_off"], state["value_on"])
    events = list(router.read("zigbee2mqtt/bridge/devices", json.dumps([device] * listed).encode(), True, 0))
    for value in values:
        events += router.read(topic, json.dumps({field: value}).encode(), False, 0)
    changes = [event for event in events if event.state and not event.seed]
    if [event.state for event in changes] != [STATES[expose["type"]]]:
        return False
    about = [event.about for event in events if event.about and event.device == changes[0].device][-1]
    return json.loads(about.commands[changes[0].state].payload) == {field: values[1]}


def main(folder: str) -> None:
    script = Path(__file__).with_suffix(".js")
    lines = subprocess.run(["node", script, folder], capture_output=True, check=True).stdout.splitlines()
    router = Router(UTC)
    for start in range(0, len(lines), 200):
        router.read("zigbee2mqtt/bridge/devices", b"[%s]" % b",".join(lines[start : start + 200]), True, 0)
    print(f"{len(lines)} definitions loaded, skipped: {dict(router.skipped) or 'nothing'}")
    counts: Counter[tuple[str, str]] = Counter()
    missed: Counter[str] = Counter()
    for device in map(json.loads, lines):
        for expose in device["definition"]["exposes"]:
            if (kind := expose["type"]) in STATES:
                found = recognised(device, expose, listed=True)
                counts[kind, "all"] += 1
                counts[kind, "listed"] += found
                counts[kind, "guessed"] += recognised(device, expose, listed=False)
                missed[f"{kind} {expose['features'][0]['property']}"] += not found
    print("         exposed  with the list  without")
    for kind in STATES:
        print(f"{kind:8} {counts[kind, 'all']:7} {counts[kind, 'listed']:14} {counts[kind, 'guessed']:8}")
    three = [sum(counts[kind, key] for kind in ("light", "switch", "cover")) for key in ("listed", "all")]
    print(f"lights, switches and covers: {three[0] / three[1]:.1%}; missed: {dict(+missed)}")


if __name__ == "__main__":
    main(sys.argv[1])
