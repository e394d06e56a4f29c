import random
import shutil
import sqlite3
from contextlib import closing

import pytest

from edgerec.importers.history import load_history
from tests.support.helpers import at, error
from tests.support.history_files import write_recorder
from tests.support.small_history import CHANGES, FOUND, changes

LATER = at(500, "light.hall", "off")
ADD_LATER = f"""INSERT INTO states (last_updated_ts, state, old_state_id, metadata_id)
    VALUES ({LATER.time}, 'off', 1, 1)"""


@pytest.fixture
def path(tmp_path):
    return write_recorder(tmp_path / "home-assistant_v2.db", FOUND + CHANGES)


def altered(path, script):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)
    return path


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir() if file.is_file()}


@pytest.mark.parametrize(
    "suffixes", [None, ("", "-wal"), ("", "-wal", "-shm")], ids=["live", "log", "log and index"]
)
def test_rows_in_the_write_ahead_log_are_read_and_no_file_changes(path, tmp_path, suffixes):
    with closing(sqlite3.connect(path)) as writer:
        writer.executescript(f"PRAGMA journal_mode = WAL; {ADD_LATER}")
        if suffixes:
            (tmp_path / "copy").mkdir()
            for suffix in suffixes:
                shutil.copy(f"{path}{suffix}", tmp_path / "copy")
            path = tmp_path / "copy" / path.name
            path.parent.chmod(0o500)
            before = contents(path.parent)
        assert changes(load_history(path, "UTC").events) == changes([*CHANGES, LATER])
        assert not suffixes or contents(path.parent) == before


def test_a_closed_database_gets_no_files_beside_it(path):
    before = contents(altered(path, "PRAGMA journal_mode = WAL").parent)
    assert changes(load_history(path, "UTC").events) == changes(CHANGES)
    assert contents(path.parent) == before


def test_rows_that_have_lost_their_links_are_still_changes(path):
    whole = load_history(path, "UTC").events
    assert load_history(altered(path, "UPDATE states SET old_state_id = NULL"), "UTC").events == whole


def test_half_migrated_rows_are_read(path):
    whole = load_history(path, "UTC").events
    altered(
        path,
        """
        UPDATE states SET entity_id = 'light.hall', metadata_id = NULL WHERE state_id = 4;
        UPDATE states SET last_updated = strftime('%Y-%m-%d %H:%M:%f', last_updated_ts, 'unixepoch'),
            last_updated_ts = NULL WHERE state_id = 3;
        UPDATE states SET last_updated_ts = datetime(last_updated_ts, 'unixepoch'),
            state = CAST(state AS BLOB) WHERE state_id = 5;
        UPDATE events SET event_type = 'automation_triggered', event_type_id = NULL WHERE event_id = 2;
        """,
    )
    assert load_history(path, "UTC").events == whole


@pytest.mark.parametrize(
    ("script", "reason", "lost"),
    [
        ("UPDATE states SET last_updated_ts = NULL WHERE state_id = 7", "no time", 1),
        ("UPDATE states SET last_updated_ts = 'soon' WHERE state_id = 7", "no time", 1),
        ("UPDATE states SET last_updated_ts = 1e18 WHERE state_id = 7", "no time", 1),
        ("UPDATE states SET metadata_id = 99 WHERE state_id = 7", "no entity", 1),
        ("UPDATE state_attributes SET shared_attrs = '[1'", "malformed attributes", 0),
        ("UPDATE event_data SET shared_data = x'ff'", "malformed", 0),
    ],
)
def test_what_cannot_be_read_is_counted(path, script, reason, lost):
    history = load_history(altered(path, script), "UTC")
    assert history.skipped[reason] and changes(history.events) == changes(CHANGES[: len(CHANGES) - lost])


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("UPDATE schema_changes SET schema_version = 30", "schema 30 is too old"),
        ("DROP TABLE schema_changes; ALTER TABLE states DROP COLUMN metadata_id", "schema is too old"),
        ("DROP TABLE states", "not a Home Assistant database"),
    ],
)
def test_a_database_of_another_kind_is_named(path, script, message):
    assert message in error("inspect", altered(path, script))


def test_brightness_and_members_come_from_the_calls(tmp_path):
    lights = [at(0, f"light.{name}", "on", seed=True) for name in ("both", "a", "b")]
    path = write_recorder(tmp_path / "file", [*lights, at(50, "light.both", "on", cause="person")])
    altered(
        path,
        """
        UPDATE event_data SET shared_data = json_set(shared_data, '$.service_data.brightness', 128);
        INSERT INTO event_data SELECT 2, json_set(shared_data, '$.service_data.entity_id', 'light.a, light.b')
            FROM event_data;
        INSERT INTO events (time_fired_ts, event_type_id, data_id, context_id_bin)
            SELECT time_fired_ts, event_type_id, 2, context_id_bin FROM events;
        """,
    )
    history = load_history(path, "UTC")
    assert history.scenes == {"light.both": ("light.a", "light.b")}
    assert [(e.device, e.state) for e in history.events if e.property and not e.command] == [
        ("light.both", "50")
    ]


ODD_CELLS = [None, -1, 1e308, "", "{", "[]", "x" * 70_000, b"\xff\x00", '{"brightness": 1e999}']
ODD_CELLS += ['{"domain": [], "service": 1, "service_data": {"entity_id": {}}, "friendly_name": 7}']


@pytest.mark.parametrize("table", ["states", "events", "states_meta", "state_attributes", "event_data"])
def test_an_odd_cell_costs_no_more_than_its_entity(table, tmp_path):
    odd = [at(0, "light.odd", "off", seed=True), at(900, "light.odd", "on", cause="person")]
    path, rng = write_recorder(tmp_path / "file", FOUND + CHANGES + odd), random.Random(table)
    with closing(sqlite3.connect(path)) as db:
        columns = [name for (name,) in db.execute("SELECT name FROM pragma_table_info(?)", (table,))][1:]
        for _ in range(25):
            last = f"rowid = (SELECT max(rowid) FROM {table})"
            db.execute(f"UPDATE {table} SET {rng.choice(columns)} = ? WHERE {last}", (rng.choice(ODD_CELLS),))
            db.commit()
            others = [event for event in load_history(path, "UTC").events if event.device != "light.odd"]
            assert changes(others) == changes(CHANGES)
