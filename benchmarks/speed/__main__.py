import os
import tempfile
from pathlib import Path

import click

from benchmarks import speed
from benchmarks.speed import api, card, commands, earlier, feed, messages, page, round_trip, viewers, web
from benchmarks.speed.bench import Bench, edgerec

PARTS = {
    "round-trip": round_trip.measure,
    "viewers": viewers.measure,
    "web": web.measure,
    "api": api.measure,
    "page": page.measure,
    "card": card.measure,
    "feed": feed.measure,
    "telemetry": messages.measure_telemetry,
    "backlog": messages.measure_backlog,
    "start": commands.measure_start,
    "csv": commands.measure_csv,
    "importers": commands.measure_importers,
    "commands": commands.measure_commands,
    "earlier": earlier.measure,
}


@click.command(help=speed.__doc__)
@click.argument("parts", type=click.Choice(list(PARTS)), nargs=-1)
@click.option("--seed", default=0, help="Draws the homes and the telemetry.")
def main(parts: tuple[str, ...], seed: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        # As in an installed package, no timed process compiles its modules.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ.setdefault("PYTHONPYCACHEPREFIX", f"{tempfile.gettempdir()}/edgerec-bytecode")
        edgerec("serve", "--help")
        bench = Bench(Path(folder), seed)
        for name in parts or PARTS:
            print(f"\n{name}", flush=True)
            PARTS[name](bench)


main()
