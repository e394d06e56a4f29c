"""Times cases in turns, so that a slow minute hits all alike, and prints each beside its floor."""

import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import NamedTuple

Cases = dict[str, Callable[[], float]]


class Timing(NamedTuple):
    """In milliseconds. `loop` is the CPU time of the daemon's loop, in which it can take no other event."""

    wait: float
    loop: float
    longest_loop: float


def in_turns(cases: Cases, rounds: int, pause: float = 0.0, daemon: int | None = None) -> dict[str, Timing]:
    """Each case returns its seconds. Gives medians, after a round to warm up. `daemon` is a process id."""
    found: dict[str, list[tuple[float, float]]] = {name: [] for name in cases}
    for _ in range(rounds + 1):
        for name, case in cases.items():
            before, seconds = _loop_time(daemon), case()
            time.sleep(pause)  # so that no case's clearing up is charged to the next
            found[name].append((seconds * 1e3, _loop_time(daemon) - before))
    columns = {name: zip(*rows[1:], strict=True) for name, rows in found.items()}
    return {
        name: Timing(median(waits), median(loops), max(loops)) for name, (waits, loops) in columns.items()
    }


def show(timings: dict[str, Timing]) -> None:
    """The first is the floor of the others."""
    (floor_name, floor), *others = timings.items()
    for name, ours in others:
        ratio = f"{ours.wait / floor.wait:5.1f}x {floor_name}'s {floor.wait:.2f}"
        loop = f"loop {ours.loop:.1f} ms, at most {ours.longest_loop:.1f}" if ours.longest_loop else ""
        print(f"    {name:44}{ours.wait:8.2f} ms, {ratio:34}{loop}".rstrip(), flush=True)


def _loop_time(daemon: int | None) -> float:
    """The loop runs on the main thread, whose nanoseconds Linux tells here."""
    path = Path(f"/proc/{daemon}/task/{daemon}/schedstat")
    return int(path.read_text().split()[0]) / 1e6 if daemon and path.exists() else 0.0
