import pickle
import random
from dataclasses import replace

from edgerec.home.clock import DAY
from edgerec.home.patterns import change_log
from edgerec.home.viewer import HOUSEHOLD
from edgerec.recommend.reminders import reminders_for
from edgerec.recommend.routines import routines_for
from edgerec.simulation.simulate import FAMILY, simulate
from tests.support.helpers import at, engine_after, home_after
from tests.support.regular_home import regular_days


def test_what_is_offered_does_not_depend_on_what_was_asked_before():
    """A restored snapshot has lost all that was worked out, and must come to the same."""
    rng, engine, events = (
        random.Random(0),
        engine_after([]),
        simulate(0, 18, replace(FAMILY, forgetful=0.06)),
    )

    def offers(home, now):
        return routines_for(home, now, engine.trust, HOUSEHOLD), reminders_for(
            home, now, engine.trust, HOUSEHOLD
        )

    home, compared = engine.home, []
    for event in events:
        engine.step(event)
        if rng.random() < 0.0005:
            offers(home, home.time + rng.uniform(0, 2 * DAY))
        found = offers(home, home.time)
        if home.time > events[0].time + 10 * DAY and rng.random() < (0.01 if any(found) else 0.001):
            assert offers(pickle.loads(pickle.dumps(home)), home.time) == found
            compared.append(found)
    assert any(routines for routines, _ in compared) and any(reminders for _, reminders in compared)


def test_the_log_stops_growing():
    sizes = [len(pickle.dumps(home_after(regular_days(days)).patterns)) for days in (45, 90)]
    assert sizes[1] < 1.05 * sizes[0]


def test_a_flapping_device_leaves_room_for_the_others(monkeypatch):
    monkeypatch.setattr(change_log, "MAX_TRACK", 200)
    monkeypatch.setattr(change_log, "MAX_ENTRIES", 600)
    flaps = [at(i * 211, f"switch.relay_{i % 5}", ("on", "off")[i % 2]) for i in range(4000)]
    home = home_after(sorted([*regular_days(10), *flaps], key=lambda event: event.time))
    assert sum(len(track.times) for track in home.patterns._log.tracks.values()) <= 600
    assert any(len(routine.steps) >= 5 for routine in home.patterns.routines(home.time).by_id.values())
