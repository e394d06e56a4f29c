"""HR@1 of simulated households that, after two weeks with their switches, do everything through the list."""

from dataclasses import replace
from datetime import UTC
from statistics import mean

import click

from edgerec.engine import Engine
from edgerec.home.clock import DAY
from edgerec.simulation.simulate import FAMILY, MONDAY, simulate
from firmware_bridge.event import Event
from tests.support.pressing import live_through_the_list

BY_HAND, PRESSING, CHANGED = 14, 74, 95  # the days on which each stage ends
STYLE = replace(FAMILY, details=False)


def home(seed: int) -> list[Event]:
    """After two months of presses, the same house is lived in with another seed's habits."""
    changed = [e for e in simulate(seed + 1000, CHANGED, STYLE) if e.time >= MONDAY + PRESSING * DAY]
    return [e for e in simulate(seed, PRESSING, STYLE) if e.time < MONDAY + PRESSING * DAY] + changed


@click.command(help=__doc__)
@click.option("--homes", default=3, show_default=True)
def main(homes: int) -> None:
    histories = [home(seed) for seed in range(7000, 7000 + homes)]
    spans = {
        "weeks 1 and 2": (BY_HAND, BY_HAND + 14),
        "the last two of two months": (PRESSING - 14, PRESSING),
        "first week of new habits": (PRESSING, PRESSING + 7),
        "third week": (CHANGED - 7, CHANGED),
    }
    for answer in (None, "press", "accept"):
        hits = [
            ((time - MONDAY) / DAY, hit)
            for events in histories
            for time, hit in live_through_the_list(Engine(None, UTC), events, MONDAY + BY_HAND * DAY, answer)
        ]
        rates = (
            f"{title} {mean(hit for day, hit in hits if first <= day < last):.3f}"
            for title, (first, last) in spans.items()
        )
        print(f"{answer or 'switches'}: {'; '.join(rates)}", flush=True)


if __name__ == "__main__":
    main()
