"""A daemon with every interface on, in a furnished home, beside a bare web server that does the least."""

import queue
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from benchmarks.speed.bench import Bench, running
from benchmarks.speed.furnished import last_states, state_folder
from benchmarks.speed.stand_in import StandIn, stand_in
from benchmarks.speed.turns import Cases, in_turns, show
from edgerec.demo.embedded_broker import HOST, free_port
from tests.support.brokers import wait_for
from tests.support.dialect_cases import Z
from tests.support.web_hub import Hub, running_hub

# aiohttp, paho and websockets with nothing behind them. Its page has eight buttons, which a stream fills.
_BARE_SERVER = """
import asyncio, json, socket, sys, threading
import paho.mqtt.client as mqtt
from aiohttp import web
from websockets.sync.client import connect
port, broker, home_assistant = sys.argv[1:]
PAGE = '''<!doctype html><body><script>new EventSource("stream").onmessage = ({data}) =>
document.body.replaceChildren(...JSON.parse(data).map((id) => Object.assign(document.createElement("button"),
{id, textContent: id, onclick: () => fetch("press/" + id, {method: "POST", body: "{}"})})))</script>'''
client, streams, loop = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2), set(), asyncio.new_event_loop()
client.on_socket_open = lambda c, u, s: s.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
client.connect("127.0.0.1", int(broker))
client.loop_start()
api = connect(home_assistant.replace("http", "ws"), compression=None)
api.send("{}")
api.send('{"id": 1, "type": "subscribe_events", "event_type": "state_changed"}')
def follow():
    for message in map(json.loads, api):
        if message["type"] == "event":
            state = message["event"]["data"]["new_state"]["state"]
            loop.call_soon_threadsafe(lambda state=state: [one.put_nowait(state) for one in streams])
threading.Thread(target=follow, daemon=True).start()
async def page(request):
    return web.Response(text=PAGE, content_type="text/html")
async def listed(request):
    return web.json_response({"recommendations": [{"label": "x" * 400}] * 8})
async def stream(request):
    response, first = web.StreamResponse(headers={"Content-Type": "text/event-stream"}), "start"
    await response.prepare(request)
    streams.add(changes := asyncio.Queue())
    while True:
        await response.write(f"data: {json.dumps([first, 'mqtt', 'service', *'abcde'])}\\n\\n".encode())
        first = await changes.get()
async def press(request):
    await request.json()
    if request.match_info["route"] == "mqtt":
        client.publish("zigbee2mqtt/mute/set", "{}", 1)
    else:
        call = {"id": 2, "type": "call_service", "domain": "light", "service": "turn_on", "service_data": {}}
        api.send(json.dumps({**call, "target": {"entity_id": "light.l0"}}))
    return web.json_response({})
app = web.Application()
app.add_routes([web.get("/", page), web.get("/list", listed), web.get("/stream", stream)])
app.add_routes([web.post("/press/{route}", press)])
web.run_app(app, host="127.0.0.1", port=int(port), loop=loop, access_log=None, handler_cancellation=True,
            print=lambda _: print("ready", flush=True))
"""


class Side(NamedTuple):
    """A web server, and the Home Assistant that it follows."""

    port: int
    home_assistant: StandIn

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.port}/"


class Rig(NamedTuple):
    """`commanded` gets the time of each command that reaches a Zigbee device through the broker."""

    hub: Hub
    ours: Side
    bare: Side
    commanded: queue.Queue

    def time(self, cases: Cases, rounds: int, pause: float) -> None:
        show(in_turns(cases, rounds, pause, self.hub.process.pid))


@contextmanager
def rig(bench: Bench, size: str) -> Iterator[Rig]:
    state, port, commanded = state_folder(bench, size), free_port(), queue.Queue()
    with (
        stand_in(last_states(bench, size), size) as ours,
        stand_in({"light.l0": "off"}, size) as bare,
        running_hub(state, *following(ours.url, state)) as hub,
        running(_BARE_SERVER, port, hub.zigbee.client.port, bare.url),
    ):
        # The filter ends in /#, so that it does not replace the devices' own.
        hub.zigbee.client.message_callback_add(f"{Z}+/set/#", lambda *_: commanded.put(time.time()))
        wait_for(lambda: "following Home Assistant" in hub.process.log(), 120)
        yield Rig(hub, Side(hub.port, ours), Side(port, bare), commanded)


def following(url: str, state: Path, token: str = "for-the-stand-in") -> list[object]:
    """The daemon's options for following that Home Assistant."""
    (token_file := state.with_suffix(".token")).write_text(token)
    return ["--home-assistant", url, "--token-file", token_file]
