"""Nobody else gets in, and no client can hold the daemon up."""

import json
import re
import ssl
import urllib.request
from contextlib import ExitStack

import pytest
import trustme
from hypothesis import given
from hypothesis import strategies as st

from edgerec.daemon.web import keys
from edgerec.daemon.web.access import WRONG_KEYS_A_MINUTE
from edgerec.daemon.web.listener import MAX_CONNECTIONS
from edgerec.daemon.web.streams import MAX_STREAMS_A_KEY
from edgerec.demo.embedded_broker import HOST
from tests.support.brokers import daemon
from tests.support.helpers import ROOT, error, ok
from tests.support.web_hub import Web, action_id, raw, running_hub

SOURCE = "".join(path.read_text() for path in (ROOT / "edgerec" / "daemon" / "web").glob("*.py"))
ROUTES = re.findall(r'Route\(\s*"(GET|POST)",\s*"([^"]+)",\s*(\w+)', SOURCE)


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    with running_hub(tmp_path_factory.mktemp("hub") / "state") as hub:
        yield hub


def signed_in(hub, link):
    reply = Web(hub.port).send("POST", "/sign-in", {"secret": link.strip().partition("#")[2]})
    assert reply.status == 200 and "HttpOnly; SameSite=Lax" in reply.headers["Set-Cookie"]
    return Web(hub.port, Cookie=reply.headers["Set-Cookie"].partition(";")[0])


def test_every_address_needs_a_key_of_its_role(hub):
    assert {path for _, path, roles in ROUTES if roles == "ANYBODY"} == {"/health", "/sign-in"}
    assert Web(hub.port).get("/health") == b"ok\n"
    others = {role: hub.client(role, role) for role in ("resident", "tablet", "service")}
    barred = {"SIGNED_IN": (), "MANAGERS": ("resident", "tablet"), "OWNERS": others}
    for method, path, roles in [
        *ROUTES,
        ("GET", "/static/tiles.js", "SIGNED_IN"),
        ("PUT", "/x", "SIGNED_IN"),
    ]:
        if roles != "ANYBODY":
            path, body = path.replace("{id}", "x"), {} if method == "POST" else None
            assert Web(hub.port).send(method, path, body).status == 401, path
            assert all(others[role].send(method, path, body).status == 403 for role in barred[roles]), path


def test_only_a_service_names_a_person_and_a_tablet_keeps_to_its_room(hub):
    assert (
        hub.client("Bridge", "service").get("/api/list?person=Neighbour&area=Hall")["person"] == "Neighbour"
    )
    for role in ("owner", "resident", "tablet"):
        assert hub.client("Resident", role).refusal("/api/list?person=Neighbour") == (403, "forbidden")
    board = hub.client("Wall", "tablet", area="Hall").get("/api/list?area=Office")
    assert (board["person"], board["area"]) == (None, "Hall")


def test_a_link_works_once_and_no_secret_is_kept(hub, tmp_path):
    link = ok("invite", "Invitée", "--state-dir", hub.state)
    assert link.startswith(f"{hub.url}sign-in#") and link.count("\n") == 1
    secret = link.strip().partition("#")[2]
    assert Web(hub.port, secret).refusal("/api/list") == (401, "sign_in")
    browser = signed_in(hub, link)
    assert browser.get("/api/list")["person"] == "Invitée"
    assert Web(hub.port).refusal("/sign-in", secret=secret) == (401, "sign_in")

    program = Web(hub.port, ok("invite", "Invitée", "--state-dir", hub.state, "--key").strip())
    assert Web(hub.port).refusal("/sign-in", secret=program.key) == (401, "sign_in")
    program.press("bed", "on")
    raw(hub.port, f"GET /{program.key} HTTP/9\r\nAuthorization : {program.key}\r\n\r\n".encode()).recv(99)
    ok("history", "export", "--state-dir", hub.state, "--out", tmp_path / "copy.sqlite")
    stored = [path for path in (*hub.state.rglob("*"), tmp_path / "copy.sqlite") if path.is_file()]
    kept = b"".join(path.name.encode() + path.read_bytes() for path in stored) + hub.process.log().encode()
    assert not any(one.encode() in kept for one in (secret, program.key, browser.headers["Cookie"][-64:]))
    assert not any(path.stat().st_mode & 0o077 for path in hub.state.rglob("*"))
    assert "edgerec invite" in hub.process.log() and "sign-in#" not in hub.process.log()

    assert "Revoked 2" in ok("invite", "Invitée", "--state-dir", hub.state, "--revoke")
    assert browser.refusal("/api/list") == program.refusal("/api/list") == (401, "sign_in")


def test_an_invitation_expires(tmp_path, monkeypatch):
    store = keys.KeyStore(tmp_path)
    fresh = store.invite(keys.Grant("Resident"))
    monkeypatch.setattr(keys, "INVITATION_DAYS", -1)
    assert store.find_invitation(store.invite(keys.Grant("Neighbour"))) is None
    assert store.all() == [invitation := store.find_invitation(fresh)]
    assert store.redeem(invitation) and store.redeem(invitation) is None and len(store.all()) == 1


def test_another_site_cannot_press_with_the_cookie(hub):
    browser, body = signed_in(hub, hub.link()), json.dumps({"id": action_id("desk", "on")})
    own = {"Content-Type": "application/json", "Origin": hub.url.rstrip("/")}
    for headers in (
        own | {"Origin": "http://elsewhere.example"},
        own | {"Origin": f"http://{HOST}:1"},
        own | {"Origin": "null"},
        own | {"Sec-Fetch-Site": "same-site"},
        {"Content-Type": "text/plain"},
        {},
    ):
        assert browser.send("POST", "/api/press", body, **headers).status in (403, 415), headers
    assert "Access-Control-Allow-Origin" not in browser.send("OPTIONS", "/api/press", **own).headers
    assert not any(name == "desk" for name, _ in hub.zigbee.commands)
    assert browser.send("POST", "/api/press", body, **own).status == 200


def test_any_bad_body_gets_a_4xx_with_its_cause(hub):
    owner = hub.client("Landlord", "owner")
    posts = [path for method, path, _ in ROUTES if method == "POST"]
    values = st.none() | st.integers() | st.text(max_size=9) | st.lists(st.booleans(), max_size=2)
    fields = st.sampled_from(["id", "press", "answer", "device", "choice", "role"])
    bodies = st.binary(max_size=40) | st.dictionaries(fields, values).map(json.dumps)

    @given(bodies)
    def check(body):
        for path in (path for path in posts if path.endswith(("press", "undo", "answer", "pause", "choice"))):
            reply = owner.send("POST", path, body)
            assert 400 <= reply.status < 500 and reply.body["error"], (path, reply)

    check()
    for body, status in (
        (b"[" * 16000, 400),
        (b'{"id": "\\ud800"}', 400),
        (b" " * 20000, 413),
        (iter([b" " * 9000] * 2), 413),
    ):
        assert owner.send("POST", "/api/press", body).status == status
    assert owner.refusal("/api/list?area=" + "x" * 400) == (400, "bad_request")
    assert owner.get("/api/list?area=%ff%00") and owner.get("/api/search?q=%ed%a0%80") == {"results": []}


def test_idle_and_stuck_clients_keep_nobody_out(hub):
    resident = hub.client()
    request = (
        f"GET /api/stream HTTP/1.1\r\nHost: hub\r\nAuthorization: Bearer {resident.key}\r\n\r\n".encode()
    )
    with ExitStack() as stack:
        for _ in range(MAX_STREAMS_A_KEY):
            assert b"200" in stack.enter_context(raw(hub.port, request)).recv(20)  # and never read again
        assert resident.refusal("/api/stream") == (429, "too_many_streams")
        idle = [stack.enter_context(raw(hub.port, b"GET / HT")) for _ in range(MAX_CONNECTIONS)]
        assert resident.press("sofa", "on")["state"] == "done"
        assert idle[0].recv(1) == b""
        for _ in range(30):
            hub.settle()


def test_guessing_is_slowed_and_locks_nobody_out(tmp_path):
    with running_hub(tmp_path) as hub:
        tries = range(2 * WRONG_KEYS_A_MINUTE + 2)
        assert {Web(hub.port, f"{number:064}").refusal("/api/list")[0] for number in tries} == {401, 429}
        assert hub.client().get("/api/list")


def test_tls_and_a_prefix(tmp_path):
    authority, context = trustme.CA(), ssl.create_default_context()
    authority.configure_trust(context)
    authority.issue_cert(HOST).private_key_and_cert_chain_pem.write_to_path(tmp_path / "hub.pem")
    options = ("--web-certificate", tmp_path / "hub.pem", "--web-url", "https://home.example/rec")
    with running_hub(tmp_path / "state", *options) as hub:
        link = ok("invite", "Resident", "--state-dir", hub.state).strip()
        assert link.startswith("https://home.example/rec/sign-in#") and not Web(hub.port).is_up()
        opener = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=context)
        )
        body, headers = json.dumps({"secret": link[-64:]}).encode(), {"Content-Type": "application/json"}
        with opener.open(
            urllib.request.Request(f"https://{HOST}:{hub.port}/rec/sign-in", body, headers)
        ) as reply:
            assert reply.headers["Set-Cookie"].endswith("; Secure")


def test_without_the_option_no_web_library_is_loaded(port, client, tmp_path):
    with daemon(port, tmp_path, env={"PYTHONPROFILEIMPORTTIME": "1"}) as process:
        client.wait_status("online")
        assert "paho" in process.log() and not re.search("aiohttp|jinja2|daemon.web", process.log())


def test_bad_options_name_their_cause(hub, tmp_path):
    serve, invite = (
        ("serve", "--broker", f"{HOST}:1", "--state-dir", tmp_path),
        ("invite", "--state-dir", tmp_path),
    )
    assert "HOST:PORT" in error(*serve, "--web", "8099")
    assert "need --web" in error(*serve, "--web-url", "https://home.example")
    assert "cannot listen" in error(*serve, "--web", f"{HOST}:{hub.port}")
    assert "cannot use" in error(*serve, "--web", f"{HOST}:0", "--web-certificate", tmp_path / "none.pem")
    assert "one line" in error(*invite, "a\nb")
    assert "only a tablet" in error(*invite, "Resident", "--area", "Hall")
    assert "no key" in error(*invite, "Resident", "--revoke")
