"""A hub's clock that starts in 1970, jumps or changes for daylight saving; events with wrong times."""

import time
from datetime import datetime

import pytest

from edgerec.home.clock import DAY
from edgerec.importers.history import load_history
from edgerec.journal.store import Journal
from edgerec.simulation.simulate import MONDAY
from tests.support.brokers import daemon, wait_for
from tests.support.helpers import daily, document, offered

YEAR = 365 * DAY


class Clock:
    """Sets the wall clock of a daemon."""

    def __init__(self, folder, *, booted):
        self._file = folder / "shift"
        self.env = {"PYTHONPATH": str(folder)}
        (folder / "sitecustomize.py").write_text(
            "import time\nreal = time.time\n"
            f"time.time = lambda: real() + float(open({str(self._file)!r}).read())\n"
            + "import edgerec.daemon.wall_clock as clock\nclock._BOOT = 0\n"
            * booted
        )
        self.shift(0)

    def shift(self, seconds):
        self._file.with_suffix(".new").write_text(str(seconds))
        self._file.with_suffix(".new").replace(self._file)


def seconds(one):
    return datetime.fromisoformat(one["time"]).timestamp()


def test_events_from_before_the_clock_was_set_are_dated_afterwards(port, client, tmp_path):
    clock = Clock(tmp_path, booted=True)
    clock.shift(60 - time.time())
    with Journal(tmp_path, create=True) as journal:
        journal.merge(daily(10, "light.hall"))
    with daemon(port, tmp_path, env=clock.env) as process:
        client.wait_status("online")
        one = client.ask("switch.kettle", "on", "a")
        assert offered(one)[0] == ("switch.kettle", "off") and seconds(one) > MONDAY
        clock.shift(0)
        wait_for(lambda: "jumped" in process.log())
        assert seconds(client.ask("switch.kettle", "off", "b")) == pytest.approx(time.time(), abs=30)
    early, late = load_history(tmp_path).events[-2:]
    assert early.id == "a" and 0 < late.time - early.time < 30


@pytest.mark.parametrize("booted", [False, True])
@pytest.mark.parametrize("jump", [10 * YEAR, -YEAR, -100 * YEAR])
def test_a_jump_that_is_undone_leaves_no_trace(port, client, tmp_path, jump, booted):
    clock = Clock(tmp_path, booted=booted)
    with daemon(port, tmp_path, env=clock.env):
        client.wait_status("online")
        for number, (shift, state) in enumerate(((0, "on"), (jump, "off"), (0, "on"))):
            clock.shift(shift)
            one = client.ask("light.a", state, f"e{number}")
        assert seconds(one) == pytest.approx(time.time(), abs=30) and offered(one) == [("light.a", "off")]
    events = load_history(tmp_path).events
    assert [event.id for event in events] == ["e0", "e1", "e2"] and time.time() - events[0].time < 60


def test_a_history_from_the_future_does_not_stop_the_clock(port, client, tmp_path):
    with Journal(tmp_path, create=True) as journal:
        journal.merge(daily(10, "light.hall", first_day=7 * 5000))
    with daemon(port, tmp_path):
        client.wait_status("online")
        one = client.ask("switch.kettle", "on", "a")
    assert offered(one)[0] == ("switch.kettle", "off") and seconds(one) <= time.time()


def test_lists_follow_daylight_saving(port, client, tmp_path):
    clock, change = Clock(tmp_path, booted=True), datetime.fromisoformat("2027-10-31T01:00Z").timestamp()
    clock.shift(change - 50 - time.time())
    with daemon(port, tmp_path, "--timezone", "Europe/Berlin", env=clock.env):
        client.wait_status("online")
        before = client.ask("light.a", "on", "a")
        clock.shift(change + 5 - time.time())
        after = client.ask("light.a", "off", "b", time="2027-10-31T02:00:03")
    assert before["time"][11:16] + before["time"][-6:] == "02:59+02:00" and after["time"].endswith("+01:00")
    assert [action["state"] for action in document("inspect", tmp_path)["actions"]] == ["on", "off"]


def test_late_and_undated_events_do_not_undo_the_present(port, client, tmp_path):
    with daemon(port, tmp_path):
        client.wait_status("online")
        client.ask("light.a", "off", "a", time=5)  # the device's own clock was never set
        client.ask("light.a", "on", "b", time="2099-01-01T00:00:00Z")
        client.send({"device": "light.a", "state": "off", "time": time.time() - 3600})
        one = client.ask("light.b", "on", "c", time=time.time() - 30)
    assert offered(one) == [("light.a", "off")] and seconds(one) <= time.time()
    assert all(time.time() - 4000 < event.time < time.time() for event in load_history(tmp_path).events)
