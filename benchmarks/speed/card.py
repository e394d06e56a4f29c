"""The card in a real Home Assistant, beside the built-in tile card on the same dashboard."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from pathlib import Path

from playwright.sync_api import Page

from benchmarks.speed.bench import Bench
from benchmarks.speed.browser import APART, CLOCK, lacks_chromium, tap, until_changed
from benchmarks.speed.furnished import HOMES, attributes_of, last_states, state_folder
from benchmarks.speed.hub import following
from benchmarks.speed.turns import in_turns, show
from edgerec.daemon.web.keys import Grant, KeyStore
from edgerec.demo.embedded_broker import HOST, free_port
from tests.support.brokers import daemon, wait_for
from tests.support.frontend import sign_in
from tests.support.helpers import ROOT
from tests.support.real_home_assistant import PROGRAM, Hass
from tests.support.supervisor import ADDRESS
from tests.support.web_hub import chromium

OPENINGS, CHANGES = 3, 20
TAPS = 6  # each on another of the eight tiles, since a pressed one stays as it is for 10 seconds
_PAUSE = 0.1
_HASS = PROGRAM or str(ROOT / ".venv" / "home-assistant" / "bin" / "hass")
_ISOLATED = ("unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh")
_TILE = "light.edgerec_tile"  # edgerec ignores an entity of such a name, so its changes make no list
_OURS = {"type": "custom:edgerec-card"}
_VIEWS = [
    {"path": "ours", "cards": [_OURS]},
    {"path": "tiles", "cards": [{"type": "tile", "entity": f"light.l{number}"} for number in range(8)]},
    {"path": "both", "cards": [{"type": "tile", "entity": _TILE}, _OURS]},
]
# The milliseconds since the navigation, in the first frame in which some shadow root holds the tile.
_DRAWN_AT = """(tile) => {
  const holds = (root) =>
    root?.querySelector(tile) || [...(root?.querySelectorAll("*") ?? [])].some((x) => holds(x.shadowRoot));
  return holds(document) && performance.now();
}"""


def measure(bench: Bench) -> None:
    if not shutil.which(_HASS):
        print("  left out: run `python3 scripts/home_assistant.py` once, or set HASS_PROGRAM")
    elif not lacks_chromium():
        environment = os.environ | {"PATH": f"{os.environ['PATH']}:/usr/sbin:/sbin"}
        if not shutil.which("unshare") or subprocess.call([*_ISOLATED, "true"], env=environment):
            print("  left out: Home Assistant needs a network namespace, made with `unshare` and `ip`")
        else:
            command = [*_ISOLATED, sys.executable, "-m", __name__, bench.folder, str(bench.seed)]
            subprocess.run(command, check=True, env=environment, cwd=ROOT)


def _measure_isolated(bench: Bench) -> None:
    # Home Assistant's HTTP client fails unless some interface has an address outside 127.0.0.0/8.
    subprocess.run(["ip", "address", "replace", f"{ADDRESS}/32", "dev", "lo"], check=True)
    for size in HOMES:
        print(f"  {size} home", flush=True)
        with _home(bench, size) as hass, chromium() as browser:
            page = sign_in(browser, hass, "Owner", "/speed-test/ours")
            page.locator(".er-action").first.wait_for()
            _openings(hass, page)
            page.goto(f"{hass.url}/speed-test/both")
            page.locator(".er-action").first.wait_for()
            page.evaluate(f"() => {{ {CLOCK} }}")
            _changes(hass, page)
            _taps(hass, page)


@contextmanager
def _home(bench: Bench, size: str) -> Iterator[Hass]:
    """Home Assistant with this home's entities and a dashboard, and the daemon that follows it."""
    states, state, port = last_states(bench, size), state_folder(bench, size), free_port()
    folder = state.with_suffix(".home-assistant")
    lights = {name: attributes_of(name)["friendly_name"] for name in states if name.startswith("light.")}
    switching = dict.fromkeys(("turn_on", "turn_off"), ({"delay": 0},))
    templates = [
        {"name": name, "default_entity_id": light, **switching}
        for light, name in (lights | {_TILE: "Tile"}).items()
    ]
    configuration = dict.fromkeys(("api", "config", "history", "logbook"))
    configuration |= {"logger": {"default": "warning"}, "template": [{"light": templates}]}
    shutil.copytree(ROOT / "custom_components", folder / "custom_components")
    hass = Hass(_HASS, folder, json.dumps(configuration))
    with hass:
        pass  # stopping it ends its onboarding, which would stand before the dashboard
    with hass:
        hass.call("light.turn_off", [*lights, _TILE])
        for sensor in states.keys() - lights.keys():
            hass.rest(f"/api/states/{sensor}", {"state": states[sensor], "attributes": attributes_of(sensor)})
        hass.ask("lovelace/dashboards/create", url_path="speed-test", title="Speed")
        hass.ask("lovelace/config/save", url_path="speed-test", config={"views": _VIEWS})
        with daemon(
            None, state, "--web", f"{HOST}:{port}", *following(hass.url, state, hass.token)
        ) as process:
            wait_for(lambda: "following Home Assistant" in process.log(), 180)
            key = KeyStore(state).create_key(Grant("Integration", "service"))
            flow = hass.rest("/api/config/config_entries/flow", {"handler": "edgerec"})["flow_id"]
            hass.rest(
                f"/api/config/config_entries/flow/{flow}", {"url": f"http://{HOST}:{port}", "api_key": key}
            )
            yield hass


def _openings(hass: Hass, page: Page) -> None:
    def load(view: str, tile: str) -> float:
        page.goto(f"{hass.url}/speed-test/{view}", wait_until="commit")
        return page.wait_for_function(_DRAWN_AT, arg=tile).json_value() / 1e3

    cases = {
        "the tile card": partial(load, "tiles", "state-display"),
        "opening a dashboard with the card": partial(load, "ours", ".er-action"),
    }
    show(in_turns(cases, OPENINGS, _PAUSE))


def _changes(hass: Hass, page: Page) -> None:
    def toggle(entity: str) -> float:
        """The time of the change, as Home Assistant has it."""
        (changed,) = hass.rest("/api/services/light/toggle", {"entity_id": entity})
        return datetime.fromisoformat(changed["last_changed"]).timestamp()

    def on_ours() -> float:
        label = page.locator(".er-action .er-label").first
        return until_changed(label, partial(toggle, f"light.l{label.text_content().split()[-1]}"))

    on_tile = partial(until_changed, page.locator("hui-tile-card state-display"), partial(toggle, _TILE))
    show(in_turns({"the tile card": on_tile, "a change, until the card shows it": on_ours}, CHANGES, _PAUSE))


def _taps(hass: Hass, page: Page) -> None:
    with hass.sending("subscribe_events", event_type="call_service") as receive:
        receive()
        called = partial(_next_call, receive)
        cases = {
            "the tile card": partial(tap, page, page.locator("hui-tile-card ha-tile-icon"), called),
            "a tap, until the service is called": partial(
                tap, page, page.locator(".er-action:not([data-phase]) .er-press").first, called
            ),
        }
        time.sleep(1)  # a tile that has just moved takes no press
        show(in_turns(cases, TAPS, APART))


def _next_call(receive: Callable[[], dict]) -> float:
    return datetime.fromisoformat(receive()["event"]["time_fired"]).timestamp()


if __name__ == "__main__":
    _measure_isolated(Bench(Path(sys.argv[1]), int(sys.argv[2])))
