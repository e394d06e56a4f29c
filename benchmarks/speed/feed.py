"""Home Assistant's feed, beside a bare WebSocket client that parses the JSON and reports lights."""

import queue
import random
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from benchmarks.speed.bench import BROKER, SIZES, Bench, running
from benchmarks.speed.furnished import HOMES, last_states, state_folder
from benchmarks.speed.hub import following
from benchmarks.speed.stand_in import StandIn, stand_in
from benchmarks.speed.turns import in_turns, show
from tests.support.brokers import Client, daemon, mosquitto, wait_for

CHANGES, FLOODS, STARTS = 200, 3, 3
READINGS = 20_000  # in one flood
# Numeric sensors that each home gets besides its own. The large one then has 3,000 entities.
CHATTY = {"small": 20, "large": 1000}
# A light to end each flood. The others are switched so fast that they may be taken for each other's echoes.
_MARKERS = [f"light.m{number}" for number in range(FLOODS + 1)]

_BARE_CLIENT = """
import json, socket, sys
import paho.mqtt.client as mqtt
from websockets.sync.client import connect
client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2)
client.on_socket_open = lambda c, u, s: s.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
client.connect("127.0.0.1", int(sys.argv[1]))
api = connect(sys.argv[2].replace("http", "ws"), compression=None, max_size=None)
api.send("{}")
for number, kind in enumerate(("config/area_registry/list", "config/entity_registry/list", "get_states")):
    api.send(json.dumps({"id": number, "type": kind}))
api.send('{"id": 3, "type": "subscribe_events", "event_type": "state_changed"}')
while json.loads(api.recv()).get("id") != 3:
    pass
print("ready", flush=True)
for message in map(json.loads, api):
    if message["event"]["data"]["entity_id"].startswith("light."):
        client.publish("bare/recommendations", "{}")
        client.publish("bare/actions", "{}")
"""


class _Follower:
    """One stand-in, and what the process that follows it publishes."""

    def __init__(self, home: StandIn, client: Client, prefix: str, size: str, seed: int) -> None:
        self._home, self._lights, self._rng = home, SIZES[size][0], random.Random(seed)
        self._sensors = [entity for entity in home.states if entity.startswith("sensor.")]
        self._markers = iter(_MARKERS)
        self._heard = {topic: queue.Queue() for topic in ("recommendations", "actions")}
        for topic, times in self._heard.items():
            client.client.message_callback_add(f"{prefix}/{topic}", lambda *_, t=times: t.put(time.time()))
        client.client.subscribe(f"{prefix}/actions")

    def change(self) -> float:
        return self._until("recommendations", [], f"light.l{self._rng.randrange(self._lights)}")

    def flood(self) -> float:
        """The readings differ little, as a real sensor's do. A light's change comes behind them."""
        sensors = self._rng.choices(self._sensors, k=READINGS)
        readings = [(sensor, f"{self._rng.gauss(20, 0.5):.2f}") for sensor in sensors]
        return self._until("actions", readings, next(self._markers))

    def _until(self, topic: str, readings: list[tuple[str, str]], light: str) -> float:
        frames, start = self._home.changes([*readings, (light, self._home.opposite(light))]), time.time()
        self._home.send(frames)
        while (heard := self._heard[topic].get(timeout=60)) < start:
            pass
        return heard - start


def measure(bench: Bench) -> None:
    for size in HOMES:
        chatty = {f"sensor.c{number}": "20.0" for number in range(CHATTY[size])}
        states = last_states(bench, size) | chatty | dict.fromkeys(_MARKERS, "off")
        state = state_folder(bench, size)
        print(f"  {size} home, {len(states):,} entities")
        with (
            mosquitto(settings=BROKER) as port,
            stand_in(states, size) as ours,
            stand_in(states, size) as bare,
        ):
            _starts(bench, port, ours, bare, state)
            with _bare_client(port, bare), _daemon(port, ours, state) as pid, Client(port) as client:
                _following(
                    _Follower(ours, client, "edgerec", size, bench.seed),
                    _Follower(bare, client, "bare", size, bench.seed),
                    pid,
                )


def _starts(bench: Bench, port: int, ours: StandIn, bare: StandIn, state: Path) -> None:
    def timed(home: StandIn, start: AbstractContextManager[object]) -> float:
        with start:
            return time.time() - home.connected

    cases = {
        "the bare client": lambda: timed(bare, _bare_client(port, bare)),
        "connecting, until a list: the first time": lambda: timed(ours, _daemon(port, ours, bench.fresh())),
        "connecting, until a list: with a past": lambda: timed(ours, _daemon(port, ours, state)),
    }
    show(in_turns(cases, STARTS))


def _following(ours: _Follower, bare: _Follower, pid: int) -> None:
    cases = {"the bare client": bare.change, "a change, until the list": ours.change}
    show(in_turns(cases, CHANGES, 0.01, pid))
    floor, own = in_turns({"bare": bare.flood, "edgerec": ours.flood}, FLOODS, 0.2).values()
    share = floor.wait / own.wait
    print(f"    chatty sensors: {READINGS / own.wait:.0f}k/s, {share:.2f} of the bare client's rate")


def _bare_client(port: int, home: StandIn) -> AbstractContextManager[object]:
    """Once it has parsed the registries and the states."""
    return running(_BARE_CLIENT, port, home.url)


@contextmanager
def _daemon(port: int, home: StandIn, state: Path) -> Iterator[int]:
    """Yields its process id, once it has caught up with Home Assistant and published a list."""
    with Client(port) as client, daemon(port, state, *following(home.url, state)) as process:
        client.wait_status("online", 60)
        wait_for(lambda: "following Home Assistant" in process.log(), 60)
        yield process.pid
