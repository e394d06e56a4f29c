"""The page in Chromium, beside a bare page of eight buttons whose server does the least."""

import time
from functools import partial

from playwright.sync_api import Browser, Page

from benchmarks.speed.bench import Bench
from benchmarks.speed.browser import CLOCK, tap, until_changed
from benchmarks.speed.furnished import HOMES, PEOPLE
from benchmarks.speed.hub import Rig, in_turns, rig, show
from benchmarks.speed.stand_in import StandIn
from tests.support.web_hub import chromium

OPENINGS, EVENTS, TAPS = 10, 30, 6
_PAUSE = 0.05
# What each page shows once it is of use: a tile or the bare page's button, and the foot of an owner's page.
_READY = "body > button, .er-action, #toast"
_DRAWN = f"window.drawn = when(document, () => document.querySelector('{_READY}'));"


def measure(bench: Bench) -> None:
    with chromium() as browser:
        for size in HOMES:
            print(f"  {size} home")
            with rig(bench, size) as parts:
                key = parts.hub.client(PEOPLE[0], "owner").key
                with _new_page(browser, key) as ours, _new_page(browser, "") as bare:
                    _opening(parts, ours, bare, {"Now": "", "Devices": "devices"})
                    _events(parts, ours, bare)
                    _taps(parts, ours, bare)
                    _opening(parts, ours, bare, {"Status": "status"})  # which starts a child process


def _new_page(browser: Browser, key: str) -> Page:
    page = browser.new_page(extra_http_headers={"Authorization": f"Bearer {key}"})
    page.add_init_script(CLOCK + _DRAWN)
    return page


def _open(page: Page, url: str) -> float:
    page.goto(url)
    return page.evaluate("drawn.then((time) => time - performance.timeOrigin / 1000)")


def _opening(parts: Rig, ours: Page, bare: Page, paths: dict[str, str]) -> None:
    cases = {f"opening {name}": partial(_open, ours, parts.ours.url + path) for name, path in paths.items()}
    show(in_turns({"the bare page": partial(_open, bare, parts.bare.url), **cases}, OPENINGS, _PAUSE))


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
    show(in_turns({"the bare page": on_bare, "an event, until the tile changes": on_ours}, EVENTS, _PAUSE))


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
        show(in_turns(cases, TAPS, _PAUSE))
