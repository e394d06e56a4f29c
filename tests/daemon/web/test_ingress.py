"""Whom the user header of ingress stands for. tests/custom_components has it in a real Home Assistant."""

import threading
from contextlib import contextmanager

import pytest

from edgerec.daemon.serving import serve
from edgerec.daemon.setup import HomeAssistantLogin, Setup, WebSetup
from edgerec.demo.embedded_broker import HOST, free_port
from tests.support.brokers import wait_for
from tests.support.serving_home_assistant import serving_home_assistant
from tests.support.web_hub import Web, action_id

HALL = action_id("light.hall", "on")


@contextmanager
def serving(state, ingress_address):
    """Yields Home Assistant's stand-in, and a function that makes a client which names a user."""
    port, stop = free_port(), threading.Event()
    with serving_home_assistant() as home:
        web = WebSetup(HOST, port, ingress_address=ingress_address)
        setup = Setup(None, state, home_assistant=HomeAssistantLogin(home.url, "hush"), web=web)
        thread = threading.Thread(target=serve, args=(setup, stop))
        thread.start()
        try:
            wait_for(Web(port).is_up, 60)
            yield home, lambda user: Web(port, **({"X-Remote-User-Id": user} if user else {}))
        finally:
            stop.set()
            thread.join()


@pytest.mark.parametrize("ingress_address", [None, "172.30.32.2"])
def test_the_header_counts_only_in_an_app_and_from_the_supervisor(tmp_path, ingress_address):
    with serving(tmp_path, ingress_address) as (_, client):
        assert client("adult").refusal("/api/list") == (401, "sign_in")


def test_a_user_has_the_rights_that_home_assistant_gives_them(tmp_path):
    with serving(tmp_path, HOST) as (home, client):
        wait_for(lambda: HALL in client("child").tiles(), 60)
        refused = {
            "child": "read_only_user",
            "former": "inactive",
            "stranger": "unknown_user",
            None: "unknown_user",
        }
        for user, code in refused.items():
            assert client(user).refusal("/api/press", id=HALL) == (403, code)
        assert client("adult").refusal("/api/status") == (403, "forbidden")
        assert not home.calls
        assert client("adult").press("light.hall", "on")["state"] == "done"
