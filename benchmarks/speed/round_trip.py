"""Action to published list, and resident memory, beside an echo and a plain daemon."""

import json
import random
import time
from statistics import median, quantiles

from benchmarks.speed import floors
from benchmarks.speed.bench import BROKER, SIZES, Bench, resident, running
from edgerec.recommend.model_file import STARTER
from tests.support.brokers import Client, daemon, mosquitto

ROUNDS = 2000


def measure(bench: Bench) -> None:
    for size in ("small", "large"):
        controls, past, state = SIZES[size][0], bench.events(size), bench.state(size)
        states = {event.device: event.state for event in past}
        rng, now = random.Random(bench.seed), past[-1].time
        with (
            mosquitto(settings=BROKER) as port,
            Client(port) as client,
            running(floors.ECHO, port),
            running(floors.PLAIN_DAEMON, port, bench.fresh(), controls) as plain,
            running(floors.LIBRARIES, STARTER) as libraries,
        ):
            # On the events' clock, each action comes 3 s after the last, and is learned from on the way.
            for clock, source in (("events", "the journal"), ("wall", "a snapshot")):
                start = time.perf_counter()
                with daemon(port, state, "--clock", clock) as process:
                    client.wait_status("online", 600)
                    ready = time.perf_counter() - start
                    times: dict[str, list[float]] = {"echo": [], "plain": [], "edgerec": []}
                    time.sleep(1)
                    for i in range(ROUNDS + 100):
                        device, key, now = f"light.l{rng.randrange(controls)}", f"{clock}{i}", now + 3
                        states[device] = "off" if states.get(device) == "on" else "on"
                        event = {"device": device, "state": states[device], "id": key, "after": key}
                        payload = json.dumps(event | ({"time": now} if clock == "events" else {}))
                        for prefix in rng.sample(list(times), len(times)):
                            start = time.perf_counter()
                            client.publish(f"{prefix}/events", payload)
                            client.until(key)
                            times[prefix].append((time.perf_counter() - start) * 1e3)
                            time.sleep(0.001)  # so that no process's clearing up is charged to the next
                    print(f"  {size} home, {clock} clock; online from {source} in {ready:.2f} s")
                    for name, statistic in (("p50", median), ("p99", lambda v: quantiles(v, n=100)[-1])):
                        echo, peer, ours = (statistic(found[100:]) for found in times.values())
                        print(
                            f"    {name} {ours:.2f} ms: {ours / echo:.2f}x the echo's {echo:.2f}, "
                            f"{peer / ours:.2f}x as fast as the plain daemon's {peer:.2f}"
                        )
                    ours, peer, least = (resident(each.pid) for each in (process, plain, libraries))
                    print(
                        f"    {ours:.1f} MiB: {ours / least:.2f}x the libraries' {least:.1f}, "
                        f"{ours / peer:.2f} of the plain daemon's {peer:.0f}",
                        flush=True,
                    )
                client.wait_status("offline")
