"""Files that are not what they seem, or that have one odd record."""

import bz2
import gzip
import json
import lzma
import shutil
from datetime import UTC, datetime

import pytest

from edgerec.importers.history import load_history
from tests.support.dialect_cases import DEVICES, LIGHT, listed
from tests.support.helpers import error

ROWS = b"time,device,state\n1,a,on\n"


@pytest.mark.parametrize(("module", "name"), [(gzip, "a gzip"), (bz2, "a bzip2"), (lzma, "an xz")])
def test_a_compressed_file_is_named_as_such(tmp_path, module, name):
    (tmp_path / "history.csv").write_bytes(module.compress(ROWS))
    assert f"is {name} file; unpack it" in error("inspect", tmp_path / "history.csv")


@pytest.mark.parametrize(
    ("form", "member", "name"),
    [("zip", "a.csv", "a zip"), ("tar", "a.csv", "a tar"), ("zip", "[Content_Types].xml", "a spreadsheet")],
)
def test_an_archive_is_named_as_such(tmp_path, form, member, name):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / member).write_bytes(ROWS)
    assert f"is {name}" in error("inspect", shutil.make_archive(tmp_path / "out", form, tmp_path / "in"))


@pytest.mark.parametrize("dates", [("1/4/27", "1/13/27"), ("01/04/27", "01/13/27"), ("4.1.27", "13.1.27")])
def test_a_short_year_is_read_where_it_cannot_come_first(tmp_path, dates):
    (tmp_path / "file").write_text("time,device,state\n" + "".join(f"{d} 18:02,a,on\n" for d in dates))
    days = [datetime.fromtimestamp(e.time, UTC).date() for e in load_history(tmp_path / "file", "UTC").events]
    assert list(map(str, days)) == ["2027-01-04", "2027-01-13"]


@pytest.mark.parametrize("columns", ["", ",current_temperature,hvac_action,temperature"])
@pytest.mark.parametrize(
    "title", ["Rain, Again", "1, 2, 3,", '"Heroes" live', '"Open', "Two\nlines", '"a, b"']
)
def test_a_text_that_home_assistant_did_not_quote(tmp_path, columns, title):
    rows = [
        f"entity_id,state,last_changed{columns}",
        "light.hall,off,2026-12-01T00:00:00.000Z",
        f"sensor.title,{title},2026-12-01T00:00:50.000Z",
        "light.hall,on,2026-12-01T00:01:40.000Z",
    ]
    (tmp_path / "file").write_text("\n".join(rows))
    events = load_history(tmp_path / "file", "UTC").events
    assert [(e.device, e.state) for e in events if e.state and not e.seed] == [("light.hall", "on")]


def test_a_capture_that_starts_with_a_long_list_and_has_odd_lines(tmp_path):
    def line(topic, payload, **more):
        return json.dumps({"tst": 100, "topic": topic, "payload": json.dumps(payload), **more})

    lines = [
        line(DEVICES, [listed(f"lamp {n}", LIGHT, address=str(n), notes="x" * 60_000) for n in range(20)]),
        *(line("zigbee2mqtt/lamp 0", {"state": "OFF"}, tst=odd) for odd in (True, [], 1e300, "soon")),
        line(7, {}),
        "[]",
        line("zigbee2mqtt/lamp 0", {"state": "ON"}, retain={}, payloadlen="?"),
    ]
    (tmp_path / "file").write_text("\n".join(lines))
    history = load_history(tmp_path / "file", "UTC")
    assert [e.state for e in history.events] == [""] * 20 + ["on"]
    assert history.skipped == {"malformed": 6}
