import pytest

from edgerec.home.action import Action
from edgerec.home.answers import entry_answered
from edgerec.home.clock import DAY
from edgerec.home.viewer import HOUSEHOLD
from edgerec.recommend.routines import find_routine
from edgerec.simulation.simulate import MONDAY
from firmware_bridge.event import Event
from tests.support.helpers import at, engine_after
from tests.support.regular_home import HOMECOMING, HOUR, ORANGE, regular_day, regular_days

STEPS = [step[:2] for step in HOMECOMING]


def door_opens(day, hour=18):
    return at(day * DAY + hour * HOUR, "binary_sensor.front_door", "on")


def coming_home(days=10, hour=18, more=(), **options):
    """An engine at the moment when the door opens."""
    morning = [event for event in regular_day(days, **options) if event.time < MONDAY + days * DAY + 9 * HOUR]
    events = [*regular_days(days, **options), *morning, *more, door_opens(days, hour)]
    return engine_after(sorted(events, key=lambda event: event.time))


def offered(engine, later=1, **viewer):
    routines = engine.recommend(engine.home.time + later, **viewer).routines
    return [[(step.device, step.state) for step in routine.steps] for routine in routines]


@pytest.mark.parametrize("days", [4, 10, 40])
def test_a_homecoming_is_one_entry_when_the_door_opens(days):
    engine = coming_home(days)
    assert offered(engine) == [STEPS]
    (routine,) = engine.recommend(engine.home.time).routines
    assert routine.label == "Turn on Hall, turn on Sofa and 3 more"
    assert [step.details for step in routine.steps] == [None, ORANGE, None, None, None]
    assert offered(engine, later=600) == []


def test_it_is_not_offered_on_leaving_or_before_the_door_opens():
    events = regular_days(10)
    assert offered(engine_after([*events, regular_day(10)[0], door_opens(10, hour=8)])) == []
    engine = engine_after([*events, *regular_day(10)[:4]])
    assert engine.recommend(MONDAY + 10 * DAY + 17.9 * HOUR).routines == []


def test_coming_home_at_an_unusual_hour_is_still_coming_home():
    assert offered(coming_home(hour=14)) == [STEPS]


def test_once_begun_its_remaining_steps_are_offered_under_the_same_id():
    engine = coming_home()
    first = engine.recommend(engine.home.time).routines[0].id
    assert first == coming_home(12).recommend(door_opens(12).time).routines[0].id
    for done, (device, state) in enumerate(STEPS, 1):
        engine.observe(Event(engine.home.time + 20, device, state))
        assert offered(engine) == ([STEPS[done:]] if done < 4 else [])
        assert all(routine.id == first for routine in engine.recommend(engine.home.time).routines)


def test_a_routine_without_a_cue_is_offered_at_its_usual_time():
    engine = engine_after([*regular_days(10), *regular_day(10)[:-5]])
    assert engine.recommend(MONDAY + 10 * DAY + 20 * HOUR).routines == []
    (routine,) = engine.recommend(MONDAY + 10 * DAY + 22.5 * HOUR).routines
    assert [step.state for step in routine.steps] == ["off", "off", "off", "off", "locked"]


def test_it_holds_only_steps_that_are_possible_free_and_not_refused():
    risky = [("lock.back", "unlocked", "locked"), ("switch.heater", "on", "off")]
    doors = [event for event in regular_days(10) if event.device == "light.hall"]
    more = [
        Event(event.time + 3 + i, device, start if event.state == "on" else end, cause="person")
        for event in doors
        for i, (device, start, end) in enumerate(risky)
    ]
    more += [at(10 * DAY + 12 * HOUR, "light.counter", "unavailable")]
    more += [Action("light.sofa", "state", "on").answered("never", MONDAY + 10 * DAY + 12 * HOUR)]
    assert offered(coming_home(more=more)) == [[STEPS[0], STEPS[2], STEPS[3]]]


def test_it_is_for_its_own_people_and_for_the_viewers_room():
    engine = coming_home(user="a", more=[at(DAY + 12 * HOUR, "light.office", "on", user="b")])
    assert offered(engine, person="a") == offered(engine, person="new") == [STEPS]
    assert offered(engine, person="b") == []
    assert offered(engine, area="living_room") == [STEPS[1:3]]
    assert offered(engine, area="Hall") == []
    assert offered(engine, area="New room") == [STEPS]


@pytest.mark.parametrize(("answer", "tomorrow"), [("dismiss", [STEPS]), ("never", [])])
def test_an_answer_hides_it_from_that_person(answer, tomorrow):
    engine = coming_home()
    routine_id = engine.recommend(engine.home.time).routines[0].id
    engine.step(entry_answered(routine_id, answer, engine.home.time, "a"))
    assert offered(engine, person="a") == [] and offered(engine, person="b") == [STEPS]
    for event in [*regular_day(10)[-10:], *regular_day(11)[:4], door_opens(11)]:
        engine.step(event)
    assert offered(engine, person="a") == tomorrow
    engine.step(entry_answered(routine_id, "restore", engine.home.time, "a"))
    assert offered(engine, person="a") == [STEPS]


def test_never_outlasts_the_loss_of_a_step():
    engine = coming_home(5)
    engine.step(
        entry_answered(engine.recommend(engine.home.time).routines[0].id, "never", engine.home.time, "a")
    )
    shorter = regular_days(10, first=6, without=[STEPS[-1]])
    for event in [*regular_day(5)[-10:], *shorter, *regular_day(16)[:4], door_opens(16)]:
        engine.step(event)
    assert offered(engine) == [STEPS[:-1]] and offered(engine, person="a") == []


def test_nothing_is_offered_while_paused():
    engine = coming_home()
    engine.step(Event(engine.home.time, "", "", feedback="pause"))
    assert offered(engine) == []


def test_a_routine_can_be_pressed_after_its_moment():
    engine = coming_home()
    routine, later = engine.recommend(engine.home.time).routines[0], engine.home.time + HOUR
    assert find_routine(engine.home, routine.id, later, engine.trust, HOUSEHOLD).steps == routine.steps
    assert find_routine(engine.home, "unknown", later, engine.trust, HOUSEHOLD) is None
