import csv
import sqlite3
from datetime import UTC, datetime, timedelta
from io import StringIO
from itertools import accumulate
from unittest.mock import patch
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgerec.errors import HistoryError
from edgerec.importers.csv_table import CsvTable
from edgerec.importers.history import load_history
from edgerec.importers.text_file import TextFile
from edgerec.importers.time_column import read_column
from edgerec.journal.schema import FILE
from edgerec.journal.store import Journal
from firmware_bridge.times import read_time
from tests.support.helpers import at, document, error, ok, write_csv

CLEAN = """time,device,state,kind
2027-01-04T18:02:11,light.hall,on,control
2027-01-04T18:02:11,climate.hall,21.5,control
2027-01-13T06:30:00,door,off,sensor
"""
HEADER, *ROWS = CLEAN.splitlines(keepends=True)
SAVED = {
    "semicolons": CLEAN.replace(",", ";").replace("21.5", "21,5"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", ", "),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "title": "My home, January\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n"),
    "capitals": CLEAN.replace(HEADER, HEADER.title()).replace(",on,", ",ON,").replace("sensor", "Sensor"),
    "newest first": HEADER + "".join(reversed(ROWS)),
    "header twice": HEADER + ROWS[0] + HEADER + "".join(ROWS[1:]),
    "dots": CLEAN.replace("2027-01-04T", "04.01.2027 ").replace("2027-01-13T", "13.01.2027 "),
    "us": CLEAN.replace("2027-01-04T18:02:11", "1/4/2027 6:02:11 PM").replace("2027-01-13T", "1/13/2027 "),
    "month names": CLEAN.replace("2027-01-04T", "4 Jan 2027 "),
    "offset": CLEAN.replace("2027-01-04T18:02:11", "2027/01/04 19:02:11 UTC+2"),
    "json lines": """
{"time": "2027-01-04T17:02:11Z", "device": "light.hall", "state": "on", "kind": "control"}

{"time": 1799082131, "device": "climate.hall", "state": 21.5, "kind": "control", "other": [1]}
{"time": "2027-01-13T06:30:00", "device": "door", "state": "off", "kind": "sensor"}""",
}


def load(tmp_path, text):
    path = tmp_path / "home.txt"
    path.write_bytes(text.encode())
    return load_history(path, "Europe/Berlin").events


@pytest.mark.parametrize("name", SAVED)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, name):
    clean = load(tmp_path, CLEAN)
    assert [event.state for event in clean] == ["on", "21.5", "off"]
    assert load(tmp_path, SAVED[name]) == clean


@given(
    st.lists(st.integers(-200_000, 200_000), min_size=1), st.sampled_from(["Europe/Berlin", "America/Havana"])
)
def test_a_whole_column_of_times_reads_as_its_rows_do(seconds, zone):
    around = datetime(2026, 10, 25) if zone == "Europe/Berlin" else datetime(2026, 11, 1)
    values = [(around + timedelta(seconds=second)).isoformat() for second in sorted(seconds)]
    one_by_one = accumulate(values, lambda last, value: read_time(value, ZoneInfo(zone), last), initial=0.0)
    assert read_column(values, ZoneInfo(zone)) == (list(one_by_one)[1:], False)


CELLS = st.sampled_from(["a", "b c", " d", "", '"e,f"', '"g\nh"', '"i""j"', 'k"l'])


@given(st.lists(st.lists(CELLS, min_size=1, max_size=3), max_size=9), st.sampled_from(["", "\n"]))
def test_plain_and_quoted_rows_read_as_the_csv_module_reads_them(rows, end):
    body = "\n".join(map(",".join, rows)) + end
    expected = [[*row, "", ""][:3] for row in csv.reader(StringIO(body), skipinitialspace=True) if any(row)]
    with patch("edgerec.importers.csv_table._CHUNK", 2):
        table = CsvTable(TextFile(lambda: [f"x,y,z\n{body}".encode()]), [("x", "y", "z")])
        assert list(map(list, zip(*table.columns(x=None, y=None, z=None), strict=True))) == expected


def test_an_error_far_down_a_file_has_its_line(tmp_path):
    rows = [f"{1799082131 + i},a,{i}\n" + "\n" * (i % 100 == 0) for i in range(1000)]
    with pytest.raises(HistoryError, match="line 1012: state is empty"):
        load(tmp_path, "time,device,state\n" + "".join(rows) + "1799092131,a,\n")


@pytest.mark.parametrize("order", [1, -1])
def test_the_hour_that_repeats_in_autumn_keeps_its_order(tmp_path, order):
    rows = [
        f"2026-10-25T{time},a,{i}\n" for i, time in enumerate(["01:50", "02:30", "02:10", "02:40", "03:10"])
    ]
    if order < 0:  # enough rows to show which way the file runs
        rows += [f"2026-10-25T04:{minute:02},b,{minute}\n" for minute in range(20)]
    events = load(tmp_path, "time,device,state\n" + "".join(rows[::order]))[:5]
    assert [f"{datetime.fromtimestamp(e.time, UTC):%H:%M}" for e in events] == [
        "23:50",
        "00:30",
        "01:10",
        "01:40",
        "02:10",
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"time,device\n1,a\n", "line 1: no header with the columns time, device and state (missing: state)"),
        (b"time,device,state\n1,a,on\nlater,a,off\n", "line 3: time 'later'"),
        (b"time,device,state\n1,a\n", "line 2: state is empty"),
        (b"time,device,state\n1,a,21,5\n", "line 2: 4 cells"),
        (b'time,device,state\n1,"a,on\n2,b,on\n', "line 2: unexpected end"),
        (b"time,device,state\n01/02/2027 10:00,a,on\n", "line 2: in '01/02/2027 10:00' the day or the month"),
        (b"time,device,state\nFri 01/02/2027 10:00,a,on\n", "the day or the month may come first"),
        (b"time,device,state\n10:00 01/02/2027,a,on\n", "the day or the month may come first"),
        *(
            (f"time,device,state\n{date} 18:02,a,on\n".encode(), f"'{date} 18:02' can be read two ways")
            for date in ("27/01/04", "13/01/27", "27-01-04", "27.01.04", "27 01 04", "270104")
        ),
        (b"time,device,state\n10:00,a,on\n", "line 2: time '10:00'"),
        (b"time,device,state\n1,K\xfcche,on\n", "line 2: not UTF-8"),
        (b'{"time": 1, "device": "a", "state": "on"}\n{"time": 2\n', "line 2: "),
        (b'{"device": "a", "state": "on"}\n', "line 1: time is missing"),
        (b"time,device,state\n46391.75,a,on\n", "line 2: the times look like a spreadsheet's day numbers"),
        (b"", "is empty; at least 1 event"),
    ],
)
def test_an_unreadable_file_gets_its_name_line_and_cause(tmp_path, content, message):
    path = tmp_path / "bad.csv"
    path.write_bytes(content)
    shown = error("inspect", path)
    assert "bad.csv" in shown and message in shown


def test_inspect(tmp_path):
    events = [
        at(0, "light.hall", "on", id="a"),
        at(5, "light.hall", "off", id="a"),
        at(10, "light.hall", "on"),
        at(20, "binary_sensor.door", "on"),
        at(30, "light.hall", "off", cause="automation"),
    ]
    path = write_csv(tmp_path / "home.csv", events)
    assert document("inspect", path, "--timezone", "Europe/Berlin") == {
        "events": 4,
        "actions": [
            {
                "time": "2026-01-05T01:00:00.000+01:00",
                "device": "light.hall",
                "state": "on",
                "cause": "person",
            },
            {
                "time": "2026-01-05T01:00:30.000+01:00",
                "device": "light.hall",
                "state": "off",
                "cause": "automation",
            },
        ],
        "ignored": {"duplicate": 1, "unchanged": 1},
    }
    assert "1 actions by people, 1 by automations" in ok("inspect", path)


def test_importing_again_adds_only_what_is_new(tmp_path, events, home_csv):
    state, half = tmp_path / "state", write_csv(tmp_path / "half.csv", events[500:1500])
    assert document("import", half, "--state-dir", state, "--timezone", "Asia/Tokyo")["added"] == 1000
    assert document("import", home_csv, "--state-dir", state)["added"] == len(events) - 1000
    assert document("import", home_csv, "--state-dir", state)["added"] == 0
    assert document("inspect", state) == document("inspect", home_csv, "--timezone", "Asia/Tokyo")
    assert (state / FILE).stat().st_mode & 0o077 == 0


def test_a_damaged_or_newer_journal_is_refused_and_left_alone(tmp_path, home_csv):
    (tmp_path / FILE).write_bytes(b"not a database" * 100)
    assert "not a database" in error("import", home_csv, "--state-dir", tmp_path)
    assert (tmp_path / FILE).read_bytes() == b"not a database" * 100
    with Journal(tmp_path / "new", create=True) as journal:
        sqlite3.connect(journal.path).execute("PRAGMA user_version = 99")
    assert "newer edgerec" in error("inspect", tmp_path / "new")
