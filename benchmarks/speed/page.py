"""The page in Chromium, beside a bare page of eight buttons whose server does the least."""

import time
from functools import partial

from playwright.sync_api import Browser, Page

from benchmarks.speed.bench import Bench
from benchmarks.speed.browser import APART, CLOCK, PHONE, lacks_chromium, tap, until_changed
from benchmarks.speed.furnished import HOMES, PEOPLE
from benchmarks.speed.hub import Rig, rig
from benchmarks.speed.stand_in import StandIn
from benchmarks.speed.turns import in_turns, show
from tests.support.web_hub import chromium

FIRST_VISITS, OPENINGS, EVENTS, TAPS = 5, 7, 30, 5
_PAUSE = 0.05
# What each page shows once it is of use: a tile or the bare page's button, and the foot of an owner's page.
_READY = "body > button, .er-action, #toast"
_DRAWN = f"window.drawn = when(document, () => document.querySelector('{_READY}'));"


def measure(bench: Bench) -> None:
    if lacks_chromium():
        return
    with chromium() as browser:
        for size in HOMES:
            print(f"  {size} home")
            with rig(bench, size) as parts:
                key = parts.hub.client(PEOPLE[0], "owner", user=PEOPLE[0]).key
                with _new_page(browser, key) as ours, _new_page(browser, "") as bare:
                    _first_visit(parts, browser, key)
                    _opening(parts, ours, bare, {"Now": "", "Devices": "devices"})
                    _events(parts, ours, bare)
                    _taps(parts, ours, bare)
                    _first_report(parts, ours)
                    _opening(parts, ours, bare, {"Habits": "habits", "Status": "status"})


def _new_page(browser: Browser, key: str) -> Page:
    page = browser.new_page(viewport=PHONE, extra_http_headers={"Authorization": f"Bearer {key}"})
    page.add_init_script(CLOCK + _DRAWN)
    return page


def _open(page: Page, url: str) -> float:
    page.goto(url)
    return page.evaluate("drawn.then((time) => time - performance.timeOrigin / 1000)")


def _first_visit(parts: Rig, browser: Browser, key: str) -> None:
    """With nothing in the browser's cache."""

    def visit(url: str) -> float:
        with _new_page(browser, key) as page:
            return _open(page, url)

    cases = {
        "the bare page": partial(visit, parts.bare.url),
        "opening Now for the first time": partial(visit, parts.ours.url),
    }
    parts.time(cases, FIRST_VISITS, _PAUSE)


def _first_report(parts: Rig, page: Page) -> None:
    """The wait of an owner who comes before the daemon has made one by itself."""
    start = time.time()
    page.goto(parts.ours.url + "habits")
    page.wait_for_selector("#report", timeout=600_000)
    print(f"    {'Habits, until its first report':44}{time.time() - start:8.2f} s", flush=True)
    page.goto(parts.ours.url + "status")
    page.wait_for_selector("#checks", timeout=600_000)  # after which no child process runs


def _opening(parts: Rig, ours: Page, bare: Page, paths: dict[str, str]) -> None:
    cases = {f"opening {name}": partial(_open, ours, parts.ours.url + path) for name, path in paths.items()}
    parts.time({"the bare page": partial(_open, bare, parts.bare.url), **cases}, OPENINGS, _PAUSE)


def _events(parts: Rig, ours: Page, bare: Page) -> None:
    """Somebody does by hand what a tile offers, so the tile goes."""
    _open(ours, parts.ours.url)

    def switch(home: StandIn, entity: str) -> float:
        frames = home.changes([(entity, home.opposite(entity))])
        start = time.time()
        home.send(frames)
        return start

    def on_ours() -> float:
        label = ours.locator(".er-action .er-label", has_text="Lamp").first
        entity = f"light.l{label.text_content().split()[-1]}"
        return until_changed(label, partial(switch, parts.ours.home_assistant, entity))

    on_bare = partial(
        until_changed, bare.locator("button").first, partial(switch, parts.bare.home_assistant, "light.l0")
    )
    parts.time({"the bare page": on_bare, "an event, until the tile changes": on_ours}, EVENTS, _PAUSE)


def _taps(parts: Rig, ours: Page, bare: Page) -> None:
    def on_ours(search: str, arrival: partial) -> float:
        _open(ours, parts.ours.url)  # a pressed tile stays as it is for 10 seconds
        if search:
            ours.get_by_role("searchbox").fill(search)
        target = ours.locator(".er-action .er-press", has_text=search or "Lamp").first
        time.sleep(_PAUSE)
        return tap(ours, target, arrival)

    for name, button, search, at_ours, at_bare in (
        ("the broker passes it on", "#mqtt", "mute", parts.commanded, parts.commanded),
        (
            "Home Assistant has the call",
            "#service",
            "",
            parts.ours.home_assistant.called,
            parts.bare.home_assistant.called,
        ),
    ):
        cases = {
            "the bare page": partial(tap, bare, bare.locator(button), partial(at_bare.get, timeout=20)),
            f"a tap, until {name}": partial(on_ours, search, partial(at_ours.get, timeout=20)),
        }
        show(in_turns(cases, TAPS, APART))
