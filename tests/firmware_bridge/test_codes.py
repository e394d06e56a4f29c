"""Codes are told by their shape, in every source."""

import pytest

from edgerec.home.action import Action
from edgerec.home.choices import choice_event
from edgerec.home.wording import happening
from edgerec.importers.history import load_history
from edgerec.journal.store import Journal
from firmware_bridge.codes import CodeFilter
from firmware_bridge.device_record import DeviceRecord
from tests.support.brokers import daemon
from tests.support.helpers import at, offered, ok, write_csv


@pytest.mark.parametrize(
    ("device", "unit", "state", "is_code"),
    [
        *(
            (f"{domain}.a", None, "4711", True)
            for domain in ("number", "input_number", "select", "input_select")
        ),
        *(("number.a", "", state, True) for state in ("0000", "1234.0", "1234,00", "123456789012")),
        *(("number.a", "", state, False) for state in ("999", "1234.5", "12:34", "2027-01-04")),
        ("number.a", "K", "2700", False),
        ("sensor.a", "", "4711", True),
        ("sensor.a", "W", "4711", False),
        ("sensor.a", None, "4711", False),
        ("zigbee2mqtt/meter", None, "4711", False),
    ],
)
def test_shapes(device, unit, state, is_code):
    codes = CodeFilter([at(0, device, "", about=DeviceRecord(unit=unit))])
    assert codes.is_code(at(1, device, state)) == codes.is_code(at(1, device, state, command=True)) == is_code
    codes.is_code(choice_event("not_a_code", device, "yes", 0))
    assert not codes.is_code(at(1, device, state))


def test_codes_that_an_earlier_release_stored_are_not_shown(tmp_path):
    with Journal(tmp_path, create=True) as journal:
        journal.append([at(i * 500, "input_number.a", code) for i, code in enumerate(("7391", "7392"))], {})
        journal.append([at(2000, "light.b", "on"), at(2500, "light.b", "off")], {})
    shown = ok("replay", tmp_path) + ok("inspect", tmp_path)
    assert "light.b" in shown and "input_number" not in shown
    # Those releases did not record whether a sensor has a unit, so no sensor's long number is quoted.
    assert happening(Action("sensor.keypad", "state", "7393"), None) == "Keypad changed"


def test_the_daemon_stores_none_until_an_owner_exempts_the_entity(port, client, tmp_path):
    with daemon(port, tmp_path):
        client.wait_status("online")
        client.send({"device": "number.a", "state": 73917391})
        client.ask("light.b", "on", "1")
        client.latest(
            "edgerec/statistics", lambda statistics: statistics["dropped"] == {"shaped like a code": 1}
        )
    client.wait_status("offline")
    ok(
        "import",
        write_csv(tmp_path / "past.csv", [at(0, "number.a", "73917391"), at(9, "a", "on")]),
        "--state-dir",
        tmp_path,
    )
    assert b"73917391" not in b"".join(path.read_bytes() for path in tmp_path.glob("[jh]o*"))
    ok("device", "set", "number.a", "--not-a-code", "--state-dir", tmp_path)
    with daemon(port, tmp_path):
        client.wait_status("online")
        client.ask("number.a", 2700, "2")
        client.ask("number.a", "unavailable", "3")
        assert ("number.a", "2700") in offered(client.ask("number.a", 4000, "4"))
    assert [event.state for event in load_history(tmp_path).events if event.id in ("2", "4")] == [
        "2700",
        "4000",
    ]
