"""A hundred kills, the bytes written a day, and ten million events, on real processes."""

import tempfile
import time
from pathlib import Path

import click
import msgspec
import psutil
from msgspec.structs import replace

from benchmarks.speed.bench import BROKER, resident
from edgerec.home.clock import DAY
from edgerec.journal.schema import FILE, SNAPSHOT
from tests.support.brokers import Client, daemon, mosquitto
from tests.support.kills import survive_kills
from tests.support.sized_homes import sized_home

MIB = 1 << 20


def kills(folder: Path) -> None:
    repeats = survive_kills(folder, kills=100, count=10_000)
    print(
        f"100 kills during 10,000 events: journal and list equal a calm run's; {repeats} repeats were dropped"
    )


def writes(folder: Path) -> None:
    """Each event comes alone, as in a home, and has a commit of its own."""
    for count in (1400, 20_000):
        events, state = sized_home(25, 30, 15)[:count], folder / str(count)
        with mosquitto() as port, Client(port) as client, daemon(port, state) as process:
            client.wait_status("online")
            served = psutil.Process(process.pid)
            before = served.io_counters().write_bytes
            for event in events:
                client.send({"device": event.device, "state": event.state}).wait_for_publish()
                time.sleep(0.003)
            written = served.io_counters().write_bytes - before
        snapshot, journal = ((state / name).stat().st_size / MIB for name in (SNAPSHOT, FILE))
        print(
            f"{count} events: {written / MIB:.0f} MiB written; a snapshot is {snapshot:.1f} MiB; "
            f"the journal grew to {journal:.2f} MiB"
        )


def soak(folder: Path) -> None:
    year = [replace(event, id=None) for event in sized_home(25, 175, 365)]
    with (
        mosquitto(settings=BROKER) as port,
        Client(port) as client,
        daemon(port, folder / "soak", "--clock", "events") as process,
    ):
        client.wait_status("online")
        for number in range(20):
            for start in range(0, len(year), 5000):
                events = [replace(e, time=e.time + number * 365 * DAY) for e in year[start : start + 5000]]
                for event in events:
                    client.client.publish("edgerec/events", msgspec.json.encode(event))
                client.ask("event.pace", "press", f"{number}-{start}", time=events[-1].time)
                client.heard.clear()
            print(f"{(number + 1) * len(year):,} events: {resident(process.pid):.1f} MiB", flush=True)
        statistics = client.latest("edgerec/statistics", lambda s: s["events"] >= 20 * len(year))
        print(f"taken in: {statistics['events']:,}; dropped: {statistics['dropped']}")


@click.command(help=__doc__)
@click.argument("parts", type=click.Choice(["kills", "writes", "soak"]), nargs=-1)
def main(parts: tuple[str, ...]) -> None:
    for part in (kills, writes, soak):
        if not parts or part.__name__ in parts:
            with tempfile.TemporaryDirectory() as folder:
                part(Path(folder))


if __name__ == "__main__":
    main()
