"""Each viewer's list, routines and reminders through the Python API, beside the model's run alone."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from statistics import median

from benchmarks.speed.bench import Bench
from benchmarks.speed.furnished import HOMES, state_folder
from edgerec import Engine, load_history
from edgerec.home.clock import DAY
from edgerec.home.viewer import HOUSEHOLD
from edgerec.recommend.reminders import reminders_for
from edgerec.recommend.routines import routines_for
from edgerec.simulation.simulate import FAMILY, simulate
from firmware_bridge.event import Event

TIMED, LEARNT = 5000, 100_000  # events, at most


def measure(bench: Bench) -> None:
    homes = {size: load_history(state_folder(bench, size)).events for size in HOMES}
    homes["family"] = simulate(bench.seed, 60, FAMILY)  # the others have few routines, and nothing overdue
    for name, events in homes.items():
        times = _timed(events[-LEARNT - TIMED :])
        floor = median(times.pop("model"))
        search = times.pop("the day's search")
        print(f"  {name} home: the model {floor:.0f} µs; the day's search at most {max(search) / 1e3:.0f} ms")
        for what, found in times.items():
            print(f"    {what}: {median(found):.0f} µs, {median(found) / floor:.1f}x the model", flush=True)


def _timed(events: Sequence[Event]) -> dict[str, list[float]]:
    """Microseconds, after each of the last actions. The household's list comes first, as in the daemon."""
    engine, times = Engine(None, "UTC"), defaultdict(list)
    home, model = engine.home, engine.ranker.scorer
    reader, person, searched = model.info.reader(), None, 0.0

    def timed(what: str, function: Callable[[], object]) -> None:
        start = time.perf_counter()
        function()
        times[what].append((time.perf_counter() - start) * 1e6)

    for left, event in zip(range(len(events), 0, -1), events, strict=True):
        action = engine.observe(event)
        if action is None or action.cause != "person":
            continue
        now, person, area = home.time, action.user or person, home.devices.by_key[action.device].area
        if left > TIMED:
            continue
        if now > searched + DAY / 2:
            searched = now
            timed("the day's search", partial(home.patterns.routines, now))
        timed("routines", partial(routines_for, home, now, engine.trust, HOUSEHOLD))
        timed("reminders", partial(reminders_for, home, now, engine.trust, HOUSEHOLD))
        timed("the household's list", partial(engine.recommend, now))
        timed("a person's list", partial(engine.recommend, now, person=person))
        timed("a room's list", partial(engine.recommend, now, area=area))
        timed("model", partial(model.run, reader.read(home, now, shortlist=True).inputs))
    return times
