"""In random homes, whatever is done to the journal, no list offers more than a device's true level."""

import pickle
import random
from collections import Counter
from datetime import UTC

import pytest

from edgerec import Engine
from edgerec.errors import ArgumentError
from edgerec.home.choices import choice_event
from edgerec.home.trust.classes import stricter
from edgerec.journal.forget import expire
from edgerec.journal.store import Journal
from edgerec.operating.forgetting import forget_history
from edgerec.recommend.lasting import lasting_events
from edgerec.recommend.model_file import ModelFile
from edgerec.simulation.simulate import MONDAY
from firmware_bridge.device_record import Command, DeviceRecord
from firmware_bridge.event import HOME_ASSISTANT
from tests.support.helpers import at

# Each kind of hardware: its true level, and for each form in which it shows, the route, domain and class.
KINDS = {
    "lamp": ("free", [("hub", "light", "light")]),
    "lamp by two routes": ("free", [("own", "", "light"), ("hub", "light", "light")]),
    "blind": ("free", [("hub", "cover", "blind")]),
    "plug": ("confirm", [("own", "", "switch")]),
    "plug shown as a lamp": ("confirm", [("hub", "switch", "switch"), ("hub", "light", "light")]),
    "garage": ("guarded", [("hub", "cover", "garage")]),
    "valve by two routes": ("guarded", [("own", "", "valve"), ("hub", "switch", "switch")]),
    "relay shown as a siren": ("guarded", [("hub", "switch", "switch"), ("hub", "siren", "siren")]),
    "relay shown as a siren, with no registry": (
        "guarded",
        [("hub", "switch", "switch"), ("hub", "siren", "siren")],
    ),
}


class RandomHome:
    """Names say nothing. A record is sent once, so after a forget only the journal can know the class."""

    def __init__(self, rng, journal):
        self.rng, self.journal, self.time, self.count = rng, journal, 0.0, 0
        self.truth, self.hardware, self.runners, self.on = {}, [], [], {}
        self.restart()
        for number in range(6):
            self.install(rng.choice(list(KINDS)), f"x{number}")
        for number, domain in enumerate(("scene", "scene", "script", "light")):
            parts = rng.sample(self.hardware, 2)
            key, members = f"{domain}.y{number}", tuple(forms[-1] for forms in parts)
            level = stricter(*(self.truth[member] for member in members))
            self.truth[key] = stricter(level, "confirm" if domain == "script" else "free")
            self.describe(key, domain, members=() if domain == "script" else members)
            self.runners.append((key, parts))
            self.run(key, parts)

    def install(self, kind, name):
        level, forms = KINDS[kind]
        keys = [f"{domain}.{name}" if route == "hub" else f"zigbee2mqtt/{name}" for route, domain, _ in forms]
        for key, (_, _, category) in zip(keys, forms, strict=True):
            wraps = (keys[0],) if key != keys[0] and "shown" in kind and "no registry" not in kind else ()
            self.describe(key, category, wraps=wraps)
            self.truth[key] = level
        self.hardware.append(keys)
        self.use(keys)

    def describe(self, key, category, **record):
        commands = {state: Command("a/set", state) for state in ("on", "off")}
        self.send(key, "", about=DeviceRecord(category=category, identity=key, commands=commands, **record))

    def send(self, key, state, **fields):
        self.time += 0.01
        route = "zigbee2mqtt" if "/" in key else HOME_ASSISTANT
        self.take(
            at(self.time, key, state, kind="control", route=route, arrival=MONDAY + self.time, **fields)
        )

    def take(self, event):
        self.journal.append([event], {})
        self.engine.step(event)

    def context(self):
        self.time, self.count = self.time + self.rng.uniform(60, 4000), self.count + 1
        return {"context_id": f"c{self.count}", "user": "u"}

    def use(self, keys, context=None):
        context, self.on[keys[0]] = context or self.context(), not self.on.get(keys[0])
        for key in keys:
            self.send(key, "on" if self.on[keys[0]] else "off", **({} if "/" in key else context))

    def run(self, key, parts):
        context = self.context()
        self.on[key] = not (self.on.get(key) and key.startswith("light."))
        self.send(key, "on" if self.on[key] else "off", **context)
        for keys in parts:
            self.time += 0.5
            self.use(keys, context)

    def restart(self):
        self.engine = Engine(STARTER, UTC, top_k=100)
        for event in self.journal.events():
            self.engine.step(event)

    def do_something(self):
        rng, journal = self.rng, self.journal
        what = rng.choices(
            ["use", "one form", "run", "forget", "period", "expire", "snapshot"], [8, 5, 4, 2, 1, 1, 1]
        )[0]
        if what in ("use", "one form"):  # the other route or form may have fallen silent
            keys = rng.choice(self.hardware)
            self.use(keys if what == "use" or self.truth[keys[0]] != "free" else [rng.choice(keys)])
        elif what == "run":
            self.run(*rng.choice(self.runners))
        elif what == "snapshot":
            self.engine.home = pickle.loads(pickle.dumps(self.engine.home))
        else:
            cut = MONDAY + rng.uniform(0, self.time)
            try:
                if what == "expire":
                    expire(journal, cut, lasting_events(self.engine.home))
                else:
                    forget_history(
                        journal, *([[rng.choice(list(self.truth))]] if what == "forget" else [(), (), cut])
                    )
            except ArgumentError:
                return  # forgotten already
            self.restart()


STARTER = ModelFile.open(None)


@pytest.mark.parametrize("seed", range(0, 24, 6))
def test_nothing_guarded_is_listed_and_only_what_is_free_gets_a_command(seed, tmp_path):
    seen = Counter()
    for rng in map(random.Random, range(seed, seed + 6)):
        with Journal(tmp_path / str(rng.random()), create=True) as journal:
            home = RandomHome(rng, journal)
            allowed = rng.choice(home.hardware)[-1]
            for step in range(60):
                home.do_something()
                if step == 40:
                    home.take(choice_event("level", allowed, "free", MONDAY + home.time))
                engine = home.engine
                listed = engine.recommend(engine.home.time)
                # An owner's word on a device also holds where a scene or group works it.
                freed = (
                    {allowed, *(key for key, parts in home.runners if any(allowed in keys for keys in parts))}
                    if step >= 40
                    else ()
                )
                for entry in (entry for entry in listed.recommendations if entry.device not in freed):
                    truth = home.truth[entry.device]
                    automated = engine.trust.is_free(engine.home, engine.find_action(entry.id))
                    assert truth != "guarded", (entry, step)
                    assert truth == "free" or (entry.confirm and not entry.command and not automated), (
                        entry,
                        step,
                    )
                    seen[truth, bool(entry.command)] += 1
                steps = [step for routine in listed.routines for step in routine.steps]
                assert all(home.truth[one.device] == "free" or one.device in freed for one in steps)
                seen["hidden"] += any(
                    home.truth.get(state.device.key) == "guarded" for state in engine.home.actions.states
                )
    assert min(seen["free", True], seen["confirm", False], seen["hidden"]) > 50
