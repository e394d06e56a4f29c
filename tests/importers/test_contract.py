"""What holds for every kind of history file."""

import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgerec.errors import EdgerecError
from edgerec.importers.history import load_history
from edgerec.importers.importing import import_history
from tests.support import history_files as files
from tests.support.helpers import at, document
from tests.support.small_history import CHANGES, FOUND, WITH_CAUSES, changes

every_format = pytest.mark.parametrize("write", [*WITH_CAUSES, files.write_history])


@every_format
def test_changes_come_out_in_order_whatever_the_file_is_called(tmp_path, write):
    path = write(tmp_path / "a file? #1 100%", FOUND + CHANGES)
    before = path.read_bytes()
    events = load_history(path, "Asia/Tokyo").events
    assert changes(events) == changes(CHANGES)
    assert [e.time for e in events] == sorted(e.time for e in events)
    assert path.read_bytes() == before and list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("write", WITH_CAUSES)
def test_causes_come_through(tmp_path, write):
    actions = document("inspect", write(tmp_path / "file", FOUND + CHANGES))["actions"]
    assert [(a["state"], a["cause"] == "automation") for a in actions] == [
        ("on", False),
        ("off", True),
        ("on", False),
    ]


@every_format
def test_importing_again_adds_nothing(tmp_path, write):
    path, state = write(tmp_path / "file", FOUND + CHANGES), tmp_path / "state"
    held, added, _ = import_history(path, state, "UTC")
    assert held == added >= len(CHANGES)
    assert import_history(path, state, "UTC")[:2] == (held, 0)
    assert load_history(state).events == load_history(path, "UTC").events


@every_format
def test_another_format_of_the_same_days_adds_no_change(tmp_path, write):
    import_history(files.write_recorder(tmp_path / "first", FOUND + CHANGES), tmp_path / "state", "UTC")
    import_history(write(tmp_path / "second", FOUND + CHANGES), tmp_path / "state", "UTC")
    assert changes(load_history(tmp_path / "state").events) == changes(CHANGES)


@every_format
def test_an_empty_history_makes_no_state_folder(tmp_path, write):
    with pytest.raises(EdgerecError, match="is empty"):
        import_history(write(tmp_path / "file", []), tmp_path / "state", "UTC")
    assert not (tmp_path / "state").exists()


@every_format
def test_a_damaged_file_is_read_or_refused(tmp_path, write):
    path = write(tmp_path / "file", FOUND + CHANGES)
    whole = path.read_bytes()

    @given(st.integers(0, len(whole)), st.binary(max_size=6), st.booleans())
    def check(place, junk, cut):
        path.write_bytes(whole[:place] + junk + (b"" if cut else whole[place + len(junk) :]))
        with suppress(EdgerecError):
            times = [event.time for event in load_history(path, "UTC").events]
            assert times == sorted(times)

    check()


@pytest.mark.parametrize("write", [files.write_recorder, files.write_activity, files.write_capture])
def test_a_bot_users_changes_are_an_automations(tmp_path, write):
    import_history(
        write(tmp_path / "file", FOUND + CHANGES), tmp_path / "state", "UTC", bot_users=[files.USER]
    )
    marked = [e for e in load_history(tmp_path / "state").events if e.cause == "automation"]
    assert changes(marked) == changes(CHANGES[1:2])


@pytest.mark.parametrize(
    "stamp",
    [
        '"tst":"2027-01-02T08:24:10.5Z+0100"',
        '"tst":"2027-01-02T07:24:10.500000+0000"',
        '"tst":1798874650.5',
        '"time":1798874650.5',
    ],
)
@pytest.mark.parametrize("payload", ['{"device":"a","state":"on"}', r'"{\"device\":\"a\",\"state\":\"on\"}"'])
def test_a_capture_in_each_spelling(tmp_path, stamp, payload):
    line = f'{{{stamp},"topic":"edgerec/events","retain":0,"payloadlen":27,"payload":{payload}}}\n'.encode()
    binary = b'{"tst":1,"topic":"camera","payload":"\xff\xd8"}\n'
    (tmp_path / "file").write_bytes(line[20:] + binary + line + b'{"topic":"a","payload":null}\n' + line[:30])
    history = load_history(tmp_path / "file", "Asia/Tokyo")
    assert changes(history.events) == [(1798874650.5, "a", "on")]
    assert history.skipped == {"malformed": 3, "no time": 1}


@pytest.mark.parametrize(("key", "seeds"), [("tst", [True, True]), ("time", [True, False])])
def test_only_mosquitto_subs_retain_flag_always_means_a_replay(tmp_path, key, seeds):
    lines = [
        {key: time, "topic": "edgerec/events", "retain": True, "payload": {"device": "a", "state": state}}
        for time, state in ((100, "on"), (200, "off"))
    ]
    (tmp_path / "file").write_text("\n".join(map(json.dumps, lines)))
    assert [event.seed for event in load_history(tmp_path / "file", "UTC").events] == seeds


@pytest.mark.parametrize("write", [files.write_activity, files.write_history])
def test_a_download_reads_the_same_after_a_spreadsheet_has_saved_it(tmp_path, write):
    path = write(tmp_path / "file", FOUND + CHANGES)
    clean, (header, rows) = load_history(path, "UTC").events, path.read_text().split("\n", 1)
    saved = f"\ufeffMy home\n{header.replace('_', ' ').title()}\n,,\n{rows.replace(',on,', ',ON,')}"
    path.write_text(saved.replace(",", ";"), newline="\r\n")
    assert load_history(path, "UTC").events == clean


def test_what_changes_during_a_restart_in_history_csv_is_no_change(tmp_path):
    lights = [f"light.{name}" for name in "abcd"]
    events = [at(0, light, "on") for light in lights] + [at(60, light, "unavailable") for light in lights[:3]]
    events += [at(61, "light.d", "off"), at(90, "light.d", "on")]
    read = load_history(files.write_history(tmp_path / "file", events), "UTC").events
    assert changes(e for e in read if e.device == "light.d") == changes(events[-1:])
