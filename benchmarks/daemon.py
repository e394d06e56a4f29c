"""The daemon against Mosquitto: round trip, bursts, memory and idle load, each beside its floor."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from statistics import median

import click
import paho.mqtt.client as mqtt
import psutil

from benchmarks import floors
from benchmarks.homes import sized_home
from edgerec.history.journal import Journal
from edgerec.hub.model_file import STARTER
from tests.brokers import Client, daemon, mosquitto

MIB = 1 << 20


@contextmanager
def floor(program: str, argument: object) -> Iterator[psutil.Process]:
    with subprocess.Popen([sys.executable, "-c", program, str(argument)], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        try:
            yield psutil.Process(process.pid)
        finally:
            process.kill()


def exchange(sender: Client, client: Client, prefix: str, payloads: list[dict[str, object]]) -> float:
    """Microseconds from sending these until the reply to the last."""
    texts = [json.dumps(payload) for payload in payloads]
    start = time.perf_counter()
    for text in texts:
        sender.client.publish(f"{prefix}/events", text, qos=1)
    client.until(payloads[-1]["id"])
    return (time.perf_counter() - start) * 1e6


def deaf(client: mqtt.Client) -> None:
    """Under Nagle's algorithm, a client that both sends and listens would add its own 40 ms."""
    client.on_connect = lambda *_: client.subscribe("nothing")


@click.command(help=__doc__)
@click.option("--model", type=click.Path(exists=True, resolve_path=True), default=STARTER)
@click.option("--nagle", is_flag=True, help="Leave Mosquitto's set_tcp_nodelay off, as it is by default.")
def main(model: str, nagle: bool) -> None:
    rounds = 60 if nagle else 2000
    # Every event is an action on one of 25 lights, the dearest kind.
    actions = (
        {"device": f"light.l{i % 25}", "state": ("on", "off")[i // 25 % 2], "id": f"b{i}", "after": f"b{i}"}
        for i in range(10**6)
    )
    with (
        tempfile.TemporaryDirectory() as folder,
        mosquitto(settings=f"allow_anonymous true\nset_tcp_nodelay {str(not nagle).lower()}") as port,
        Client(port) as client,
        Client(port, deaf) if nagle else nullcontext(client) as sender,
        floor(floors.ECHO, port),
        floor(floors.LIBRARIES, model) as libraries,
    ):
        # The last run restarts on the state folder of the one before, from its snapshot.
        for clock, days in (("wall", 0), ("events", 30), ("wall", 30), ("wall", 30)):
            state, past = Path(folder, f"{clock}{days}"), sized_home(25, 30, days)
            with Journal(state, create=True) as journal:
                journal.merge(past)
            with daemon(port, state, "--model", model, "--clock", clock) as process:
                client.wait_status("online")
                warm_up = [
                    next(actions) | {"time": past[-1].time if clock == "events" else None} for _ in range(50)
                ]
                exchange(sender, client, "edgerec", warm_up)
                times: dict[str, list[float]] = {"echo": [], "edgerec": []}
                for i in range(rounds):
                    # Three seconds apart, each action is also a target that the counters learn from.
                    payload = next(actions) | (
                        {"time": past[-1].time + 3 * i + 3} if clock == "events" else {}
                    )
                    for prefix, found in times.items():
                        found.append(exchange(sender, client, prefix, [payload]))
                echo, ours = (median(found[rounds // 10 :]) for found in times.values())
                served = psutil.Process(process.pid)
                rss, least = (each.memory_info().rss / MIB for each in (served, libraries))
                print(f"{clock} clock, {days} days of history")
                print(f"  round trip, p50: {ours:.0f} µs, echo {echo:.0f} µs, {ours / echo:.2f}x")
                print(f"  resident: {rss:.1f} MiB, libraries and model {least:.1f} MiB, {rss / least:.2f}x")
                if not days:
                    burst = [next(actions) for _ in range(900)]
                    echo, ours = (exchange(sender, client, prefix, burst) for prefix in times)
                    print(
                        f"  burst of 900: {ours / 1e3:.0f} ms, echo {echo / 1e3:.0f} ms, {ours / echo:.2f}x"
                    )
                    print(f"  idle for a minute: {served.cpu_percent(60):.2f}% of a core")
            client.wait_status("offline")


if __name__ == "__main__":
    main()
