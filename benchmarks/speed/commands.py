"""The commands and importers as processes, from their start to their end."""

from datetime import UTC, datetime
from pathlib import Path
from statistics import median

import msgspec

from benchmarks.speed import floors
from benchmarks.speed.bench import BROKER, Bench, Run, edgerec, python
from tests.support import history_files as files
from tests.support.brokers import mosquitto
from tests.support.helpers import write_csv


def write_jsonl(path: Path, events: list) -> None:
    path.write_bytes(msgspec.json.Encoder().encode_lines(events))


WRITERS = {
    "event CSV": write_csv,
    "JSON Lines": write_jsonl,
    "recorder": files.write_recorder,
    "activity.csv": files.write_activity,
    "history.csv": files.write_history,
    "capture": files.write_capture,
}


def measure_start(bench: Bench) -> None:
    runs = [(python("-c", "import click").seconds, edgerec("--help").seconds) for _ in range(21)]
    floor, ours = map(median, zip(*runs, strict=True))
    print(f"  edgerec --help: {ours * 1e3:.0f} ms, {ours / floor:.2f}x importing click")


def measure_csv(bench: Bench) -> None:
    for size in ("small", "large"):
        path = bench.csv(size)
        runs = [
            (
                python("-c", floors.CSV, path),
                edgerec("inspect", path),
                edgerec("import", path, "--state-dir", bench.fresh()),
            )
            for _ in range(3)
        ]
        floor, *ours = (median(run.seconds for run in found) for found in zip(*runs, strict=True))
        for name, seconds in zip(("inspect", "import"), ours, strict=True):
            print(f"  {size} home, {name}: {seconds:.2f} s, {seconds / floor:.1f}x the floor's {floor:.2f}")


def measure_importers(bench: Bench) -> None:
    for name, write in WRITERS.items():
        runs = []
        for size in ("small", "tenth", "large"):
            write(path := bench.fresh(), bench.events(size))
            runs.append(edgerec("import", path, "--state-dir", bench.fresh()))
            path.unlink()
        show(f"import {name}", runs)


def measure_commands(bench: Bench) -> None:
    runs: dict[str, list[Run]] = {}
    for size in ("small", "tenth", "large"):
        path, state, out = bench.csv(size), bench.state(size), bench.fresh()
        since = datetime.fromtimestamp(bench.events(size)[-1].time - 86_400, UTC).isoformat()
        with mosquitto(settings=BROKER) as port:
            broker = ("--broker", f"127.0.0.1:{port}")
            for name, arguments in {
                "inspect": (path, "--json"),
                "evaluate": (path,),
                "replay": (path, "--since", since),
                "report": (path, "--out", f"{out}.html"),
                "train": (path, "--out", f"{out}.pt"),
                "export": (f"{out}.pt", "--out", f"{out}.onnx"),
                "doctor": (*broker, "--state-dir", state, "--listen", 0),
                "clear": broker,
                "history export": ("--state-dir", state, "--out", f"{out}.sqlite"),
                "history forget": ("--state-dir", state, "--device", "light.l1"),
            }.items():
                runs.setdefault(name, []).append(edgerec(*name.split(), *arguments))
    for name, found in runs.items():
        show(name, found)
    print(f"  {'demo':20} {edgerec('demo', '--pause', 0).seconds:.1f} s")


def show(name: str, runs: list[Run]) -> None:
    small, tenth, large = runs
    print(
        f"  {name:20} small {small.seconds:5.2f} s; large {large.seconds:5.1f} s, {large.peak_mib:4.0f} MiB, "
        f"{large.seconds / tenth.seconds:4.1f}x a tenth of it",
        flush=True,
    )
