import csv
import json
import random
from datetime import UTC, datetime
from pathlib import Path

import pytest
from click.testing import CliRunner
from msgspec.structs import replace

from edgerec.cli import main
from edgerec.engine import Engine
from edgerec.home.clock import DAY
from edgerec.importers.history import History
from edgerec.simulation.simulate import MONDAY
from firmware_bridge.event import Event

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared"
HOMES = SHARED / "data" / "homes"
RELEASED = ROOT / "tests" / "released"
needs_homes = pytest.mark.skipif(not HOMES.is_dir(), reason="the real homes in ../shared are not here")


def run(*arguments, env=None):
    """Any exception but a clean exit fails the test, so no call may end in a traceback."""
    return CliRunner().invoke(main, [str(a) for a in arguments], env=env, catch_exceptions=False)


def ok(*arguments, env=None):
    result = run(*arguments, env=env)
    assert result.exit_code == 0, result.output
    return result.stdout


def document(*arguments, env=None):
    return json.loads(ok(*arguments, "--json", env=env))


def error(*arguments, env=None):
    result = run(*arguments, env=env)
    assert result.exit_code != 0
    return result.stderr


def replayed(*arguments):
    return [json.loads(line) for line in ok("replay", *arguments, "--timezone", "UTC").splitlines()]


def at(seconds, device, state, **fields):
    return Event(MONDAY + seconds, device, state, **fields)


def offered(one):
    return [(entry["device"], entry["state"]) for entry in one["recommendations"]]


def numbered(events):
    return [replace(event, id=f"e{i}") for i, event in enumerate(events)]


def engine_after(events, model=None, **options):
    engine = Engine(model, UTC, **options)
    for event in events:
        engine.step(event)
    return engine


def home_after(events, **options):
    return engine_after(events, **options).home


def history(events):
    return History("test", list(events), UTC)


def write_csv(path, events):
    with path.open("w", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(["time", "device", "state", "kind", "cause", "id"])
        for e in events:
            time = datetime.fromtimestamp(e.time, UTC).isoformat(timespec="milliseconds")
            writer.writerow([time, e.device, e.state, e.kind, e.cause, e.id])
    return path


def daily(days, evening_light, first_day=0, seed=0):
    """A kettle in the morning; in the evening the front door, and 20 seconds later a light."""
    rng, events = random.Random(seed), []
    for day in range(first_day, first_day + days):
        morning, evening, night = (day * DAY + hour * 3600 + round(rng.gauss(0, 600)) for hour in (7, 18, 22))
        events += [
            at(morning, "switch.kettle", "on"),
            at(morning + 180, "switch.kettle", "off"),
            at(evening, "binary_sensor.front_door", "on"),
            at(evening + 5, "binary_sensor.front_door", "off"),
            at(evening + 20, evening_light, "on"),
            at(evening + 3600, evening_light, "off"),
            at(night, "light.bath", "on"),
            at(night + 400, "light.bath", "off"),
        ]
    return [replace(event, cause="person") for event in events]  # they are as punctual as automations
