"""Passwords and TLS, against Mosquitto."""

import subprocess

import pytest
import trustme

from tests.support.brokers import Client, daemon, mosquitto, needs_mosquitto

pytestmark = needs_mosquitto
PASSWORD = "hush-hush"


@pytest.fixture
def secured(tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "server.pem")
    subprocess.run(["mosquitto_passwd", "-b", "-c", tmp_path / "users", "hub", PASSWORD], check=True)
    settings = (
        f"certfile {tmp_path}/server.pem\nkeyfile {tmp_path}/server.pem\npassword_file {tmp_path}/users"
    )
    with mosquitto(settings=settings) as port:
        yield port


@pytest.mark.parametrize("trust", ["--ca-file", "--insecure"])
def test_it_serves_over_tls_with_a_password(secured, tmp_path, trust):
    def prepare(client):
        client.tls_set(str(tmp_path / "ca.pem"))
        client.username_pw_set("hub", PASSWORD)

    options = ["--username", "hub", trust, *[tmp_path / "ca.pem"] * (trust == "--ca-file")]
    url, state = f"mqtts://127.0.0.1:{secured}", tmp_path / "state"
    with (
        Client(secured, prepare) as client,
        daemon(url, state, *options, env={"EDGEREC_PASSWORD": PASSWORD}) as process,
    ):
        client.wait_status("online")
        for i in range(100):
            client.send({"device": "light.a", "state": f"mode {i % 3}"})
        assert len(client.ask("light.a", "on", "last")["recommendations"]) == 3
        assert PASSWORD not in process.log()
    assert not any(PASSWORD.encode() in path.read_bytes() for path in state.iterdir())


@pytest.mark.parametrize(
    ("trusted", "message"), [(False, "cannot be verified"), (True, "check the user name and password")]
)
def test_an_unknown_certificate_or_a_wrong_password_stops_it(secured, tmp_path, trusted, message):
    options = ["--ca-file", tmp_path / "ca.pem"] * trusted
    with daemon(f"mqtts://hub:not-{PASSWORD}@127.0.0.1:{secured}", tmp_path / "state", *options) as process:
        assert process.wait(20) == 1
        log = process.log()
    assert message in log and PASSWORD not in log and "Traceback" not in log
