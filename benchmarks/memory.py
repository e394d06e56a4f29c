"""Peak memory and CPU time of the commands on long histories.

    python -m benchmarks.memory [--events 1400000] [--home years] [--format journal] [COMMAND ...]

`years` is the large home of `sized_home(250, 1750, …)` for as long as it takes: 1.4 million events are
2.8 years and 140,000 actions. `chatty` is that home with 200 binary sensors and 100 thermometers more, which
bring it to 20,000 events a day. The history is written to `--folder`, and is used again if it is there.
"""

import heapq
import random
import tempfile
from collections.abc import Iterator
from itertools import count, islice
from operator import attrgetter
from pathlib import Path

import click
import msgspec

from benchmarks.speed.bench import edgerec
from edgerec.home.clock import DAY
from edgerec.importers.spool import in_parts
from edgerec.journal.store import Journal
from firmware_bridge.event import Event
from tests.support import history_files
from tests.support.helpers import write_csv
from tests.support.sized_homes import START, sized_home

PERIOD = 70  # days of the large home, which are repeated
A_DAY = {"years": 1370, "chatty": 20_000}  # events


def history(home: str, events: int) -> Iterator[Event]:
    """It ends at about the time at which `sized_home` begins."""
    start = START - (events // A_DAY[home] // PERIOD + 1) * PERIOD * DAY
    period = sized_home(250, 1750, PERIOD)
    repeated = (
        Event(round(event.time - START + start + number * PERIOD * DAY, 3), event.device, event.state)
        for number in count()
        for event in period
    )
    if home == "chatty":
        repeated = heapq.merge(repeated, chatter(start), key=attrgetter("time"))
    for number, event in enumerate(islice(repeated, events)):
        yield Event(event.time, event.device, event.state, id=f"e{number:08}")


def chatter(start: float) -> Iterator[Event]:
    rng, on, step = random.Random(0), set(), DAY / (A_DAY["chatty"] - A_DAY["years"])
    for number in count():
        time, sensor = round(start + number * step, 3), int(rng.random() * 300)
        if sensor < 100:
            yield Event(time, f"sensor.t{sensor}", f"{15 + 10 * rng.random():.1f}")
        else:
            on ^= {sensor}
            yield Event(time, f"binary_sensor.c{sensor}", "on" if sensor in on else "off")


def write_journal(path: Path, events: Iterator[Event]) -> None:
    with Journal(path, create=True) as journal:
        for part in in_parts(events, 25_000):
            journal.append(part, {})


def write_jsonl(path: Path, events: Iterator[Event]) -> None:
    with path.open("wb") as stream:
        stream.writelines(map(msgspec.json.Encoder().encode_lines, in_parts(events)))


WRITERS = {
    "journal": write_journal,
    "csv": write_csv,
    "jsonl": write_jsonl,
    "recorder": history_files.write_recorder,
    "capture": history_files.write_capture,
}


@click.command()
@click.option("--events", default=1_400_000)
@click.option("--home", type=click.Choice(list(A_DAY)), default="years")
@click.option("--format", "kind", type=click.Choice(list(WRITERS)), default="journal")
@click.option("--folder", type=click.Path(path_type=Path))
@click.argument("commands", nargs=-1)
def main(events: int, home: str, kind: str, folder: Path | None, commands: tuple[str, ...]) -> None:
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        path = (folder or Path(scratch)) / f"{home}-{events}.{kind}"
        if not path.exists():
            WRITERS[kind](path, history(home, events))
        lines = {
            "inspect": (path, "--json"),
            "evaluate": (path,),
            "report": (path, "--out", f"{scratch}/report.html"),
            "import": (path, "--state-dir", f"{scratch}/state"),
            "replay": (path, "--since", "2100-01-01"),
        }
        if kind == "journal":
            lines |= {"doctor": ("--state-dir", path), "device list": ("--state-dir", path)}
        for name in commands or lines:
            run = edgerec(*name.split(), *lines[name])
            print(f"{path.name}, {name}: {run.peak_mib:.0f} MiB, {run.cpu_seconds:.0f} s of CPU", flush=True)


if __name__ == "__main__":
    main()
