"""What the web app costs: an event's way to an open page, many open pages, memory, and Now's size."""

import json
import random
import socket
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from benchmarks.speed.bench import BROKER, SIZES, Bench, python, resident
from benchmarks.speed.browser import lacks_chromium
from edgerec.daemon.web.keys import Grant, KeyStore
from edgerec.demo.embedded_broker import HOST, free_port
from tests.support.brokers import Client, daemon, mosquitto
from tests.support.web_hub import chromium, raw

_SIZE = "small"  # whose lists are the quickest, so that the web app's share is the largest
PAGES, PEOPLE = 20, 5
ROUNDS, BLOCK = 400, 40  # the cases take turns in blocks, so that a slow minute hits all alike
# Seconds between events. In a burst, many pages share lists; after the longer pause, each event has one.
_BURST, _APART = 0.002, 0.12

# Reads the streams as browsers on other machines would, at almost no cost to this one.
_READER = """
import select, socket, sys
port, *keys = sys.argv[1:]
streams = [socket.create_connection(("127.0.0.1", int(port))) for _ in keys]
for stream, key in zip(streams, keys):
    lines = ["GET /api/stream HTTP/1.1", "Host: hub", f"Authorization: Bearer {key}", "", ""]
    stream.sendall("\\r\\n".join(lines).encode())
    assert b" 200 " in stream.recv(100)
print(flush=True)
while True:
    for stream in select.select(streams, (), ())[0]:
        assert stream.recv(1 << 16)
"""


class _Home:
    """Switches lights on one daemon, and times each list."""

    def __init__(self, client: Client, controls: int, seed: int) -> None:
        self._client, self._controls, self._rng = client, controls, random.Random(seed)
        self._on: set[str] = set()
        self._count = 0

    def switch(self, page: socket.socket | None = None, pause: float = _BURST) -> float:
        """Milliseconds until the list has come over MQTT, or with `page` on that stream."""
        device, self._count = f"light.l{self._rng.randrange(self._controls)}", self._count + 1
        self._on ^= {device}
        key = f"web{self._count}"
        payload = json.dumps({"device": device, "state": "on" if device in self._on else "off", "id": key})
        start, read = time.perf_counter(), b""
        self._client.publish("edgerec/events", payload)
        if page is None:
            self._client.until(key)
        else:
            while f'"after":"{key}"'.encode() not in read or not read.endswith(b"\n\n\r\n"):
                read += page.recv(1 << 16)
        elapsed = time.perf_counter() - start
        time.sleep(pause)
        return elapsed * 1e3

    def prepare(self) -> None:
        """Every light is off afterwards, so that each later event is a change."""
        for number in range(self._controls):
            self._client.send({"device": f"light.l{number}", "state": "off"})
        self._on.clear()
        self.switch()


def measure(bench: Bench) -> None:
    if lacks_chromium():
        return
    # Compiling a module takes memory, which neither daemon may be charged with.
    python("-c", "import edgerec.daemon.mqtt.source, edgerec.daemon.serving, edgerec.daemon.web.server")
    with mosquitto(settings=BROKER) as broker, Client(broker) as client:
        with daemon(broker, bench.state(_SIZE)) as process:
            client.wait_status("online", 600)
            home = _Home(client, SIZES[_SIZE][0], bench.seed)
            home.prepare()
            [home.switch() for _ in range(BLOCK)]
            without = resident(process.pid)
        client.wait_status("offline")
        state, port = bench.state(_SIZE), free_port()
        with daemon(broker, state, "--web", f"{HOST}:{port}") as process:
            client.wait_status("online", 600)
            home.prepare()
            _round_trips(home, state, port)
            loaded = _page_bytes(state, port)
            added = resident(process.pid) - without
    print(f"    --web adds {added:.1f} MiB to {without:.1f}, after all four pages and {PAGES} streams")
    print(f"    Now loads in {loaded / 1024:.1f} KiB, with headers and its first list", flush=True)


def _round_trips(home: _Home, state: Path, port: int) -> None:
    store = KeyStore(state)
    keys = [store.create_key(Grant(f"resident {number % PEOPLE}")) for number in range(PAGES)]
    request = f"GET /api/stream HTTP/1.1\r\nHost: hub\r\nAuthorization: Bearer {keys[0]}\r\n\r\n".encode()
    times = defaultdict(list)

    def run(case: str, page: socket.socket | None = None) -> None:
        times[case, _BURST] += [home.switch(page) for _ in range(BLOCK)]
        times[case, _APART] += [home.switch(page, _APART) for _ in range(BLOCK // 4)][1:]

    for _ in range(ROUNDS // BLOCK):
        run("alone")
        with raw(port, request) as page:
            run("paged", page)
        with _open_pages(port, keys):
            run("crowded")
    for pause in (_BURST, _APART):
        alone, paged, crowded = (median(times[case, pause]) for case in ("alone", "paged", "crowded"))
        print(
            f"    events {pause * 1e3:.0f} ms apart: the MQTT list takes {alone:.2f} ms, an open page "
            f"{paged / alone:.2f}x that, MQTT beside {PAGES} pages of {PEOPLE} people {crowded / alone:.2f}x"
        )


@contextmanager
def _open_pages(port: int, keys: list[str]) -> Iterator[None]:
    with subprocess.Popen(
        [sys.executable, "-c", _READER, str(port), *keys], stdout=subprocess.PIPE
    ) as reader:
        try:
            assert reader.stdout.readline()
            yield
        finally:
            reader.kill()


def _page_bytes(state: Path, port: int) -> int:
    """What Chromium receives on a first visit. The owners' pages are then opened too, for their memory."""
    key, received = KeyStore(state).create_key(Grant("owner", "owner")), {}
    with chromium() as browser:
        page = browser.new_page(extra_http_headers={"Authorization": f"Bearer {key}"})
        session = page.context.new_cdp_session(page)
        session.send("Network.enable")
        for event in ("Network.dataReceived", "Network.loadingFinished"):
            session.on(event, lambda data: _note_size(received, data))
        page.goto(f"http://{HOST}:{port}/")
        page.wait_for_selector(".er-tile")
        page.wait_for_timeout(300)
        loaded = sum(received.values())
        for name, ready in (("devices", "details"), ("status", "#checks"), ("habits", ".report")):
            page.goto(f"http://{HOST}:{port}/{name}")
            page.wait_for_selector(ready, timeout=600_000)
    return loaded


def _note_size(received: dict[str, float], data: dict) -> None:
    """A finished request tells its whole size. The stream never finishes, so its parts are added up."""
    request = data["requestId"]
    received[request] = (
        received.get(request, 0) + data["dataLength"] if "dataLength" in data else data["encodedDataLength"]
    )
