"""The faults of a real log: lost, late and flickering reports, outages, and odd state names."""

import random
from operator import attrgetter

from msgspec.structs import replace

from edgerec.home.clock import DAY
from firmware_bridge.event import Event


def distort(events: list[Event], rng: random.Random, noise: float) -> list[Event]:
    """`noise` is about the share of devices that have each fault."""
    devices = sorted({event.device for event in events})

    def some(share: float) -> list[str]:
        return [device for device in devices if rng.random() < share]

    # For some devices each: seconds of delay, the share of reports lost, and seconds between flickers.
    lag = {
        device: rng.choice((0.5, 2, 5, 20)) * rng.random() for device in some(rng.choice((0, 0, 4)) * noise)
    }
    lossy = {device: rng.uniform(0.02, 0.3) for device in some(noise)}
    flickers = {device: rng.choice((0.5, 3, 10, 60)) for device in some(noise / 2)}
    oddly_named = set(some(rng.choice((0, 0, 1)) * noise * 2))
    outage_days = {day for day in range(1000) if rng.random() < noise / 8}
    digits = rng.choice((0, 3, 3, 3))  # some logs keep whole seconds only

    log = []
    last: dict[str, Event] = {}
    for event in events:
        device = event.device
        if event.time // DAY in outage_days or (device in lossy and rng.random() < lossy[device]):
            continue
        state = (
            f"mode_{event.state}" if device in oddly_named and event.state in ("on", "off") else event.state
        )
        before = last.get(device)
        time = max(event.time + lag.get(device, 0), before.time if before else 0)
        log.append(replace(event, time=round(time, digits), state=state))
        while before and device in flickers and rng.random() < 0.3:
            for repeated in (before.state, state):
                time += flickers[device] * rng.lognormvariate(0, 0.7)
                log.append(replace(event, time=round(time, digits), state=repeated))
        last[device] = log[-1]
    return sorted(log, key=attrgetter("time"))
