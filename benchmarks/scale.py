"""A year of a very large home on the hub, and the cost of training, through the command line."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median, quantiles

import msgspec

from benchmarks.homes import sized_home
from tests.brokers import Client, daemon, mosquitto
from tests.helpers import write_csv


def peak_mib(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def edgerec(*arguments: object) -> tuple[float, float]:
    """Seconds and peak MiB."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "edgerec", *map(str, arguments), "--timezone", "UTC"]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, arguments
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def hub(folder: Path) -> None:
    events = sized_home(250, 1750, 365)
    past, live = write_csv(folder / "past.csv", events[:-3000]), events[-3000:]
    took, _ = edgerec("import", past, "--state-dir", folder)
    print(f"2,000 entities, 500 actions, a year. import: {took:.1f} s")
    with mosquitto() as port, Client(port) as client:
        for source, part in (("the journal", live[:1500]), ("a snapshot", live[1500:])):
            start = time.perf_counter()
            with daemon(port, folder, "--clock", "events") as process:
                client.wait_status("online", 600)
                ready, times = time.perf_counter() - start, []
                for event in part:
                    if not event.device.startswith("sensor."):  # a reading within its band gets no list
                        start = time.perf_counter()
                        client.send(msgspec.json.encode(event))
                        client.until(event.id)
                        times.append((time.perf_counter() - start) * 1e3)
                print(
                    f"  online from {source} in {ready:.1f} s; round trip, minutes' lists included: "
                    f"p50 {median(times):.2f} ms, p99 {quantiles(times, n=100)[-1]:.2f} ms; "
                    f"peak {peak_mib(process.pid):.0f} MiB"
                )
            client.wait_status("offline")


def training(folder: Path) -> None:
    for controls, sensors in ((25, 30), (250, 1750)):
        seconds = []
        for days in (36.5, 365):
            path = write_csv(folder / "home.csv", sized_home(controls, sensors, days))
            took, peak = edgerec("train", path, "--out", folder / "model.pt")
            seconds.append(took)
            print(f"train, {2 * controls} actions, {days} days: {took:.0f} s, peak {peak:.0f} MiB")
        print(f"  ten times the history: {seconds[1] / seconds[0]:.1f}x the time")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        hub(Path(name))
        training(Path(name))
