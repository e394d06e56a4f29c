"""What the parts share: the homes, their files, and timed processes."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import psutil

from firmware_bridge.event import Event
from tests.support.helpers import write_csv
from tests.support.sized_homes import sized_home

# Controls, sensors and days.
SIZES = {"small": (10, 10, 7), "tenth": (250, 1750, 36.5), "large": (250, 1750, 365)}
BROKER = "allow_anonymous true\nset_tcp_nodelay true\nmax_queued_messages 0"


class Bench:
    def __init__(self, folder: Path, seed: int) -> None:
        self.folder, self.seed = folder, seed
        self._homes: dict[str, list[Event]] = {}
        self._fresh = 0

    def events(self, size: str) -> list[Event]:
        if size not in self._homes:
            self._homes[size] = sized_home(*SIZES[size], self.seed)
        return self._homes[size]

    def csv(self, size: str) -> Path:
        path = self.folder / f"{size}.csv"
        return path if path.exists() else write_csv(path, self.events(size))

    def fresh(self) -> Path:
        self._fresh += 1
        return self.folder / f"state-{self._fresh}"

    def state(self, size: str) -> Path:
        """A new state folder that holds this home's past."""
        edgerec("import", self.csv(size), "--state-dir", state := self.fresh())
        return state


class Run(NamedTuple):
    seconds: float
    peak_mib: float
    cpu_seconds: float


def python(*arguments: object, folder: Path | None = None) -> Run:
    """Through a small process in between, since a child's peak memory starts at its parent's."""
    script = (
        "import os, subprocess, sys, time; start = time.perf_counter();"
        "child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL);"
        "_, status, usage = os.wait4(child.pid, 0);"
        "print(time.perf_counter() - start, usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime);"
        "sys.exit(status != 0)"
    )
    command = [sys.executable, "-c", script, sys.executable, *map(str, arguments)]
    done = subprocess.run(
        command, cwd=folder, capture_output=True, text=True, env=os.environ | {"EDGEREC_TIMEZONE": "UTC"}
    )
    assert done.returncode == 0, done.stderr
    return Run(*map(float, done.stdout.split()))


def edgerec(*arguments: object, folder: Path | None = None) -> Run:
    """`folder` may hold the source of another release."""
    return python("-m", "edgerec", *arguments, folder=folder)


@contextmanager
def running(program: str, *arguments: object) -> Iterator[psutil.Process]:
    """One of `floors`, once it has said that it is ready."""
    command = [sys.executable, "-c", program, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline()
            yield psutil.Process(process.pid)
        finally:
            process.kill()


def resident(pid: int) -> float:
    return psutil.Process(pid).memory_info().rss / 2**20
