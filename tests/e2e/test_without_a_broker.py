"""kill -9, a full disk and secrets, with the web app on and Home Assistant as the only source."""

import resource
import sys
from contextlib import contextmanager

import pytest

from edgerec.demo.embedded_broker import HOST, free_port
from tests.support.brokers import daemon, wait_for
from tests.support.helpers import document
from tests.support.serving_home_assistant import serving_home_assistant
from tests.support.web_hub import Hub, action_id


@pytest.fixture
def home():
    with serving_home_assistant() as home:
        yield home


@contextmanager
def serving(home, folder):
    (folder / "token").write_text("hush")
    port, state = free_port(), folder / "state"
    options = ("--home-assistant", home.url, "--token-file", folder / "token", "--web", f"{HOST}:{port}")
    with daemon(None, state, *options) as process:
        wait_for(lambda: "following Home Assistant" in process.log(), 60)
        yield Hub(state, port, None, process)
        assert "Traceback" not in process.log()


def actions(hub):
    return [(one["state"], one.get("user")) for one in document("inspect", hub.state)["actions"]]


def test_kills_lose_no_stored_press_and_repeat_none(home, tmp_path):
    states = ["on", "off"] * 2
    for state in states:
        with serving(home, tmp_path) as hub:
            assert hub.client(user="adult").press("light.hall", state)["state"] == "done"
            wait_for(lambda state=state: actions(hub)[-1:] == [(state, "adult")])
            hub.process.kill()
    with serving(home, tmp_path) as hub:
        assert action_id("light.hall", "on") in hub.client().tiles()
    assert actions(hub) == [(state, "adult") for state in states]
    assert [service for service, _, _ in home.calls] == [f"light.turn_{state}" for state in states]


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
def test_on_a_full_disk_presses_work_and_are_stored_later(home, tmp_path):
    with serving(home, tmp_path) as hub:
        adult, pid = hub.client(user="adult"), hub.process.pid
        limits = resource.prlimit(pid, resource.RLIMIT_FSIZE)
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (4096, limits[1]))
        for state in ("on", "off"):
            assert adult.press("light.hall", state)["state"] == "done"
        wait_for(lambda: "not recording" in hub.process.log())
        assert action_id("light.hall", "on") in adult.tiles()
        resource.prlimit(pid, resource.RLIMIT_FSIZE, limits)
        wait_for(lambda: "recording again" in hub.process.log())
    assert actions(hub) == [("on", "adult"), ("off", "adult")]


def test_state_files_are_private_and_hold_neither_token_nor_key(home, tmp_path):
    with serving(home, tmp_path) as hub:
        adult = hub.client(user="adult")
        assert adult.press("light.hall", "on")["state"] == "done"
        log = hub.process.log()
    paths = [hub.state, *hub.state.rglob("*")]
    assert len(paths) > 5 and not any(path.stat().st_mode & 0o077 for path in paths)
    kept = log.encode() + b"".join(path.read_bytes() for path in paths if path.is_file())
    assert b"light.hall" in kept and b"hush" not in kept and adult.key.encode() not in kept
