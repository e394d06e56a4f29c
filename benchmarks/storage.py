"""What a big home costs in journal, writes and start-up time: `python -m benchmarks.storage`."""

import math
import random
import tempfile
import time
from collections import Counter
from datetime import UTC
from pathlib import Path
from unittest import mock

import click
import psutil
from msgspec.structs import replace

from edgerec import Engine
from edgerec.daemon import journal_writer
from edgerec.daemon.journal_writer import JournalWriter
from edgerec.daemon.rebuild import rebuild
from edgerec.evaluation.scoring import score
from edgerec.evaluation.timeline import Timeline
from edgerec.home.clock import DAY
from edgerec.importers.history import History
from edgerec.journal.schema import FILE
from edgerec.journal.store import Journal
from edgerec.recommend.model_file import ModelFile
from edgerec.simulation.simulate import FAMILY, MONDAY, simulate
from firmware_bridge.device_record import DeviceRecord
from firmware_bridge.event import HOME_ASSISTANT, Event
from firmware_bridge.screen import screened
from tests.support.sized_homes import sized_home

MIB = 2**20
SENSORS = 2500


def readings(days: float, seed: int, sensors: int = SENSORS) -> list[Event]:
    """Each sensor every 20 minutes, as Home Assistant's do once thinned: noise, a daily wave, or a drift."""
    rng, events = random.Random(seed), []
    for number in range(sensors):
        key, phase, drift = f"sensor.device_{number}_temperature", rng.random(), 0.0
        hub = {"kind": "sensor", "route": HOME_ASSISTANT}
        events.append(
            Event(
                MONDAY,
                key,
                "",
                about=DeviceRecord(key, "temperature", "Room", f"{number:032}", unit="°C"),
                **hub,
            )
        )
        for step in range(int(days * 72)):
            drift += rng.gauss(0, 0.3)
            moment = MONDAY + (step + phase) * 1200
            value = 20 + (rng.gauss(0, 2), 5 * math.sin(6.28 * (step / 72 + phase)), drift)[number % 3]
            events.append(Event(moment, key, f"{value:.2f}", arrival=moment, context_id=f"{step:026}", **hub))
    return sorted(events, key=lambda event: event.time)


def journal(folder: Path, seed: int) -> None:
    kept, sizes = list(screened(readings(3, seed), Counter())), [0.0]
    for day in range(3):
        with Journal(folder, create=True) as stored:
            stored.append([event for event in kept if (event.time - MONDAY) // DAY == day], {})
        sizes.append((folder / FILE).stat().st_size / 1e6)
    print(
        f"{SENSORS} sensors, MB on days 1 to 3:", *(f"{sizes[day + 1] - sizes[day]:.2f}" for day in range(3))
    )


def accuracy(_folder: Path, seed: int) -> None:
    days, starter = 14, {"starter": ModelFile.open(None)}
    home = simulate(seed, days, FAMILY)
    crowded = sorted([*home, *readings(days, seed)], key=lambda event: event.time)
    for name, events in (
        ("alone", home),
        ("every reading", crowded),
        ("the budget", list(screened(crowded, Counter()))),
    ):
        timeline = Timeline(History(name, events, UTC))
        ranks = score(timeline, starter, len(timeline.targets) // 2)["starter"].ranks
        print(f"{name}: {len(events)} events, HR@1 {ranks.count(1) / len(ranks):.3f} on {len(ranks)} targets")


def writes(folder: Path, seed: int) -> None:
    """The daemon's writer on a real disk, on a clock that runs through the day at once."""
    rng, clock = random.Random(seed), mock.Mock()
    with Journal(folder, create=True) as stored, mock.patch.object(journal_writer, "time", clock):
        writer, before = JournalWriter(stored, Counter()), psutil.Process().io_counters().write_bytes
        for moment in sorted(rng.uniform(0, DAY) for _ in range(20_000)):
            clock.monotonic.return_value = moment
            writer.flush()
            is_action = rng.random() < 0.025
            key = f"{'light' if is_action else 'sensor'}.device_{rng.randrange(100)}"
            event = Event(moment, key, "21.5", arrival=moment, context_id="c" * 26, route=HOME_ASSISTANT)
            writer.store([event], may_wait=not is_action)
        written = psutil.Process().io_counters().write_bytes - before
    print(f"20,000 events, 500 of them actions: {written / MIB:.1f} MiB written, without snapshots")


def start(folder: Path, seed: int) -> None:
    for size, (controls, sensors) in (("small", (10, 10)), ("large", (250, 1750))):
        year, seconds = [replace(event, id=None) for event in sized_home(controls, sensors, 365, seed)], []
        with Journal(folder / size, create=True) as stored:
            stored.set_zone(Engine(None, "UTC").home.clock.zone, replace=True)
            for years in range(1, 6):
                stored.append([replace(event, time=event.time + years * 365 * DAY) for event in year], {})
                if years in (1, 5):
                    slices, last = [], time.process_time()
                    for _ in rebuild(stored):
                        slices.append(-last + (last := time.process_time()))
                    seconds.append(sum(slices))
                    print(
                        f"{size} home, {years} x {len(year)} events: {seconds[-1]:.1f} CPU s, "
                        f"longest stall {max(slices):.2f} s"
                    )
        print(f"five years take {seconds[1] / seconds[0]:.2f} times as long as one")


PARTS = {part.__name__: part for part in (journal, accuracy, writes, start)}


@click.command(help=__doc__)
@click.argument("parts", type=click.Choice(list(PARTS)), nargs=-1)
@click.option("--seed", default=11)
def main(parts: tuple[str, ...], seed: int) -> None:
    for name in parts or PARTS:
        with tempfile.TemporaryDirectory(dir=".") as folder:  # /tmp may be in memory
            PARTS[name](Path(folder), seed)


if __name__ == "__main__":
    main()
