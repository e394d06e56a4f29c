"""The pages in Chromium, against a real daemon and broker."""

import os
import re
import signal
import subprocess
import sys
import threading
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPException
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from edgerec.demo.embedded_broker import HOST, free_port
from tests.support.helpers import daily, write_csv
from tests.support.web_hub import HOSTILE, Web, action_id, chromium, running_hub

PHONE, DESKTOP = {"width": 360, "height": 740}, {"width": 1280, "height": 800}
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def hub(tmp_path):
    with running_hub(tmp_path / "state") as hub:
        yield hub


@contextmanager
def visiting(browser, link, **options):
    """Fails on a script's error, a breach of the content policy, or a request to anywhere else."""
    context, faults = browser.new_context(**{"viewport": PHONE, **options}), []
    page, root = context.new_page(), link.partition("sign-in")[0]
    page.on("pageerror", faults.append)
    page.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
    page.on("request", lambda request: request.url.startswith((root, "data:")) or faults.append(request.url))
    page.on("dialog", lambda dialog: dialog.accept() if dialog.type == "confirm" else faults.append(dialog))
    page.goto(link)
    page.wait_for_selector(".er-tile")
    yield page
    context.close()
    assert faults == []


def tile(page, name, state):
    return page.locator(f'[data-id="{action_id(name, state)}"]')


def press(page, name, state):
    tile(page, name, state).locator(".er-press").click()


def labels(page):
    return page.locator(".er-label").all_inner_texts()


def test_a_tap_is_performed_and_undone_and_a_relay_takes_two(browser, hub):
    commands = hub.zigbee.commands
    with visiting(browser, hub.link(), color_scheme="dark") as page:
        expect(page.get_by_text("still learning")).to_be_visible()
        assert (
            len(labels(page)) == 8
            and "#" not in page.url
            and not page.get_by_role("link", name="Status").count()
        )
        tile(page, "hall", "on").locator(".er-press").dblclick()
        expect(tile(page, "hall", "on")).to_contain_text("Done")
        page.get_by_role("button", name="Undo: Turn on Hall").click()
        expect(tile(page, "hall", "on")).to_contain_text("Undone")
        assert commands == [("hall", {"state": "ON"}), ("hall", {"state": "OFF"})]

        page.get_by_role("searchbox").fill("kettle")
        tile(page, "kettle", "on").locator(".er-press").dblclick()
        expect(tile(page, "kettle", "on")).to_contain_text("Tap again to turn on Kettle")
        hub.settle()
        assert len(commands) == 2 and not page.get_by_role("checkbox").count()
        press(page, "kettle", "on")
        expect(tile(page, "kettle", "on")).to_contain_text("Done")

        page.get_by_role("searchbox").fill("img on")
        expect(tile(page, HOSTILE, "on")).to_contain_text(HOSTILE)
        assert not page.locator("main img").count()
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_tiles_are_live_but_stay_under_a_finger(browser, hub):
    with visiting(browser, hub.link(), viewport=DESKTOP) as page:
        hub.zigbee.report("desk", "ON")
        expect(tile(page, "desk", "off")).to_be_visible()

        before = labels(page)
        tile(page, "sofa", "on").locator(".er-press").click(trial=True)
        tile(page, "sofa", "on").hover()
        page.mouse.down()
        hub.zigbee.report("bed", "ON"), hub.settle()
        page.wait_for_timeout(2500)
        assert labels(page) == before
        page.mouse.up()
        expect(tile(page, "bed", "off")).to_be_visible()
        assert hub.zigbee.commands == [("sofa", {"state": "ON"})]
        assert labels(page) == [label.replace("on Bed", "off Bed") for label in before]

        # A finger that lands just as a tile is replaced presses nothing.
        page.evaluate("""() => new MutationObserver((changes) => {
            const added = changes.flatMap((change) => [...change.addedNodes]);
            for (const node of added) node.querySelector(".er-press").click();
        }).observe(document.querySelector(".er-grid"), { childList: true })""")
        hub.zigbee.report("balcony", "ON")
        expect(tile(page, "balcony", "off")).to_be_visible()
        hub.settle()
        assert len(hub.zigbee.commands) == 1


def test_never_and_its_taking_back_work_by_keyboard(browser, hub):
    def key_to(name):
        for _ in range(40):
            page.keyboard.press("Tab")
            if page.get_by_role("button", name=name).and_(page.locator(":focus")).count():
                return page.keyboard.press("Enter")
        raise AssertionError(f"{name} cannot be reached")

    with visiting(browser, hub.link()) as page:
        key_to("Dismiss or hide: Turn on Hall")
        expect(page.get_by_role("button", name="Never suggest this")).to_be_enabled()
        assert not page.get_by_role("button", name="Never, for everybody").count()
        key_to("Never suggest this")
        expect(page.get_by_role("status")).to_have_text("Turn on Hall: Will not be suggested")
        page.reload()
        page.wait_for_selector(".er-tile")
        assert "Turn on Hall" not in labels(page)
        key_to("Dismissed and hidden")
        page.get_by_role("button", name="Bring back: Turn on Hall").press("Enter")
        expect(page.get_by_text("Brought back")).to_be_visible()
        page.keyboard.press("Escape")
        tile(page, "hall", "on").locator(".er-press").click(trial=True)
        key_to(re.compile("^Turn on Hall"))
        expect(tile(page, "hall", "on")).to_contain_text("Done")


def test_a_room_among_many_is_in_sight_and_needs_no_file_again(browser, hub):
    for number in range(20):
        hub.zigbee.send({"device": f"light.l{number}", "state": "on", "area": f"Room {number}"})
    hub.settle()
    with visiting(browser, hub.link()) as page:
        page.get_by_role("link", name="Room 9").click()
        expect(page.get_by_role("heading")).to_have_text("Room 9")
        expect(page.get_by_role("link", name="Room 9")).to_be_in_viewport(ratio=1)
        loaded = page.evaluate("performance.getEntriesByType('resource').map((one) => one.toJSON())")
        sizes = [one["transferSize"] for one in loaded if one["name"].endswith((".js", ".css"))]
        assert sizes == [0] * 4
        page.set_viewport_size({"width": 720, "height": 740})
        assert page.get_by_role("navigation", name="Rooms").bounding_box()["height"] < 3 * 40


def test_a_frozen_or_stopped_daemon_is_obvious(browser, hub):
    with visiting(browser, hub.link("Wall", "tablet")) as page:
        hub.process.send_signal(signal.SIGSTOP)
        try:
            expect(page.get_by_role("alert")).to_contain_text("not answering")
            expect(page.locator(".er-press").first).to_be_disabled()
        finally:
            hub.process.send_signal(signal.SIGCONT)
        expect(page.get_by_role("alert")).to_be_hidden()
        hub.process.terminate()
        expect(page.get_by_role("alert")).to_contain_text("not answering")
        assert hub.process.wait(20) == 0
        page.get_by_role("searchbox").fill("hall")
        expect(page.locator(".er-empty")).to_have_text("No connection to edgerec.")


@pytest.fixture
def proxied(hub):
    """The page under /home/rec/. As nginx does by default, the proxy takes that off, and changes Host."""

    class Proxy(BaseHTTPRequestHandler):
        def do_GET(self):
            # Browsers send Sec-Fetch-Site only to loopback and over TLS, so a home's proxy sees none.
            headers = {
                key: text for key, text in self.headers.items() if not key.startswith(("Host", "Sec-"))
            }
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            with suppress(OSError, HTTPException), closing(HTTPConnection(HOST, hub.port)) as daemon:
                daemon.request(self.command, self.path.removeprefix("/home/rec"), body, headers)
                answer = daemon.getresponse()
                self.send_response_only(answer.status)
                for key, text in answer.getheaders():
                    if key != "Transfer-Encoding":
                        self.send_header(key, text)
                self.end_headers()
                while chunk := answer.read1():
                    self.wfile.write(chunk)

        do_POST = do_GET

    with ThreadingHTTPServer((HOST, 0), Proxy) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://{HOST}:{server.server_port}/home/rec/"
        server.shutdown()


def test_an_owner_needs_no_terminal_behind_a_proxy(browser, hub, proxied, tmp_path):
    with visiting(browser, hub.link("Landlord", "owner").replace(hub.url, proxied)) as page:
        assert [cookie["path"] for cookie in page.context.cookies()] == ["/home/rec"]
        page.get_by_role("link", name="Devices").click()
        page.get_by_role("searchbox").fill("kettle")
        page.keyboard.press("Enter")
        expect(page.locator("details")).to_have_count(1)
        page.locator("summary").click()
        page.get_by_label("Pressing it").select_option("free")
        page.get_by_role("combobox", name="Room").fill("Kitchen")
        page.get_by_role("button", name="Save").click()
        expect(page.locator("details")).to_contain_text("One tap, because an owner set its level")

        page.get_by_role("link", name="Status").click()
        page.get_by_label("Import a file").set_input_files(
            write_csv(tmp_path / "a.csv", daily(3, "light.porch"))
        )
        expect(page.locator("#import")).to_contain_text("Added 24")
        page.reload()
        page.get_by_label("Name").fill("Wall")
        page.locator("[name=role]").select_option("tablet")
        page.get_by_label("Pinned to").select_option("Kitchen")
        page.get_by_role("button", name="Make a link").click()
        expect(page.get_by_role("img", name="QR code")).to_be_visible()
        link = page.get_by_label("shown only now").input_value()
        assert (
            link.startswith(proxied)
            and page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
        )

        slip = page.context.new_page()
        slip.goto(link)
        expect(slip.get_by_role("status")).to_contain_text("this link is for Wall")
        with visiting(browser, link) as tablet:
            expect(tablet.get_by_role("heading")).to_have_text("Kitchen")
            press(tablet, "kettle", "on")
            expect(tile(tablet, "kettle", "on")).to_contain_text("Done")
            page.get_by_role("button", name="Revoke: Wall").click()  # the invitation, which is used up
            expect(page.locator("#toast")).to_contain_text("revoked already")
            page.reload()
            page.get_by_role("button", name="Revoke: Wall").click()
            expect(tablet.get_by_role("heading")).to_have_text("Sign in to edgerec")

        page.get_by_role("link", name="Habits").first.click()
        expect(page.locator(".report")).to_contain_text("Porch", timeout=90_000)


def test_the_demo_prints_a_link_and_answers_taps(browser):
    command = [sys.executable, "-m", "edgerec", "demo", "--web", f"{HOST}:0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as demo:
        try:
            with visiting(browser, demo.stdout.readline().strip()) as page:
                assert page.locator(".er-grid .er-tile").count() == 8
                for kind in ("reminder", "routine"):
                    entry = page.locator(f".er-{kind}").first
                    entry.locator(".er-press").click()
                    expect(entry).to_contain_text("Done")
                entry.get_by_role("button", name="Undo").click()
                expect(entry).to_contain_text("Undone")
                page.get_by_role("link", name="Kitchen").click()
                expect(page.get_by_label("Suggestions")).to_contain_text("Kitchen")
        finally:
            demo.send_signal(signal.SIGINT)
    assert demo.returncode == 0


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_in_a_terminal_the_first_start_prints_the_owners_link(port, tmp_path):
    def start():
        ours, theirs = os.openpty()
        command = [
            sys.executable,
            "-m",
            "edgerec",
            "serve",
            "--broker",
            f"{HOST}:{port}",
            "--state-dir",
            tmp_path,
        ]
        with subprocess.Popen([*command, "--web", f"{HOST}:{web}"], stdout=theirs, stderr=theirs) as process:
            try:
                printed = b""
                while b"online at" not in printed:
                    printed += os.read(ours, 4096)
                secrets = re.findall(r"sign-in#(\w+)", printed.decode())
                return [Web(web).post("/sign-in", secret=secret) for secret in secrets]
            finally:
                process.terminate()
                os.close(ours), os.close(theirs)

    web = free_port()
    assert start() == [{"name": "Owner"}]
    assert start() == []
