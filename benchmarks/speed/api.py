"""Each call of the API that a person waits for, beside a bare route of the same HTTP library."""

import http.client
import json
import queue
import time
from collections.abc import Callable
from contextlib import closing
from itertools import cycle

from benchmarks.speed.bench import SIZES, Bench
from benchmarks.speed.furnished import HOMES, PEOPLE
from benchmarks.speed.hub import Rig, rig
from edgerec.demo.embedded_broker import HOST
from tests.support.web_hub import action_id

ROUNDS = 30  # with two presses in each, this stays under a key's limit of 120 a minute
_PAUSE = 0.01


class _Connection(http.client.HTTPConnection):
    """Stays open, as a browser's does."""

    def timed(self, path: str, key: str, body: dict | None = None) -> float:
        """Seconds until the whole answer is here."""
        method, content = ("GET", None) if body is None else ("POST", json.dumps(body).encode())
        start = time.time()
        self.request(method, path, content, {"Authorization": f"Bearer {key}"})
        response = self.getresponse()
        answer = response.read()
        assert response.status == 200, answer
        return time.time() - start


def measure(bench: Bench) -> None:
    for size in HOMES:
        print(f"  {size} home")
        with (
            rig(bench, size) as parts,
            closing(_Connection(HOST, parts.ours.port)) as ours,
            closing(_Connection(HOST, parts.bare.port)) as bare,
        ):
            _reading(parts, ours, bare)
            _pressing(parts, ours, bare, SIZES[size][0])
            _owners_pages(parts, ours, bare)


def _reading(parts: Rig, ours: _Connection, bare: _Connection) -> None:
    person, tablet = parts.hub.client(PEOPLE[0], "owner").key, parts.hub.client("Tablet", "tablet").key
    answers = cycle(("dismiss", "restore"))
    cases = {
        "the bare route": lambda: bare.timed("/list", ""),
        "the household's list": lambda: ours.timed("/api/list", tablet),
        "a person's list": lambda: ours.timed("/api/list", person),
        "a room's list": lambda: ours.timed("/api/list?area=Room+1", tablet),
        "rooms": lambda: ours.timed("/api/areas", person),
        "search, for one device": lambda: ours.timed("/api/search?q=lamp+9+on", person),
        "search, for all lamps": lambda: ours.timed("/api/search?q=lamp", person),
        "search, for nothing that exists": lambda: ours.timed("/api/search?q=garden", person),
        "status": lambda: ours.timed("/api/status", person),
        "an answer": lambda: ours.timed(
            "/api/answer", person, {"id": action_id("light.l7", "on"), "answer": next(answers)}
        ),
        "the answers that stand": lambda: ours.timed("/api/answers", person),
    }
    parts.time(cases, ROUNDS, _PAUSE)


def _pressing(parts: Rig, ours: _Connection, bare: _Connection, lights: int) -> None:
    key, home = parts.hub.client(PEOPLE[0]).key, parts.ours.home_assistant
    entities, states = cycle(f"light.l{number}" for number in range(lights)[::-7]), cycle(("on", "off"))

    def press(name: str, state: str) -> None:
        ours.timed("/api/press", key, {"id": action_id(name, state)})

    over_mqtt = {
        "the bare route": _until(parts.commanded, lambda: bare.timed("/press/mqtt", "", {})),
        "a press, until the broker passes it on": _until(
            parts.commanded, lambda: press("mute", next(states))
        ),
    }
    through_home_assistant = {
        "the bare route": _until(
            parts.bare.home_assistant.called, lambda: bare.timed("/press/service", "", {})
        ),
        "a press, until Home Assistant has the call": _until(
            home.called, lambda: press(entity := next(entities), home.opposite(entity))
        ),
    }
    for cases in (over_mqtt, through_home_assistant):
        parts.time(cases, ROUNDS, 2 * _PAUSE)


def _owners_pages(parts: Rig, ours: _Connection, bare: _Connection) -> None:
    """Status comes last, since it starts a child process that reads the history."""
    key = parts.hub.client(PEOPLE[0], "owner").key
    for paths in (("/", "/devices", "/devices?q=lamp+9"), ("/status",)):
        cases = {f"the HTML of {path}": lambda path=path: ours.timed(path, key) for path in paths}
        parts.time({"the bare route": lambda: bare.timed("/list", ""), **cases}, ROUNDS, _PAUSE)


def _until(arrivals: queue.Queue, send: Callable[[], object]) -> Callable[[], float]:
    def case() -> float:
        start = time.time()
        send()
        return arrivals.get(timeout=20) - start

    return case
