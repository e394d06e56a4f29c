"""The same period from two sources counts once, with the better source's causes, in either order."""

import random
from datetime import UTC
from itertools import permutations

import pytest
from msgspec.structs import replace

from edgerec.home.change import ACTIONS
from edgerec.home.tracker import HomeTracker
from edgerec.importers.history import load_history
from edgerec.journal import merge
from edgerec.journal.store import Journal
from firmware_bridge.device_record import DeviceRecord
from firmware_bridge.event import HOME_ASSISTANT
from tests.support.capture_score import sources
from tests.support.helpers import SHARED, at

CAPTURE = SHARED / "data" / "home-assistant"
ULID = "01JGKQ2W8Z0000000000000000"


def merged(folder, *histories):
    with Journal(folder, create=True) as journal:
        for events in histories:
            journal.merge(events)
        revision = journal.revision
        assert [journal.merge(events) for events in histories] == [0] * len(histories)
        assert journal.revision == revision
        return list(journal.events())


def in_either_order(tmp_path, one, other):
    events = merged(tmp_path / "a", one, other)
    assert merged(tmp_path / "b", other, one) == events
    return events


def hub(seconds, state, device="light.hall", **fields):
    return at(seconds, device, state, route=HOME_ASSISTANT, **fields)


def actions(events):
    changes = filter(None, map(HomeTracker(UTC).step, events))
    return [(round(c.time), c.state.action, c.role) for c in changes if c.role in ACTIONS]


@pytest.mark.skipif(not CAPTURE.is_dir(), reason="the capture in ../shared is not here")
def test_each_source_of_a_real_capture_against_each_poorer_one(tmp_path):
    read = {name: load_history(path, "UTC").events for name, path in sources(CAPTURE, tmp_path)}
    for better in ("recorder database", "eventstream", "WebSocket"):  # a daemon journals the last two
        for poorer in ("activity.csv", "statestream", "history.csv"):
            for first, second in permutations((better, poorer)):
                events = merged(tmp_path / f"{first}, {second}", read[first], read[second])
                assert actions(events) == actions(read[better]), (first, second)


def test_a_download_has_times_cut_to_milliseconds_and_no_gestures(tmp_path):
    recorder = [hub(1.000789, "on", context_id=ULID, user="anna"), hub(9.5006, "double", "event.remote")]
    download = [hub(1.0, "on"), hub(9.5, "pressed", "event.remote")]
    assert in_either_order(tmp_path, recorder, download) == recorder


def test_the_logbooks_implied_calls_give_way_to_real_contexts(tmp_path):
    recorder = [hub(1.1004, "on", command=True, context_id=ULID), hub(1.2507, "on", context_id=ULID)]
    logbook = [hub(1.25, "on", command=True, context_id="19a-1"), hub(1.25, "on", context_id="19a-1")]
    assert in_either_order(tmp_path, recorder, logbook) == recorder
    assert in_either_order(tmp_path / "download", logbook, [hub(1.25, "on")]) == logbook


def test_what_only_the_poorer_source_knows_is_kept(tmp_path):
    colour = {"rgb_color": [255, 140, 40]}
    streamed = [hub(1.3, "on", details=colour, cause="automation"), hub(50.1, "40", property="brightness")]
    streamed = [replace(event, arrival=event.time) for event in streamed]
    recorder = hub(1.250001, "on", context_id=ULID, user="node-red")
    assert in_either_order(tmp_path, streamed, [recorder]) == [
        replace(recorder, details=colour, cause="automation"),
        streamed[1],
    ]


def test_the_state_before_a_change_is_not_stored_after_it(tmp_path):
    change = hub(1.250001, "on", context_id=ULID)
    assert merged(tmp_path, [change], [hub(1.250001, "off", seed=True), change]) == [change]


def test_a_record_without_the_registry_erases_nothing(tmp_path):
    live = DeviceRecord("Relay", "switch", "Porch", "abc", hidden=True)
    imported = [hub(5, "", about=DeviceRecord("Relay", "switch")), hub(9, "", about=DeviceRecord("Pump"))]
    events = merged(tmp_path, [hub(0, "", about=live)], imported)
    assert [event.about for event in events] == [live, replace(live, label="Pump")]


def test_answers_are_not_taken_for_reports(tmp_path):
    events = [at(1, "a", "on"), at(1, "a", "on", feedback="never"), at(1, "a", "on", command=True)]
    assert merged(tmp_path, *([event] for event in events)) == events


@pytest.mark.parametrize("seed", range(10))
def test_two_listeners_with_gaps_and_lags_hear_each_press_once(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(merge, "_PART", 40)
    rng, time, presses = random.Random(seed), 0.0, []
    for _ in range(150):
        time += rng.choice((0.7, 2.0, 60.0))
        presses.append(at(time, rng.choice("ab"), "single", kind="button"))

    def heard(events):
        times = [event.time + rng.uniform(0.001, 0.2) for event in events]
        return [replace(event, time=t, arrival=t) for event, t in zip(events, times, strict=True)]

    daemon = heard(presses[:50] + presses[90:])
    events = merged(tmp_path, daemon, heard(presses))
    assert [event.device for event in events] == [event.device for event in presses]
