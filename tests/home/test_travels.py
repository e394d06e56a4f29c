"""A blind that says "closed" first, and then reports its positions, does not unsettle the list."""

import random

from edgerec.home.clock import DAY
from edgerec.simulation.simulate import MONDAY
from tests.support.helpers import at, engine_after

OWN = {"route": "zigbee2mqtt", "kind": "control"}


def travel(start, end, positions):
    return [
        at(start, "blind", end, **OWN),
        *(at(start + 2 * i, "blind", str(p), property="position", **OWN) for i, p in enumerate(positions, 1)),
    ]


def evenings(days):
    rng, events = random.Random(0), []
    for day in range(days):
        morning, evening = (day * DAY + hour * 3600 + rng.gauss(0, 1500) for hour in (7, 20))
        events += [
            *travel(morning, "open", (20, 60, 100)),
            at(morning + 900, "light.hall", "on"),
            at(morning + 2000, "light.hall", "off"),
        ]
        events += travel(evening, "closed", (rng.randrange(70, 90), rng.randrange(20, 60), 0))
        events += [
            at(evening + rng.uniform(15, 50), "light.sofa", "on"),
            at(evening + rng.uniform(5000, 9000), "light.sofa", "off"),
        ]
    return events


def test_the_next_entry_stays_while_it_travels():
    start = 25 * DAY + 20 * 3600
    engine, firsts = engine_after([*evenings(25), *travel(start - 40_000, "open", (50, 100))]), []
    for event in travel(start, "closed", (85, 65, 45, 25, 0)):
        engine.step(event)
        firsts.append(engine.recommend(event.time).recommendations[0])
    assert {entry.device for entry in firsts} == {"light.sofa"} and min(
        entry.probability for entry in firsts
    ) > 0.8


def test_a_blind_that_stops_short_is_learnt_where_it_stopped():
    engine = engine_after(
        [*travel(0, "closed", (50, 0)), *travel(500, "open", (50, 100)), *travel(900, "closed", (80, 40))]
    )
    assert {entry.state for entry in engine.recommend(MONDAY + 920).recommendations} == {"open", "closed"}
    assert [entry.state.name for entry in engine.home.window.entries] == ["closed", "open", "position 40%"]
