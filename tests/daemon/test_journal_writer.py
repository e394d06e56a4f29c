"""What commits at once, and what may wait."""

import json
import time
from collections import Counter

import pytest

from edgerec.daemon import journal_writer
from edgerec.daemon.journal_writer import JournalWriter
from edgerec.importers.history import load_history
from edgerec.journal.store import Journal
from tests.support.brokers import daemon, wait_for
from tests.support.helpers import at, ok


def stored(folder):
    return [event.id for event in load_history(folder).events]


def test_a_sensors_report_at_qos_0_waits_for_the_next_commit_and_keeps_its_place(port, client, tmp_path):
    def report(key, device, qos):
        client.client.publish("edgerec/events", json.dumps({"device": device, "state": key, "id": key}), qos)
        client.until(key)

    with daemon(port, tmp_path):
        client.wait_status("online")
        report("a", "binary_sensor.door", 0)
        report("b", "binary_sensor.door", 0)
        assert stored(tmp_path) == []
        report("c", "light.hall", 0)
        wait_for(lambda: stored(tmp_path) == list("abc"), 5)
        report("d", "binary_sensor.door", 1)
        wait_for(lambda: stored(tmp_path) == list("abcd"), 5)
        report("e", "binary_sensor.door", 0)
    assert stored(tmp_path) == list("abcde")


@pytest.fixture
def writer(tmp_path):
    with Journal(tmp_path, create=True) as journal:
        yield JournalWriter(journal, Counter())


def test_no_report_waits_for_longer_than_the_limit(writer, tmp_path, monkeypatch):
    monkeypatch.setattr(journal_writer, "LONGEST_WAIT", 0.0)
    writer.store([at(0, "sensor.a", "x", id="a")], may_wait=True)
    assert writer.screen([at(1, "sensor.a", "y", id="a")]) == stored(tmp_path) == []
    writer.flush()
    assert stored(tmp_path) == ["a"]


def test_a_report_that_waits_while_its_device_is_forgotten_is_never_stored(writer, tmp_path):
    writer.store([at(0, "person.a", "home")], may_wait=False)
    writer.store(
        [at(9, key, "not_home", id=key, arrival=time.time()) for key in ("person.a", "person.b")],
        may_wait=True,
    )
    ok("history", "forget", "--state-dir", tmp_path, "--person", "a")
    writer.flush(now=True)
    assert stored(tmp_path) == ["person.b"]
