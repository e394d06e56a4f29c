"""The CPU time of each dialect for a message that changes nothing: `python -m benchmarks.telemetry`."""

import contextlib
import json
import time
from collections.abc import Callable
from datetime import UTC

from firmware_bridge.router import DIALECTS, Router
from tests.support.telemetry import START, Message, telemetry


def _parse(topic: str, payload: bytes, retained: bool, now: float) -> None:
    with contextlib.suppress(ValueError):
        json.loads(payload)


def _microseconds(read: Callable[[str, bytes, bool, float], object], messages: list[Message]) -> float:
    start = time.process_time()
    for topic, payload in messages:
        read(topic, payload, False, START)
    return (time.process_time() - start) / len(messages) * 1e6


def main() -> None:
    print("µs of CPU a message, best of 5    devices  router  json.loads")
    for dialect in DIALECTS:
        for devices in (20, 2000):
            router = Router(UTC)
            setup, messages = telemetry(dialect, devices, 20_000, seed=1)
            _microseconds(router.read, setup)
            ours, floor = (
                min(_microseconds(read, messages) for _ in range(5)) for read in (router.read, _parse)
            )
            print(f"{dialect:33} {devices:7} {ours:7.1f} {floor:11.1f}")


if __name__ == "__main__":
    main()
