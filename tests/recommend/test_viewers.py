"""The lists of people and rooms."""

import pickle
import random
import zipfile
from datetime import UTC

import pytest
from msgspec.structs import replace

from edgerec.engine import Engine
from edgerec.home.clock import DAY
from edgerec.home.habits import shares, viewer_scopes
from edgerec.home.viewer import HOUSEHOLD, Viewer
from edgerec.recommend.model_file import ModelFile
from tests.support.helpers import RELEASED, at, daily, engine_after
from tests.support.sized_homes import overlay, timeline_of, with_unrelated_sensors


@pytest.fixture(scope="module")
def starter():
    return ModelFile.open(None)


def walker(seed, days=6, lamps=6):
    """Somebody goes from lamp to lamp, and a motion sensor fires 5 to 15 seconds before each is switched."""
    rng, events, time, lit = random.Random(seed), [], 0.0, set()
    while (time := time + 30 + rng.expovariate(1 / 900)) < days * DAY:
        lamp = rng.randrange(lamps)
        lit ^= {lamp}
        lead = rng.uniform(5, 15)
        events += [
            at(time - lead, f"binary_sensor.motion{lamp}", "on"),
            at(time - lead + 1, f"binary_sensor.motion{lamp}", "off"),
            at(time, f"light.lamp{lamp}", "on" if lamp in lit else "off"),
        ]
    return events


def hit_rates(starter, events, *viewers_of):
    """For each function from a target to a viewer: HR@1 of that viewer's lists, on the last 300 targets."""
    timeline = timeline_of(events)
    engine, targets = timeline.engine(1).with_model(starter), timeline.targets[-300:]
    hits = [0] * len(viewers_of)
    for index in engine.walk(events, [target.listed for target in targets]):
        target = targets[index]
        for number, viewer_of in enumerate(viewers_of):
            hits[number] += engine.rank(target.listed, viewer_of(target)).actions == [target.action]
    return [count / len(targets) for count in hits]


def listed(engine, **viewer):
    entries = engine.recommend(engine.home.time + 5, **viewer).recommendations
    return [(entry.device, entry.state, entry.probability) for entry in entries]


@pytest.mark.parametrize("areas", [True, False])
def test_a_room_or_person_is_served_as_well_as_in_a_home_of_their_own(starter, areas):
    parts = [walker(seed) for seed in range(6)]
    (alone,) = hit_rates(starter, parts[0], lambda target: HOUSEHOLD)

    def viewer(target):
        part = target.action.device[-1]
        return Viewer(None, f"PART {part}") if areas else Viewer(f"user {part}")

    household, own = hit_rates(starter, overlay(parts, areas=areas), lambda target: HOUSEHOLD, viewer)
    assert own > alone - 0.02 and own > household + 0.02


def test_unrelated_sensors_are_left_out_and_cost_next_to_nothing(starter):
    events = walker(0, days=8)
    noisy = with_unrelated_sensors(events, 200)
    clean_rate, noisy_rate = (hit_rates(starter, some, lambda t: HOUSEHOLD)[0] for some in (events, noisy))
    assert noisy_rate >= clean_rate - 0.015
    home = engine_after(noisy).home
    followed = [key for key, device in home.devices.by_key.items() if home.household.follows(device)]
    assert sum("motion" in key for key in followed) == 6 and sum("unrelated" in key for key in followed) <= 2


def test_a_new_person_or_room_gets_the_households_list(starter):
    engine = engine_after(overlay([daily(5, "light.hall"), daily(5, "light.desk", seed=1)]), starter)
    assert listed(engine) == listed(engine, person="guest") == listed(engine, area="attic") != []


def test_a_rooms_list_holds_its_devices_under_any_spelling_and_follows_a_move(starter):
    events = [
        replace(e, area="Living Room" if "hall" in e.device else "Bath") for e in daily(5, "light.hall")
    ]
    engine = engine_after(events, starter)
    assert [entry[:2] for entry in listed(engine, area="living_room")] == [("light.hall", "on")]
    engine.step(at(6 * DAY, "light.bath", "on", area="LIVING ROOM"))
    assert {entry[0] for entry in listed(engine, area="Living Room")} == {"light.hall", "light.bath"}
    assert {entry[0] for entry in listed(engine, area="bath")} == {"switch.kettle"}


def test_two_people_who_share_devices_each_get_their_own_habit(starter):
    """Both use both lamps, but after the front door one wants the hall's and the other the desk's."""
    rng, events = random.Random(0), []
    for day in range(40):
        order = rng.sample([("a", "hall", "desk"), ("b", "desk", "hall")], 2)
        for hour, (user, first, later) in enumerate(order, 17):
            start = day * DAY + hour * 3600
            steps = [(20, first, "on"), (300, first, "off"), (900, later, "on"), (1500, later, "off")]
            events += [at(start + i, "binary_sensor.front_door", s) for i, s in enumerate(("on", "off"))]
            events += [
                at(
                    start + delay,
                    f"light.{lamp}",
                    state,
                    user=user if rng.random() < 1 / 3 else None,
                    cause="person",
                )
                for delay, lamp, state in steps
            ]
    arrival = [
        at(40 * DAY + 17 * 3600 + i, "binary_sensor.front_door", s) for i, s in enumerate(("on", "off"))
    ]
    engine = engine_after(events + arrival, starter)
    assert [listed(engine, person=user)[0][0] for user in "ab"] == ["light.hall", "light.desk"]


def test_a_device_that_nobody_signs_stays_on_everybodys_list(starter):
    users = {"light.hall": "a", "light.bath": "b"}
    events = [replace(event, user=users.get(event.device)) for event in daily(10, "light.hall")]
    engine = engine_after([*events, at(10 * DAY + 7 * 3600, "switch.kettle", "on")], starter)
    assert [listed(engine, person=user)[0][:2] for user in "ab"] == [("switch.kettle", "off")] * 2


def test_asking_for_a_viewers_list_changes_no_later_list(starter):
    events = overlay([walker(seed, days=1) for seed in range(2)])
    asked, quiet = Engine(starter, UTC), engine_after(events, starter)
    for event in events:
        asked.step(event)
        asked.list_at(event.time, Viewer("user 0", "part 0"))
    assert listed(asked, person="user 0") == listed(quiet, person="user 0") != []
    assert listed(asked, area="part 0") == listed(quiet, area="part 0") != []


def test_many_rooms_and_people_take_bounded_memory_and_all_have_lists(starter):
    events = [
        at(
            i * 60,
            f"light.l{i % 60}",
            "off" if i // 60 % 2 else "on",
            area=f"room {i % 60}",
            user=f"u{i % 200}",
        )
        for i in range(600)
    ]
    engine = engine_after([replace(event, cause="person") for event in events], starter)
    viewers = engine.home.viewers
    assert (len(viewers.rooms), len(viewers.people)) == (viewer_scopes.MAX_ROOMS, viewer_scopes.MAX_PEOPLE)
    assert sum(viewers.shares.of(f"u{i}", 0) is not None for i in range(200)) == shares.MAX_PEOPLE
    assert len(pickle.dumps(viewers)) < 16 << 20
    assert listed(engine, area="room 59", person="u199")[0][:2] == ("light.l59", "on")
    engine.step(at(20 * DAY, "light.l59", "on", cause="person"))
    assert "room 59" in viewers.rooms and len(viewers.rooms) == viewer_scopes.MAX_ROOMS


def test_the_model_files_of_the_last_release_rank_for_viewers():
    with zipfile.ZipFile(RELEASED / "models-0.2.0.zip") as archive:
        models = [ModelFile(archive.read(name)) for name in archive.namelist() if name.endswith(".onnx")]
    assert {model.info.vocabulary is None for model in models} == {True, False}
    for model in models:
        keys = {key for key, _ in model.info.vocabulary or () if key.startswith("light.")}
        lamps = sorted(keys or {"light.a", "light.b"})[:2]
        events = [
            at(600 * i, lamp, "off" if i % 2 else "on", area=lamp, user=lamp, cause="person")
            for i in range(20)
            for lamp in lamps
        ]
        engine = engine_after(events, model)
        for lamp in lamps:
            assert {entry[0] for entry in listed(engine, area=lamp)} == {lamp}
            assert listed(engine, person=lamp)
