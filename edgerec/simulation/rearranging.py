"""Abrupt changes of habit: now and then, two lamps trade places."""

import random

from msgspec.structs import replace

from edgerec.home.clock import DAY
from firmware_bridge.event import Event


def rearrange(events: list[Event], rng: random.Random) -> list[Event]:
    """Swaps the names of two lamps from some moment on, every few weeks in some homes and never in others."""
    rate = 1 / (rng.choice((15, 40, 150, 1000)) * DAY)
    due = rng.expovariate(rate)
    names: dict[str, str] = {}  # by each lamp's first name, the name that it reports under now
    log = []
    for event in events:
        if event.device.startswith("light."):
            names.setdefault(event.device, event.device)
            if event.time > due and event.state != "off":
                other = rng.choice(list(names))
                names[event.device], names[other] = names[other], names[event.device]
                due += rng.expovariate(rate)
            event = replace(event, device=names[event.device])
        log.append(event)
    return log
