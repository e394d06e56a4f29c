"""Any stream of events, with every kind of answer and choice, leaves a home that gives sound lists.

FUZZ_ROUNDS sets how many streams.
"""

import os
import pickle
import random
from datetime import UTC

from edgerec import Engine
from edgerec.evaluation.timeline import Timeline
from edgerec.recommend.model_file import ModelFile
from firmware_bridge.device_record import DeviceRecord
from firmware_bridge.event import HOME_ASSISTANT, TRIGGERED
from tests.support.helpers import at, history

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 30))
STATES = {
    **dict.fromkeys(("light.a", "light.b", "light.all", "x/a", "switch.a", "binary_sensor.m"), ("on", "off")),
    **dict.fromkeys(("cover.c", "x/c"), ("open", "closed", "opening", "closing", "stopped")),
    **dict.fromkeys(("scene.s", "script.s", "event.e"), ("on", "off")),
    "lock.l": ("locked", "unlocked", "unlocking"),
    "media_player.p": ("playing", "paused", "idle", "on", "off"),
    "vacuum.v": ("cleaning", "docked", "returning"),
    "climate.t": ("heat", "off"),
    "automation.r": (TRIGGERED,),
    "person.p": ("home", "not_home"),
}
LEVELS = {
    "light.a": "brightness",
    "x/a": "brightness",
    "cover.c": "position",
    "x/c": "position",
    "media_player.p": "volume",
    "climate.t": "temperature",
}
CHOICES = {"level": "free", "hidden": "yes", "worked_by": "person", "area": "Hall", "link": "light.b"}


def stream(rng):
    time, keys = 0.0, rng.sample(list(STATES), rng.randint(2, 8))
    for _ in range(250):
        time += rng.choice((0, 0.01, 0.2, 1, 3, 20, 600, 40_000))
        key, sort = rng.choice(keys), rng.random()
        state, fields = rng.choice(STATES[key]), {"route": "x" if "/" in key else HOME_ASSISTANT}
        if key in LEVELS and rng.random() < 0.3:
            state, fields["property"] = rng.choice(("0", "20", "55", "100")), LEVELS[key]
        if sort < 0.2:  # a press, its report, and perhaps the way back
            for answer in ("press", "undo")[: rng.randint(1, 2)]:
                yield at(time, key, state, property=fields.get("property"), feedback=answer, user="u")
                yield at(
                    time := time + 0.1,
                    key,
                    state if answer == "press" else rng.choice(STATES[key]),
                    **(fields if answer == "press" else {}),
                )
        elif sort < 0.25:
            answer = rng.choice(
                ("accept", "dismiss", "never", "restore", "pause", "resume", "resume", "resume")
            )
            yield at(
                time,
                key,
                state,
                property=fields.get("property"),
                feedback=answer,
                user=rng.choice((None, "u")),
            )
        elif sort < 0.27:
            choice, value = rng.choice(list(CHOICES.items()))
            yield at(time, key, rng.choice((value, value, "")), feedback=choice)
        elif sort < 0.3:
            others = tuple(rng.sample(keys, 2))
            about = DeviceRecord(
                identity=rng.choice((None, key, "1")),
                **{rng.choice(("members", "wraps")): others[: rng.randint(0, 2)]},
            )
            yield at(time, key, "", about=about, route=fields["route"])
        else:
            optional = {
                "command": True,
                "seed": True,
                "context_id": rng.choice("123"),
                "parent_id": rng.choice("123"),
                "user": rng.choice("uv"),
                "cause": rng.choice(("person", "automation")),
                "area": rng.choice(("Hall", "Den")),
                "details": {"rgb_color": [9, 0, 0], "source": "TV"},
            }
            fields |= {name: value for name, value in optional.items() if rng.random() < 0.15}
            yield at(time, key, "unavailable" if sort > 0.98 else state, **fields)


def test_any_stream_gives_sound_lists():
    starter, seen = ModelFile.open(None), 0
    for seed in range(ROUNDS):
        rng = random.Random(seed)
        events, engine = list(stream(rng)), Engine(starter, UTC, all_changes=seed % 5 == 4)
        Timeline(history(events), all_changes=engine.home.all_changes)
        for number, event in enumerate(events):
            engine.step(event)
            if number % 10 == 0:
                viewer = {"person": rng.choice((None, "u")), "area": rng.choice((None, None, "Hall"))}
                entries = engine.recommend(engine.home.time, **viewer).recommendations
                assert len({entry.id for entry in entries}) == len(entries), seed
                assert sum(entry.probability for entry in entries) <= 1.0001, seed
                assert all(engine.home.devices.by_key[e.device].allows(e.state) for e in entries), (
                    seed,
                    number,
                )
                seen += len(entries)
        pickle.dumps(engine.home)
    assert seen > 20 * ROUNDS
