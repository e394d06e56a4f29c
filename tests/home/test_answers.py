"""Answers and owners' choices last, and belong to their person."""

import pytest

from edgerec.home.action import Action
from edgerec.home.choices import choice_event
from edgerec.home.clock import DAY
from edgerec.journal.forget import expire
from edgerec.journal.store import Journal
from edgerec.recommend.lasting import lasting_events
from edgerec.simulation.simulate import MONDAY
from firmware_bridge.device_record import DeviceRecord
from firmware_bridge.event import HOME_ASSISTANT, TRIGGERED
from tests.support.helpers import at, daily, engine_after

HUB, OWN = {"route": HOME_ASSISTANT, "arrival": 2e9}, {"route": "zigbee2mqtt", "kind": "control"}
HALL = Action("light.hall", "state", "on")


def listed(events, person=None):
    engine = engine_after(events, top_k=20)
    return {(e.device, e.state): e for e in engine.recommend(engine.home.time, person=person).recommendations}


def after_expiry(events, before, folder):
    with Journal(folder, create=True) as journal:
        journal.append(events, {})
        assert expire(journal, MONDAY + before, lasting_events(engine_after(events).home))
        return list(journal.events())


def toggled(key, start, count, **fields):
    return [at(start + i * 311 + i * i, key, ("on", "off")[i % 2], **fields) for i in range(count)]


@pytest.mark.parametrize("expiry", [False, True])
def test_never_holds_when_the_devices_own_topic_takes_over(expiry, tmp_path):
    both = sorted(
        [*toggled("zigbee2mqtt/plug", 0, 6, **OWN), *toggled("switch.plug", 0.01, 6, **HUB)],
        key=lambda e: e.time,
    )
    never, alone = (
        Action("switch.plug", "state", "on").answered("never", MONDAY + 5000),
        toggled("zigbee2mqtt/plug", DAY, 12, **OWN),
    )
    assert ("zigbee2mqtt/plug", "on") in listed([*both, *alone])
    events = [*both, never, *alone]
    assert not listed(after_expiry(events, DAY, tmp_path) if expiry else events)


@pytest.mark.parametrize("expiry", [False, True])
def test_never_follows_a_rename_and_leaves_the_old_name_free(expiry, tmp_path):
    events = [
        at(0, "light.a", "", about=DeviceRecord(identity="1"), **HUB),
        *toggled("light.a", 10, 2, **HUB),
    ]
    events += [at(900, "light.a", "on", feedback="never")]
    events += [
        at(1000 + i, key, "", about=DeviceRecord(identity=str(i + 1)), **HUB)
        for i, key in enumerate(("light.b", "light.a"))
    ]
    events += [*toggled("light.b", DAY, 2, **HUB), *toggled("light.a", 2 * DAY, 2, **HUB)]
    assert set(listed(after_expiry(events, DAY, tmp_path) if expiry else events)) == {("light.a", "on")}


def test_never_on_a_level_holds_for_the_values_near_it():
    volumes = [
        at(i * 600, "media_player.a", value, property="volume", **HUB)
        for i, value in enumerate(("70", "20", "40"), 1)
    ]
    never = Action("media_player.a", "volume", 65).answered("never", MONDAY)
    assert {state for _, state in listed([never, *volumes])} == {"volume 20%"}


def test_an_answer_is_its_persons_own_and_one_without_a_person_is_everybodys():
    events = daily(9, "light.hall")[:-4]
    now, name = events[-1].time, HALL.name
    own = [*events, HALL.answered("never", now, "a")]
    assert [name in listed(own, person) for person in ("a", "b", None)] == [False, True, True]
    assert name in listed([*own, HALL.answered("restore", now, "a")], "a")
    everybodys = [*events, HALL.answered("never", now), HALL.answered("restore", now, "a")]
    assert not any(name in listed(everybodys, person) for person in ("a", "b", None))
    dismissed = [*events, HALL.answered("dismiss", now, "a")]
    assert listed(dismissed, "a")[name].probability < listed(dismissed, "b")[name].probability / 5


def causes(events):
    engine = engine_after([])
    return [(taken.cause, taken.user) for taken in map(engine.observe, events) if taken]


def test_an_owner_can_say_who_works_a_device():
    punctual = [
        at(day * DAY + hour * 3600 + 0.1, "light.a", state)
        for day in range(12)
        for hour, state in ((7, "on"), (9, "off"))
    ]
    assert causes(punctual)[-1] == ("automation", None)
    start = [at(0, "light.a", "off", seed=True)]
    assert set(causes([*start, choice_event("worked_by", "light.a", "person", MONDAY), *punctual])) == {
        ("person", None)
    }
    program = choice_event("worked_by", "light.a", "program", MONDAY)
    assert set(causes([*start, program, *toggled("light.a", 9, 4)])) == {("automation", None)}
    assert not listed([*toggled("light.a", 9, 4), program])
    run = [
        at(5, "automation.a", TRIGGERED, kind="sensor", context_id="c", **HUB),
        at(5.1, "light.a", "on", context_id="c", **HUB),
    ]
    assert causes([*start, choice_event("worked_by", "light.a", "person", MONDAY), *run]) == [
        ("automation", None)
    ]


def test_an_owners_area_outlasts_what_events_say():
    events = [
        at(0, "light.a", "on", area="Hall"),
        choice_event("area", "light.a", "Study", MONDAY),
        at(9, "light.a", "off", area="Hall"),
    ]
    assert [engine_after(events[:end]).home.devices.by_key["light.a"].area for end in (1, 2, 3)] == [
        "Hall",
        "Study",
        "Study",
    ]


def test_a_press_is_its_persons_action_whoever_home_assistant_names():
    pressed = [HALL.answered("press", MONDAY, "a")]
    pressed += [
        at(0.1 * i, *HALL.name, command=i == 1, context_id="c", user="edgerec", cause="automation", **HUB)
        for i in (1, 2)
    ]
    assert causes([*pressed, at(20, "light.hall", "off", **HUB)]) == [("person", "a"), ("person", None)]
    assert causes([pressed[0], at(60, *HALL.name)]) == [("person", None)]


def test_an_undone_press_and_the_way_back_teach_nothing():
    start = toggled("light.hall", 0, 2)
    slip = [
        HALL.answered("press", MONDAY + 900, "a"),
        at(900.2, *HALL.name),
        HALL.answered("undo", MONDAY + 905, "a"),
        at(905.2, "light.hall", "off"),
    ]
    homes = [engine_after(events).home for events in (start, [*start, *slip])]
    for home in homes:
        home.advance(MONDAY + 2000)
    before, after = (
        (home.habits.lessons, home.actions.uses, home.window.count, home.devices.by_key["light.hall"].uses)
        for home in homes
    )
    assert before == after and set(listed([*start, *slip])) == {HALL.name}
