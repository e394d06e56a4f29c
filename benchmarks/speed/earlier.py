"""A rebuild, `evaluate` and `report` on the large year, beside release 0.2.0 from this repository."""

import os
import subprocess
import time
from pathlib import Path

from benchmarks.speed.bench import BROKER, Bench, edgerec
from tests.support.brokers import Client, daemon, mosquitto

COMMIT = "3a9f51d"
ROOT = Path(__file__).resolve().parents[2]


def measure(bench: Bench) -> None:
    earlier, path = bench.fresh(), bench.csv("large")
    earlier.mkdir()
    archive = subprocess.check_output(["git", "archive", COMMIT], cwd=ROOT)
    subprocess.run(["tar", "-x"], input=archive, cwd=earlier, check=True)

    def rebuild(source: Path) -> float:
        edgerec("import", path, "--state-dir", state := bench.fresh(), folder=source)
        with mosquitto(settings=BROKER) as port, Client(port) as client:
            start = time.perf_counter()
            with daemon(port, state, "--clock", "events", env=os.environ | {"PYTHONPATH": str(source)}):
                client.lists.get(timeout=600)
                return time.perf_counter() - start

    def evaluate(source: Path) -> float:
        return edgerec("evaluate", path, folder=source).seconds

    def report(source: Path) -> float:
        return edgerec("report", path, "--out", f"{bench.fresh()}.html", folder=source).seconds

    for work in (rebuild, evaluate, report):
        theirs, ours = work(earlier), work(ROOT)
        print(f"  {work.__name__}: {ours:.1f} s, {theirs / ours:.2f}x as fast as {theirs:.1f} s", flush=True)
