"""The bench's homes as Home Assistant would have them: with names, rooms and people, and up to now."""

import json
import shutil
import tempfile
import time
from pathlib import Path

from msgspec.structs import replace

from benchmarks.speed.bench import BROKER, SIZES, Bench
from edgerec.journal.store import Journal
from firmware_bridge.event import HOME_ASSISTANT
from tests.support.brokers import Client, daemon, mosquitto

HOMES = ("small", "large")
PEOPLE = ("adult", "second", "third")  # the first is one of the stand-in's users
_LIGHTS_A_ROOM = 5
_TEMPERATURE = {"device_class": "temperature", "state_class": "measurement", "unit_of_measurement": "°C"}


def number_of(entity: str) -> int:
    return int(entity.partition(".")[2][1:])


def room_of(entity: str, size: str) -> str:
    return f"Room {number_of(entity) % (SIZES[size][0] // _LIGHTS_A_ROOM)}"


def attributes_of(entity: str) -> dict[str, object]:
    kind, attributes = {
        "light": ("Lamp", {"supported_color_modes": ["onoff"], "supported_features": 0}),
        "binary_sensor": ("Motion", {"device_class": "motion"}),
        "sensor": ("Temperature", _TEMPERATURE),
    }[entity.partition(".")[0]]
    return {**attributes, "friendly_name": f"{kind} {number_of(entity)}"}


def last_states(bench: Bench, size: str) -> dict[str, str]:
    return json.loads((_learnt(bench, size) / "states.json").read_text())


def state_folder(bench: Bench, size: str) -> Path:
    """A new state folder that holds this home's past, and a snapshot of it."""
    return shutil.copytree(_learnt(bench, size), Path(tempfile.mkdtemp(dir=bench.folder), "state"))


def _learnt(bench: Bench, size: str) -> Path:
    if (folder := bench.folder / f"furnished-{size}").exists():
        return folder
    events = bench.events(size)
    shift = time.time() - events[-1].time
    with Journal(folder, create=True) as journal:
        journal.append(
            [
                replace(
                    event,
                    time=round(event.time + shift, 3),
                    area=room_of(event.device, size),
                    user=PEOPLE[number % len(PEOPLE)] if event.device.startswith("light.") else None,
                    route=HOME_ASSISTANT,
                )
                for number, event in enumerate(events)
            ],
            {},
        )
    with mosquitto(settings=BROKER) as port, Client(port) as client, daemon(port, folder):
        client.wait_status("online", 600)
    (folder / "states.json").write_text(json.dumps({event.device: event.state for event in events}))
    return folder
