"""Kills a real daemon again and again while events arrive."""

import random
import time

import msgspec
from msgspec.structs import replace

from edgerec.importers.history import load_history
from edgerec.simulation.simulate import FAMILY, simulate
from tests.support.brokers import LONG_QUEUE, Client, daemon, mosquitto
from tests.support.helpers import numbered


def survive_kills(folder, kills, count, seed=0):
    """Checks journal and list against a run without kills. Returns how many repeats were recognised."""
    rng, events = random.Random(seed), numbered(simulate(1003, 40, FAMILY)[:count])
    # Half have no id, so that only the delivery itself can tell a repeat.
    events = [replace(event, id=None) if i % 2 else event for i, event in enumerate(events)]
    events[-1] = replace(events[-1], device="light.last", state="on", kind="control", id="last")
    assert len(events) == count
    ends = []
    for state, parts in ((folder / "calm", 1), (folder / "killed", kills + 1)):
        with mosquitto(settings=LONG_QUEUE) as port, Client(port) as client:
            for part in range(parts):
                with daemon(port, state, "--clock", "events") as process:
                    client.wait_status("online")
                    for event in events[part * count // parts : (part + 1) * count // parts]:
                        client.send(msgspec.json.encode(event))
                    if part == parts - 1:
                        ends.append(client.until("last")[-1])
                    else:
                        time.sleep(rng.uniform(0, 0.02))
                        process.kill()
                client.wait_status("offline")
        stored = load_history(state)
        assert [(e.time, e.device, e.state, e.id) for e in stored.events] == [
            (e.time, e.device, e.state, e.id) for e in events
        ]
    assert ends[0] == ends[1] and ends[0]["recommendations"]
    return stored.skipped["duplicate"]
