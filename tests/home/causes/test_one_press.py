"""One press is one action, through each source: entities of one device, and a device's own steps."""

import random
from datetime import UTC

import pytest

from edgerec.home.tracker import HomeTracker
from firmware_bridge.device_record import DeviceRecord
from firmware_bridge.event import HOME_ASSISTANT, Event
from tests.support.entity_states import NOW, iso
from tests.support.history_files import USER
from tests.support.hub_script import SOURCES, WITH_CALLS, WITH_CAUSES, WITH_LEVELS, HubScript, peoples_actions

LIVE = ("eventstream", "websocket", "readonly", "statestream")


def names(hub, source, folder, home=None):
    return [change.state.action.name for change in peoples_actions(hub.events(source, folder), home)]


def presses(count, seed=0):
    """The time of each, irregular like a person's, and the state that it asks for."""
    rng, time = random.Random(seed), 0.0
    return [(time := time + rng.uniform(500, 9000), ("on", "off")[i % 2]) for i in range(count)]


def found(**states):
    hub = HubScript()
    for name, state in states.items():
        hub.set(0, name.replace("__", "."), state)
    return hub


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("ways", ["wall", "app", "app app wall wall", "switch wall app"])
def test_a_relay_and_its_wrapper_are_one_device_under_the_wrappers_name(ways, source, tmp_path):
    hub, ways, home = found(switch__relay="off", light__pantry="off"), ways.split(), HomeTracker(UTC)
    for i, (time, state) in enumerate(presses(8)):
        way, context = ways[i % len(ways)], None
        if way == "app":
            context = hub.tap(time, f"light.turn_{state}", "light.pantry")
        if way != "wall":
            context = hub.call(
                time + 0.001, f"switch.turn_{state}", "switch.relay", context or hub.context(USER)
            )
        hub.set(time + 0.1, "switch.relay", state, context)
        hub.set(time + 0.102, "light.pantry", state, context if way == "app" else None)
    assert names(hub, source, tmp_path, home) == [("light.pantry", "on"), ("light.pantry", "off")] * 4
    relay, light = home.devices.by_key["switch.relay"], home.devices.by_key["light.pantry"]
    assert relay.duplicate_of is light and relay.links == (light,)


def test_the_registry_joins_a_wrapper_at_once_and_a_removed_one_frees_its_switch():
    def report(time, device, state, **fields):
        return Event(NOW + time, device, state, route=HOME_ASSISTANT, **fields)

    events = [report(0, "lock.shed", "", about=DeviceRecord(category="lock", wraps=("switch.relay",)))]
    events += [report(0, "lock.shed", "locked", seed=True), report(0, "switch.relay", "off", seed=True)]
    events += [report(50, "switch.relay", "on", user="u"), report(50.4, "lock.shed", "unlocked")]
    (action,) = peoples_actions(events)
    assert (action.state.action.name, action.user, action.target) == (("lock.shed", "unlocked"), "u", True)
    events += [report(500 + time, "switch.relay", state) for time, state in presses(5)[1:]]
    assert len(peoples_actions(events)) == 1 + 3


@pytest.mark.parametrize("source", SOURCES)
def test_a_device_with_two_entities_is_learned(source, tmp_path):
    hub, rng = found(media_player__tv="off", remote__tv="off"), random.Random(1)
    for time, state in presses(12):
        hub.set(time, "media_player.tv", state)
        hub.set(time + rng.uniform(0.1, 1), "remote.tv", state)
    actions = [device for device, _ in names(hub, source, tmp_path)]
    assert (actions.count("media_player.tv"), len(actions)) == (12, 14)


@pytest.mark.parametrize("source", SOURCES)
def test_the_members_of_a_group_that_lists_none_are_learned(source, tmp_path):
    spots, rng = [f"light.spot_{i}" for i in range(3)], random.Random(2)
    hub = found(light__ceiling="off", **{spot.replace(".", "__"): "off" for spot in spots})
    for time, state in presses(12):
        hub.set(time + 0.05, "light.ceiling", state, hub.tap(time, f"light.turn_{state}", "light.ceiling"))
        for spot in spots:
            hub.set(time + rng.uniform(0.1, 1), spot, state)
    hub.set(time + 900, spots[0], "on")  # by its own switch; the group follows
    hub.set(time + 900.7, "light.ceiling", "on")
    actions = [device for device, _ in names(hub, source, tmp_path)]
    assert actions.count("light.ceiling") == 12 and len(actions) <= 12 + 6 + 1 and actions[-1] == spots[0]


@pytest.mark.parametrize("source", WITH_CAUSES)
def test_members_that_report_before_their_group_are_learned(source, tmp_path):
    hub = found(light__ceiling="off", light__a="off", light__b="off", light__c="off")
    for time, state in presses(10):
        hub.set(time + 0.9, "light.ceiling", state, hub.tap(time, f"light.turn_{state}", "light.ceiling"))
        for i, name in enumerate("abc"):
            hub.set(time + 0.1 + 0.3 * i, f"light.{name}", state)
    actions = peoples_actions(hub.events(source, tmp_path))
    users = [action.user for action in actions if action.state.device.key == "light.ceiling"]
    assert len(users) == 10 and (source not in WITH_CALLS or set(users) == {USER})
    assert len(actions) <= 10 + 9 and (actions[-1].target or actions[-1].amends_target)


def test_a_learned_group_that_a_bound_remote_switches_is_the_action(tmp_path):
    hub = found(light__ceiling="off", light__a="off", light__b="off")
    for i, (time, state) in enumerate(presses(6)):
        context = hub.tap(time, f"light.turn_{state}", "light.ceiling") if i < 4 else None
        hub.set(time + (0.05 if context else 1), "light.ceiling", state, context)
        hub.set(time + 0.2, "light.a", state)
        hub.set(time + 0.8, "light.b", state)
    assert names(hub, "recorder", tmp_path)[-4:] == [("light.ceiling", "on"), ("light.ceiling", "off")] * 2


@pytest.mark.parametrize("source", SOURCES)
def test_two_lamps_that_somebody_switches_in_turn_stay_two(source, tmp_path):
    hub, rng = found(light__hall="off", light__stairs="off"), random.Random(3)
    for time, state in presses(40):
        hub.set(time, "light.hall", state)
        hub.set(time + rng.uniform(0.8, 6), "light.stairs", state)
    assert len(names(hub, source, tmp_path)) == 80


@pytest.mark.parametrize("source", WITH_LEVELS)
def test_a_group_player_that_repeats_its_speaker_is_learned(source, tmp_path):
    hub, rng = HubScript(), random.Random(4)
    volumes = [0.2, 0.47, 0.73, 0.31, 0.62, 0.94, 0.58, 0.12, 0.36]
    for volume, (time, _) in zip(volumes, [(0, ""), *presses(8)], strict=True):
        hub.set(time, "media_player.den", "playing", volume_level=volume)
        hub.set(time and time + rng.uniform(3, 10), "media_player.all", "playing", volume_level=volume)
    actions = [device for device, _ in names(hub, source, tmp_path)]
    assert (actions.count("media_player.den"), len(actions)) == (8, 10)


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize(
    "gap", ["paused idle paused", "idle", "buffering", "paused", "idle buffering", "off"]
)
def test_the_gaps_between_songs_are_no_actions_and_a_real_pause_is(gap, source, tmp_path):
    hub, player, rng, time = found(media_player__a="off"), "media_player.a", random.Random(5), 100
    hub.set(100.5, player, "playing", hub.tap(100, "media_player.media_play", player))
    for _ in range(15):
        time += rng.uniform(150, 300)
        for i, state in enumerate([*gap.split(), "playing"]):
            hub.set(time + 0.9 * i, player, state)
    hub.set(time + 70, player, "paused")
    hub.set(time + 130, player, "playing")
    assert [state for _, state in names(hub, source, tmp_path)] == ["playing", "paused", "playing"]


@pytest.mark.parametrize("source", WITH_CAUSES)
def test_seeking_is_no_pause_but_two_quick_taps_are(source, tmp_path):
    hub, player = found(media_player__a="off"), "media_player.a"
    hub.set(20, player, "playing")
    seek = hub.tap(100, "media_player.media_seek", player, seek_position=9)
    hub.set(100.2, player, "paused", seek)
    hub.set(101, player, "playing", seek)
    hub.set(200.1, player, "paused", hub.tap(200, "media_player.media_pause", player))
    hub.set(203.1, player, "playing", hub.tap(203, "media_player.media_play", player))
    assert [round(a.time - NOW) for a in peoples_actions(hub.events(source, tmp_path))] == [20, 200, 203]


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize(("robot", "working"), [("vacuum.a", "cleaning"), ("lawn_mower.a", "mowing")])
def test_a_robots_stops_are_part_of_its_run(robot, working, source, tmp_path):
    hub = HubScript()
    run = [(0, working), (9, "paused"), (10, working), (20, "returning"), (21, "docked"), (26, working)]
    run += [(70, "returning"), (71, "docked"), (190, working), (200, "docked"), (500, working)]
    for minutes, state in [(-10, "docked"), *run]:
        hub.set(600 + 60 * minutes, robot, state)
    assert names(hub, source, tmp_path) == [(robot, working)] * 2


@pytest.mark.parametrize("source", LIVE)
@pytest.mark.parametrize("called", [True, False])
@pytest.mark.parametrize(
    ("before", "levels", "action"),
    [
        (None, [10, 50, 90, 130, 170, 210, 255], "on"),
        (None, [255, 8, 50, 92, 134, 176, 255], "on"),
        (255, [220, 180, 140, 100, 51], "brightness 20%"),
        (255, [51, 240, 180, 140, 100, 51], "brightness 20%"),
    ],
)
def test_a_fade_is_one_action(before, levels, action, called, source, tmp_path):
    hub = HubScript()
    hub.set(0, "light.a", "on" if before else "off", brightness=before)
    context = hub.tap(100, "light.turn_on", "light.a", brightness=levels[-1]) if called else None
    for i, level in enumerate(levels):
        hub.set(100.1 + max(i, 5 * i - 4), "light.a", "on", context if i < 2 else None, brightness=level)
    hub.set(300, "light.a", "on", brightness=153)
    assert [state for _, state in names(hub, source, tmp_path)] == [action, "brightness 60%"]


@pytest.mark.parametrize("source", ["eventstream", "websocket"])
def test_fading_out_is_switching_off(source, tmp_path):
    hub = HubScript()
    hub.set(0, "light.a", "on", brightness=255)
    hub.set(101, "light.a", "on", hub.tap(100, "light.turn_off", "light.a", transition=10), brightness=200)
    hub.set(106, "light.a", "on", brightness=90)
    hub.set(110, "light.a", "off")
    assert names(hub, source, tmp_path) == [("light.a", "off")]


def travel(*reports):
    hub = HubScript()
    for time, state, position in [(-100, "open", 100), *reports]:
        hub.set(100 + time, "cover.a", state, current_position=position)
    return hub


@pytest.mark.parametrize("source", [*WITH_CALLS, "readonly"])
@pytest.mark.parametrize(
    ("last_reports", "action"),
    [
        ([(10, "closed", 0), (16, "open", 3)], "closed"),
        ([(10, "closed", 0), (400, "open", 1), (500, "closed", 0)], "closed"),
        ([(10, "open", 48), (17, "open", 40)], "position 40%"),
        ([(10, "open", 60), (300, "open", 57)], "position 60%"),
    ],
)
def test_a_motors_last_reports_are_part_of_its_travel(last_reports, action, source, tmp_path):
    hub = travel((0, "closing", 100), (5, "closing", 60), *last_reports)
    assert names(hub, source, tmp_path) == [("cover.a", action)]


@pytest.mark.parametrize("source", WITH_LEVELS)
def test_a_travelling_blind_changes_nothing_on_its_way(source, tmp_path):
    hub, home = (
        travel(*((i, "closing", 100 - 10 * i) for i in range(10)), (10, "closed", 0)),
        HomeTracker(UTC),
    )
    changes = [change for change in map(home.step, hub.events(source, tmp_path)) if change]
    assert [(c.state.name, c.role) for c in changes if c.time > NOW + 50] == [("closed", "person")]


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize(
    ("entity", "states"),
    [
        ("light.a", "off on blink on off"),
        ("cover.a", "open closed stop closed open"),
        ("lock.a", "unlocked locked ok locked unlocked"),
    ],
)
def test_a_word_that_is_no_state_of_the_device_is_ignored(entity, states, source, tmp_path):
    hub, states = HubScript(), states.split()
    for i, state in enumerate(states):
        hub.set(500 * i, entity, state)
    assert [state for _, state in names(hub, source, tmp_path)] == [states[1], states[4]]


@pytest.mark.parametrize("source", [*WITH_CAUSES, "statestream"])
def test_a_script_that_is_started_again_while_it_runs_counts_again(source, tmp_path):
    hub = found(script__water="off")
    for runs, time in enumerate((100, 400), 1):
        context = hub.fire(time, "script_started", hub.tap(time, "script.water"), entity_id="script.water")
        hub.set(time + 0.003, "script.water", "on", context, last_triggered=iso(NOW + time), current=runs)
    hub.set(700, "script.water", "on", last_triggered=iso(NOW + 400), current=1)
    hub.set(1300, "script.water", "off", last_triggered=iso(NOW + 400), current=0)
    assert names(hub, source, tmp_path) == [("script.water", "on")] * 2
