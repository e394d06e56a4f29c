"""Precision and recall of inferred automations, on simulated homes whose causes are hidden.

python -m benchmarks.automations [FIRST_SEED [HOMES]]. The settings were chosen on seeds below 300,
and on 5000 to 5059.
Each home also gets a punctual resident, and such residents are followed for years in homes of their own.
"""

import sys
import time
from collections import Counter
from datetime import UTC
from itertools import product
from operator import attrgetter
from statistics import median
from unittest import mock

import msgspec

from edgerec.home.automations.inference import AutomationInference
from edgerec.home.clock import DAY
from edgerec.home.tracker import HomeTracker
from edgerec.simulation import simulate as simulation
from edgerec.simulation.automations import install_automations
from edgerec.simulation.world import World
from firmware_bridge.event import Event
from tests.support.punctual_people import HABITS, SPREADS, TIME_STEPS, history, taken_for_automations

DAYS = 60
PERIODS = ((1, 1), (2, 3), (4, 7), (8, 14), (15, DAYS))

Tally = Counter[tuple[bool, bool]]  # by truth and verdict


class ExactDelays:
    """The world as an automation sees it, but that the delays which vary by 30% or more are exact."""

    def __init__(self, world: World) -> None:
        self._world = world

    def __getattr__(self, name: str) -> object:
        return getattr(self._world, name)

    def about(self, middle: float, spread: float = 0.6) -> float:
        return self._world.about(middle, 0.01 if spread in (0.3, 0.8) else spread)


def home(seed: int, *, exact: bool, faults: bool) -> list[Event]:
    def install(world: World, *others: object) -> None:
        install_automations(ExactDelays(world) if exact else world, *others)

    distort = simulation.distort
    with mock.patch.multiple(
        simulation,
        install_automations=install,
        distort=lambda events, rng, noise: distort(events, rng, noise * faults),
    ):
        events = simulation.simulate(seed, DAYS)
    return sorted(events + punctual_resident(seed), key=attrgetter("time"))


def punctual_resident(seed: int) -> list[Event]:
    """One of the punctual habits, on devices that the simulated home doesn't have."""
    kinds = list(product(HABITS, SPREADS, TIME_STEPS))
    events = history(*kinds[seed % len(kinds)], DAYS, seed)
    return [msgspec.structs.replace(event, device=f"{event.device}_punctual") for event in events]


def judge(events: list[Event]) -> list[Tally]:
    """For each day. What is merged into another action, such as a scene's lamps, gets no verdict."""
    tracker, days = HomeTracker(UTC), [Tally() for _ in range(DAYS + 1)]
    for event in events:
        change = tracker.step(msgspec.structs.replace(event, cause="unknown"))
        if change and change.role in ("person", "automation") and not change.amends:
            day = min(DAYS, int((event.time - simulation.MONDAY) // DAY))
            days[day][event.cause == "automation", change.role == "automation"] += 1
    return days


def figures(tally: Tally) -> tuple[float, float]:
    found = tally[True, True]
    return found / max(1, found + tally[False, True]), found / max(1, found + tally[True, False])


def accuracy(seeds: range, *, exact: bool, faults: bool) -> None:
    homes = [judge(home(seed, exact=exact, faults=faults)) for seed in seeds]
    totals = [sum(days, Tally()) for days in homes]
    each = [figures(total) for total in totals if total[True, True] + total[True, False] >= 100]
    pooled = sum(totals, Tally())
    print(f"{'exact' if exact else 'partly random'} delays, {'with' if faults else 'no'} faults in the log")
    print("  pooled: precision {:.3f}, recall {:.3f}".format(*figures(pooled)), end="; ")
    print(f"people's actions lost {pooled[False, True] / (pooled[False, True] + pooled[False, False]):.3f}")
    print(
        "  median home: {:.3f}, {:.3f};".format(*map(median, zip(*each, strict=True))),
        f"both at least .9 in {sum(min(pair) >= 0.9 for pair in each)} of {len(each)} homes with automations",
    )
    for first, last in PERIODS:
        period = sum((day for days in homes for day in days[first - 1 : last]), Tally())
        print(f"  days {first} to {last}:", "{:.3f}, {:.3f}".format(*figures(period)))


def punctual_people(seed: int) -> None:
    """Every habit, spread and rounding of the log, in homes without automations."""
    for days, seeds in ((30, 5), (3 * 365, 1)):
        histories = product(HABITS, SPREADS, TIME_STEPS, [days], range(seed, seed + seeds))
        verdicts = [taken_for_automations(history(*arguments)) for arguments in histories]
        kept = 1 - sum(map(sum, verdicts)) / sum(map(len, verdicts))
        worst = 1 - max(sum(one) / len(one) for one in verdicts)
        print(
            f"punctual people, {days} days: {kept:.4f} of actions kept; worst of {len(verdicts)}: {worst:.4f}"
        )


def speed(seeds: range, days: int) -> None:
    """Each figure is the extra time that a history takes with that method at work."""
    events = [
        [msgspec.structs.replace(e, cause="unknown") for e in simulation.simulate(s, days)] for s in seeds
    ]
    calls = Counter[str]()

    def run(**idle: object) -> float:
        with mock.patch.multiple(AutomationInference, rules=AutomationInference.rules, **idle):
            start = time.process_time()
            for log in events:
                take = HomeTracker(UTC).step
                for event in log:
                    take(event)
            return time.process_time() - start

    run(note=lambda *_: calls.update(["note"]), judge=lambda *_: calls.update(["judge"]))
    idle = min(run(note=lambda *_: None, judge=lambda *_: False) for _ in range(3))
    noting = min(run(judge=lambda *_: False) for _ in range(3))
    whole = min(run() for _ in range(3))
    note, judge = (noting - idle) / calls["note"], (whole - noting) / calls["judge"]
    print(f"{days} days: note {note * 1e6:.2f} µs, judge {judge * 1e6:.1f} µs", end="; ")
    print(f"deciding causes takes {whole / idle:.2f} times as long as without inference")


if __name__ == "__main__":
    first, count = (*map(int, sys.argv[1:]), *(7000, 60)[len(sys.argv) - 1 :])
    punctual_people(first)
    for exact, faults in ((False, True), (True, True), (False, False), (True, False)):
        accuracy(range(first, first + count), exact=exact, faults=faults)
    speed(range(first, first + 8), DAYS)
    speed(range(first, first + 2), 365)
