"""Pressing and answering routines and reminders, in the demo's home."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from edgerec.daemon.serving import serve
from edgerec.daemon.setup import Setup, WebSetup
from edgerec.daemon.web.keys import KeyStore
from edgerec.demo.embedded_broker import HOST, free_port
from edgerec.demo.simulated_devices import SimulatedDevices
from edgerec.demo.web_demo import VISITOR, stage_home
from edgerec.journal.store import Journal
from edgerec.simulation.simulate import MONDAY
from tests.support.brokers import wait_for
from tests.support.web_hub import Web


class Recording(SimulatedDevices):
    def __init__(self, pipeline, sent):
        super().__init__(pipeline, [])
        self.sent = sent

    def send(self, command):
        self.sent.append((command.topic, command.payload))
        return super().send(command)


@pytest.fixture
def evening(tmp_path, monkeypatch):
    """The visitor's client, and the commands sent. The clock is set, so it is always the same evening."""
    real, now = time.time, MONDAY + 100 * 86400 + 20 * 3600
    past, _, zone = stage_home(0, now)
    with Journal(tmp_path, create=True) as journal:
        journal.merge(past)
    offset = now - real()
    monkeypatch.setattr(time, "time", lambda: real() + offset)
    port, stop, sent = free_port(), threading.Event(), []
    setup = Setup(None, tmp_path, timezone=zone, web=WebSetup(HOST, port))
    with ThreadPoolExecutor(1) as pool:
        daemon = pool.submit(serve, setup, stop, lambda pipeline: Recording(pipeline, sent))
        try:
            client = Web(port, KeyStore(tmp_path).create_key(VISITOR))
            wait_for(lambda: client.is_up() and client.get("/api/status")["ready"], 90)
            yield client, sent
        finally:
            stop.set()
        daemon.result()


def test_a_routine_and_a_reminder_do_what_was_read_or_nothing(evening):
    client, sent = evening

    def done(path, **body):
        press = client.get(f"/api/presses/{client.post(path, **body)['press']}")
        assert press["state"] == "done"
        return press

    board = client.get("/api/list")
    routine, reminder = board["routines"][0], board["reminders"][0]
    for entry, key in ((routine, "routines"), (reminder, "reminders")):
        client.post("/api/answer", id=entry["id"], answer="never")
        assert entry["id"] not in [one["id"] for one in client.get("/api/list")[key]]
        assert [one["label"] for one in client.get("/api/answers")["answers"]] == [entry["label"]]
        client.post("/api/answer", id=entry["id"], answer="restore")

    done("/api/press", id=reminder["id"], shown=reminder["shown"])
    assert [topic for topic, _ in sent] == [reminder["device"]]
    assert client.refusal("/api/press", id=reminder["id"]) == (404, "unknown_entry")

    devices = [step["device"] for step in routine["steps"]]
    assert "lock.front_door" in devices
    sent.clear()
    press = done("/api/press", id=routine["id"], shown=routine["shown"])
    assert sent == [(step["command"]["topic"], step["command"]["payload"]) for step in routine["steps"]]
    sent.clear()
    done("/api/undo", press=press["press"])
    assert [topic for topic, _ in sent] == [device for device in devices if device != "lock.front_door"]

    sent.clear()
    assert client.refusal("/api/press", id=routine["id"], shown=routine["shown"]) == (409, "changed")
    assert sent == []
