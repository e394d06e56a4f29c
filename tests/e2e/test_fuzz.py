"""Each kind of file, damaged at random, gives a result or a message, and never a traceback.

FUZZ_ROUNDS sets how many times. The dialects' payloads are fuzzed in their contract suite.
"""

import os
import pickle
import random
import re

import numpy as np
import pytest

from edgerec.errors import EdgerecError
from edgerec.journal.store import Journal
from edgerec.papers.pickles import load_array
from edgerec.papers.ratings_file import read_ratings
from edgerec.training.routines import read_routines
from firmware_bridge.device_record import DeviceRecord
from tests.support import history_files as files
from tests.support.helpers import ROOT, at, run
from tests.support.small_history import CHANGES, FOUND, WITH_CAUSES

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 40))
NASTY = [
    b"",
    b"null",
    b"NaN",
    b"-1",
    b"1e999",
    b"9" * 30,
    b"0000",
    b"[]",
    b"{}",
    b"true",
    b'"',
    b",",
    b"\n",
    b"\0",
]
NASTY += [b"\xff", b"\\ud800", b"{x}", b"#", b"x" * 400, b"[" * 2000, b"9999-12-31T23:59:59-23:59", b"on"]


def damaged(content, rng):
    if content.startswith(b"SQLite"):
        places = [place for place, byte in enumerate(content) if byte]
        flipped = bytearray(content)
        for place in rng.sample(places, rng.randint(1, 4)):
            flipped[place] = rng.randrange(256)
        return flipped
    parts = re.split(rb"([\w.+-]+)" if rng.random() < 0.5 else rb'("[^"\n]*"|[^\s,:=]+)', content)
    for _ in range(rng.randint(1, 3)):
        parts[rng.randrange(len(parts))] = rng.choice(NASTY if rng.random() < 0.7 else parts)
    return b"".join(parts)


def write_journal(path, events):
    with Journal(path.with_name("folder"), create=True) as journal:
        journal.merge([at(0, "light.hall", "", about=DeviceRecord("Hall", members=("a",))), *events])
    return journal.path.rename(path)


@pytest.mark.parametrize("write", [*WITH_CAUSES, files.write_history, write_journal])
def test_histories(tmp_path, write):
    rng, clean = random.Random(0), write(tmp_path / "clean", FOUND + CHANGES).read_bytes()
    outcomes = set()
    for number in range(ROUNDS):
        (path := tmp_path / str(number)).write_bytes(damaged(clean, rng))
        outcomes.add(run("inspect", path, "--json").exit_code)
        if number % 4 == 0:
            outcomes.add(run("import", path, "--state-dir", tmp_path / "state").exit_code)
        path.unlink()
    assert outcomes <= {0, 1} and 0 in outcomes


@pytest.mark.parametrize(
    ("option", "example"),
    [
        ("--mapping", "docs/mappings/openhab.toml"),
        ("--mapping", "docs/mappings/homie.toml"),
        ("--config", None),
    ],
)
def test_mappings_and_options(tmp_path, option, example):
    options = b'timezone = "UTC"\nbase-topic = ["zwave=z", "shelly="]\n[inspect]\nall-changes = true\n'
    rng, capture = random.Random(0), files.write_capture(tmp_path / "capture", CHANGES)
    outcomes = set()
    for _ in range(ROUNDS):
        (tmp_path / "file").write_bytes(damaged((ROOT / example).read_bytes() if example else options, rng))
        outcomes.add(run("inspect", capture, option, tmp_path / "file").exit_code)
    assert outcomes <= {0, 1, 2} and 1 in outcomes


@pytest.mark.parametrize(
    ("read", "clean"),
    [
        (read_ratings, b"user,item,rating,timestamp\n1,a,5,881250949\n2,b,3.5,2001-02-03T04:05:06\n"),
        (lambda path: read_routines(path, ["light.a", "b", "c"]), b"light.a b\nb, c\n"),
        (load_array, pickle.dumps(np.zeros((1, 10, 5), np.int64))),
    ],
    ids=["ratings", "routines", "windows"],
)
def test_research_files(tmp_path, read, clean):
    rng, refused = random.Random(0), 0
    for _ in range(ROUNDS):
        (tmp_path / "file").write_bytes(damaged(clean, rng))
        try:
            read(tmp_path / "file")
        except EdgerecError:
            refused += 1
    assert refused
