"""How many left-out steps get a reminder in time, how many reminders come otherwise, and what routines save.

python -m benchmarks.reminders [FIRST_SEED [HOMES]]. The settings were chosen on seeds below 100.
"""

import dataclasses
import random
import sys
from collections import Counter
from datetime import UTC, tzinfo
from pathlib import Path
from statistics import mean, median
from zoneinfo import ZoneInfo

from edgerec.evaluation.assistance import assistance, shown_in
from edgerec.evaluation.timeline import Timeline
from edgerec.home.clock import DAY
from edgerec.home.patterns.days import date_of, start_of
from edgerec.importers.history import History, load_history
from edgerec.simulation.household import Lapse
from edgerec.simulation.simulate import FAMILY, MONDAY, simulate, simulate_home
from edgerec.simulation.style import Style
from firmware_bridge.event import Event
from tests.support.helpers import HOMES

DAYS, LEARNING = 49, 14 * DAY
IN_TIME = 45 * 60
LEFT_OUT = 0.1  # of the days, for a habit that is added to a real home


def timeline_of(events: list[Event], zone: tzinfo = UTC, *, all_changes: bool = False) -> Timeline:
    return Timeline(History("benchmark", events, zone), all_changes=all_changes)


def reminded(timeline: Timeline, lapses: list[Lapse]) -> list[tuple[Lapse, bool]]:
    """Each lapse after the first two weeks, and whether a reminder of its device stood within 45 minutes."""
    start = timeline.history.events[0].time + LEARNING
    shown = [(now, {reminder.device for reminder in due}) for now, _, due in shown_in(timeline, start) if due]
    return [
        (lapse, any(0 <= now - lapse.time <= IN_TIME and lapse.device in devices for now, devices in shown))
        for lapse in lapses
        if start < lapse.time < timeline.history.events[-1].time - IN_TIME
    ]


def share(found: list[bool]) -> str:
    return f"{sum(found) / max(len(found), 1):.0%} of {len(found)}"


def family_lapses(seeds: range) -> None:
    """A step counts as steady if its action is taken once or twice a day, as a lock's or a blind's is."""
    steady: dict[str, list[bool]] = {}
    every = []
    for seed in seeds:
        home = simulate_home(seed, DAYS, FAMILY)
        counts = Counter((event.device, event.state) for event in home.events)
        for lapse, found in reminded(timeline_of(home.events), home.lapses):
            every.append(found)
            if 0.8 <= counts[lapse.device, lapse.state] / (DAYS - len(home.holidays)) <= 2:
                steady.setdefault(lapse.occasion, []).append(found)
    print("Left-out steps in the family's home, reminded within 45 minutes")
    print(f"  steady steps: {share([found for some in steady.values() for found in some])}", end="; ")
    print(", ".join(f"{occasion} {share(found)}" for occasion, found in sorted(steady.items())))
    print(f"  all steps: {share(every)}")


def with_lock(history: History, minutes: float, rng: random.Random) -> tuple[list[Event], list[Lapse]]:
    """Adds a lock that is opened each morning and locked at about 22:30, on the days with any action."""
    lived = sorted({date_of(change.time, history.zone) for change in Timeline(history).people})
    whereabouts = [event for event in history.events if event.device.startswith("person.")]
    added, lapses = [], []
    for day in lived:
        start = start_of(day, history.zone)
        night = start + 18.5 * 3600 + rng.gauss(0, minutes * 60)
        added.append(Event(start + rng.uniform(3, 5) * 3600, "lock.back_door", "unlocked"))
        latest = [event.state for event in whereabouts if event.time < night][-1:]
        if latest not in ([], ["home"], ["on"]):
            continue  # nobody is there to lock it, or to forget to
        if rng.random() < LEFT_OUT:
            lapses.append(Lapse(night, "lock.back_door", "locked", "bedtime"))
        else:
            added.append(Event(night, "lock.back_door", "locked"))
    return sorted([*history.events, *added], key=lambda event: event.time), lapses


def real_homes(seed: int) -> None:
    histories = [load_history(path, ZoneInfo("Europe/Berlin")) for path in sorted(HOMES.glob("*.csv"))]
    print("Real homes, untouched: reminders a week, and with --all-changes")
    for history in histories:
        start = history.events[0].time
        found = [assistance(Timeline(history, all_changes=all_), start) for all_ in (False, True)]
        print(f"  {Path(history.name).stem}:", *(one["reminders"]["per_week"] for one in found))
    print("Real homes with a nightly lock added, and left out now and then")
    for minutes in (10, 20):
        found = []
        for history in histories:
            events, lapses = with_lock(history, minutes, random.Random(seed + minutes))
            timeline = timeline_of(events, history.zone)
            found += [ok for _, ok in reminded(timeline, lapses)]
        print(f"  its time varies by {minutes} minutes: {share(found)}")


def untouched(seeds: range) -> None:
    """Homes in which nobody leaves out a step of a routine. They still leave lights on."""
    figures = []
    for seed in seeds:
        style = dataclasses.replace(Style.draw(random.Random(seed)), routines=0, forgetful=0, unrelated=0)
        timeline = timeline_of(simulate(seed, DAYS, style), all_changes=True)
        figures.append(assistance(timeline, MONDAY + LEARNING))
    report("Drawn homes without routines, --all-changes", figures)
    careful = dataclasses.replace(FAMILY, forgetful=0)
    figures = [
        assistance(timeline_of(simulate(seed, DAYS, careful)), MONDAY + LEARNING) for seed in seeds[:3]
    ]
    report("The family's home with nothing left out", figures)


def report(title: str, figures: list[dict]) -> None:
    rates = sorted(one["reminders"]["per_week"] for one in figures)
    total = sum((Counter(one["routines"]) for one in figures), Counter())
    print(
        title + "\n"
        f"  reminders a week: median {median(rates):.1f}, mean {mean(rates):.1f}, most {rates[-1]:.1f}"
    )
    followed, saved = total["followed"] / max(total["offers"], 1), total["presses_saved"] / total["actions"]
    print(f"  routines: {followed:.0%} of {total['offers']} offers followed, {saved:.0%} of presses saved")


if __name__ == "__main__":
    first, count = (*map(int, sys.argv[1:]), *(9000, 5)[len(sys.argv) - 1 :])
    family_lapses(range(first, first + count))
    real_homes(first)
    untouched(range(first, first + count))
