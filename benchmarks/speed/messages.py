"""Telemetry that changes nothing, and a backlog of actions, beside a bare subscriber."""

import json
import math
import random
import time
from contextlib import closing

import psutil

from benchmarks.speed import floors
from benchmarks.speed.bench import BROKER, SIZES, Bench, running
from edgerec import Engine
from edgerec.daemon.home_loader import HomeLoader
from edgerec.importers.history import load_history
from edgerec.journal.store import Journal
from firmware_bridge.router import DIALECTS
from tests.support.brokers import Client, daemon, mosquitto
from tests.support.helpers import offered
from tests.support.telemetry import telemetry

TELEMETRY, BACKLOG = 30_000, 10_000


def end(state: str, **fields: object) -> tuple[str, str]:
    return "edgerec/events", json.dumps({"device": "light.end", "state": state, "id": "end", **fields})


def drain(
    client: Client, processes: list[psutil.Process], messages: list, qos: int
) -> list[tuple[float, dict]]:
    """The messages wait at the broker. Returns each process's seconds to take them in, and its answer."""
    for process in processes:
        process.suspend()
    for topic, payload in messages[:-1]:
        client.client.publish(topic, payload, qos)
    client.publish(*messages[-1]).wait_for_publish()
    results = []
    for process in processes:
        start = time.perf_counter()
        process.resume()
        answer = client.until("end")[-1]
        results.append((time.perf_counter() - start, answer))
        time.sleep(0.3)
    return results


def measure_telemetry(bench: Bench) -> None:
    for dialect in DIALECTS:
        line = f"  {dialect:12}"
        for devices in (20, 2000):
            setup, messages = telemetry(dialect, devices, TELEMETRY, bench.seed)
            with (
                mosquitto(settings=BROKER) as port,
                Client(port) as client,
                daemon(port, bench.fresh()) as process,
                running(floors.SUBSCRIBER, port) as bare,
            ):
                client.wait_status("online")
                for topic, payload in setup:
                    client.client.publish(topic, payload)
                client.ask("light.end", "on", "start")
                time.sleep(0.5)
                (floor, _), (ours, _) = drain(
                    client, [bare, psutil.Process(process.pid)], [*messages, end("off")], 0
                )
            line += f"  {devices} devices: {TELEMETRY / ours / 1e3:3.0f}k/s, {floor / ours:.2f} of its rate"
        print(line, flush=True)


def measure_backlog(bench: Bench) -> None:
    for size in ("small", "large"):
        rng, past, state = random.Random(bench.seed), bench.events(size), bench.state(size)
        states, now, messages = {event.device: event.state for event in past}, past[-1].time, []
        for i in range(BACKLOG - 1):
            device, now = f"light.l{rng.randrange(SIZES[size][0])}", now + rng.uniform(3, 60)
            states[device] = "off" if states.get(device) == "on" else "on"
            event = {"device": device, "state": states[device], "id": f"b{i}", "time": round(now, 3)}
            messages.append(("edgerec/events", json.dumps(event)))
        # A rebuild reads only a part of a long journal, so the engine to compare with starts from one too.
        engine = Engine(None, "UTC")
        with Journal(state) as journal, closing(HomeLoader(engine, journal, lambda: math.inf)) as loader:
            assert loader.work(600)
        with (
            mosquitto(settings=BROKER) as port,
            Client(port) as client,
            daemon(port, state, "--clock", "events") as process,
            running(floors.SUBSCRIBER, port) as bare,
        ):
            client.wait_status("online", 600)
            time.sleep(2)
            messages.append(end("on", time=round(now + 5, 3)))
            (floor, _), (ours, last) = drain(client, [bare, psutil.Process(process.pid)], messages, 1)
        for event in load_history(state).events[-BACKLOG:]:
            engine.home.step(event)
        right = engine.list_at(engine.home.time).recommendations
        assert offered(last) == [(entry.device, entry.state) for entry in right]
        print(
            f"  {size} home: {ours:.2f} s, {floor / ours:.2f} of its rate; the last list is right", flush=True
        )
