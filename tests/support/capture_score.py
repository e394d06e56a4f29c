"""Compares what `inspect` finds in a scripted run of a real Home Assistant with the script."""

import json
from dataclasses import dataclass
from datetime import datetime

from click.testing import CliRunner

from edgerec.cli import main

# Steps of truth.jsonl by people that changed no device: a light that was off, a refused call, and presses of
# Accept that ran nothing. The press of step 38 was carried out by step 39, which a program sent.
NO_CHANGE = {4, 38, 49, 60, 62, 74, 76}
DRAGGED_ON = {15}  # the second step of one slider drag
WHILE_DOWN = {51}  # Home Assistant never saw it
RESTARTS = ((1, 2), (52, 53), (69, 72))  # the step that starts each, and the next by a person
# Where the device that a step changes is not the one that it names.
CHANGES = {28: ("living", "sofa", "floor"), 29: ("floor",), 30: ("floor",), 33: ("hall",), 72: ("hall",)}


@dataclass
class Score:
    steps: list[int]
    wrong: dict[int, list[str]]  # people's steps that did not come out as exactly one action of their device
    automations_as_people: list[int]
    in_restarts: list[str]
    others: list[str]  # further actions taken for people's

    @property
    def share(self):
        return 1 - len(self.wrong) / len(self.steps)


def sources(folder, scratch):
    yield "recorder database", folder / "home-assistant_v2.db"
    lines = (folder / "mqtt.jsonl").read_text().splitlines(keepends=True)
    # A read-only user's WebSocket has the eventstream's states, and none of its calls.
    parts = [("eventstream", "ha/events", ""), ("WebSocket", "ha/events", "state_changed")]
    for name, topic, word in (*parts, ("statestream", "ha/state/", "")):
        path = scratch / name
        path.write_text("".join(x for x in lines if json.loads(x)["topic"].startswith(topic) and word in x))
        yield name, path
    # After a stall, the broker delivers all at once, and only the states' own times are left.
    stream = [json.loads(line) for line in (scratch / "eventstream").read_text().splitlines()]
    hurried = (json.dumps(line | {"time": stream[-1]["time"] + i / 1e4}) for i, line in enumerate(stream))
    (scratch / "backlog").write_text("\n".join(hurried))
    yield "eventstream, as one backlog", scratch / "backlog"
    yield "all MQTT traffic", folder / "mqtt.jsonl"
    yield "activity.csv", folder / "activity.csv"
    yield "history.csv", folder / "history.csv"


def score(folder, history):
    truth = {step["n"]: step for step in map(json.loads, (folder / "truth.jsonl").read_text().splitlines())}
    result = CliRunner().invoke(
        main, ["inspect", str(history), "--json", "--timezone", "UTC"], catch_exceptions=False
    )
    people = [
        (datetime.fromisoformat(action["time"]).timestamp(), f"{action['device']} {action['state']}")
        for action in json.loads(result.stdout)["actions"]
        if action["cause"] == "person"
    ]
    explained = set()

    def between(start, end):
        found = [(time, action) for time, action in people if start - 0.1 <= time < end - 0.1]
        explained.update(found)
        return [action for _, action in found]

    def during(n):
        start = truth[n]["time"]
        return between(start, min(step["time"] for step in truth.values() if step["time"] > start + 0.5))

    def concerns(n, action):
        named = truth[n]["entity_id"]
        names = CHANGES.get(n) or [e.split(".")[1] for e in ([named] if isinstance(named, str) else named)]
        return any(name in action.split()[0] for name in names)

    left_out = NO_CHANGE | DRAGGED_ON | WHILE_DOWN
    steps = [n for n, step in truth.items() if step["cause"] == "person" and n not in left_out]
    wrong = {n: found for n in steps if len(found := during(n)) != 1 or not concerns(n, found[0])}
    automations = [n for n, step in truth.items() if step["cause"] == "automation"]
    as_people = [n for n in automations if any(concerns(n, action) for action in during(n))]
    restarts = [
        action for start, end in RESTARTS for action in between(truth[start]["time"], truth[end]["time"])
    ]
    others = [
        f"{max(n for n, step in truth.items() if step['time'] - 0.1 <= time)}: {action}"
        for time, action in people
        if (time, action) not in explained
    ]
    return Score(steps, wrong, as_people, restarts, others)
