"""Very many numeric sensors share a daily number of readings, and those that can matter come first."""

import random
from collections import Counter
from itertools import pairwise

from edgerec.home.clock import DAY
from edgerec.importers.history import load_history
from edgerec.simulation.simulate import MONDAY
from firmware_bridge.reading_budget import A_DAY, BUDGET_REASON, FEW_SENSORS, ReadingBudget
from tests.support.helpers import at, document, write_csv


def noise(sensors, days, every=1200):
    rng = random.Random(0)
    for step in range(int(days * DAY / every)):
        for sensor in range(sensors):
            yield at((step + sensor / sensors) * every, f"sensor.s{sensor}", f"{rng.gauss(20, 2):.2f}")


def test_a_few_sensors_keep_every_reading():
    events = list(noise(FEW_SENSORS, 0.05, every=20))
    assert list(ReadingBudget().within_budget(events)) == events


def test_the_budget_holds_from_the_first_hours_and_keeps_every_jump():
    rng = random.Random(1)
    watts = [
        at(minute * 60, "sensor.tv", f"{(140 if minute % 480 > 400 else 3) + rng.random():.1f}")
        for minute in range(0, 2880, 10)
    ]
    seldom = [at(hour * 3600, "sensor.washer", ("5", "900")[hour // 3 % 2]) for hour in range(0, 48, 3)]
    switches = [at(i * 50, f"door{i % 300}", str(i // 300 % 2), kind="sensor") for i in range(3000)]
    jumps = [new for old, new in pairwise(watts) if abs(float(old.state) - float(new.state)) > 50]
    kept = list(
        ReadingBudget().within_budget(
            sorted([*noise(1000, 2), *watts, *seldom, *switches], key=lambda e: e.time)
        )
    )
    assert len(jumps) > 10 and {*jumps, *seldom, *switches} <= set(kept)
    hours = Counter(
        (e.time - MONDAY) // 3600 for e in kept if e.device.startswith("sensor.s") and e.time - MONDAY > 1200
    )
    assert len(hours) == 48 and max(hours.values()) < 1.3 * A_DAY / 24


def test_an_import_and_a_direct_reading_keep_the_same(tmp_path):
    path = write_csv(tmp_path / "home.csv", noise(400, 0.5))
    found = document("import", path, "--state-dir", tmp_path)
    assert found["skipped"][BUDGET_REASON] > found["added"] > 400
    assert load_history(tmp_path).events == load_history(path).events
    assert document("import", path, "--state-dir", tmp_path)["added"] == 0
