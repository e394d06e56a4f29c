"""The daemon on an emulated Raspberry Pi 4 processor. It shows right lists, not their speed."""

import os
import shlex
import shutil
from datetime import UTC
from pathlib import Path

import msgspec
import pytest
from msgspec.structs import replace

from edgerec import Engine
from firmware_bridge.native import decode_message
from tests.support.brokers import daemon
from tests.support.helpers import ROOT, numbered

ARM_ROOT = os.environ.get("ARM_ROOT")


@pytest.mark.skipif(
    not (ARM_ROOT and shutil.which("qemu-aarch64")), reason="needs qemu-user, and ARM_ROOT from .ci/arm-root"
)
def test_it_serves_the_lists_that_this_machine_makes(port, client, events, tmp_path):
    root, python = Path(ARM_ROOT), tmp_path / "python"
    command = ["qemu-aarch64", "-cpu", "cortex-a72", "-L", str(root), str(root / "usr/bin/python3")]
    python.write_text(
        f'#!/bin/sh\nPYTHONPATH={shlex.quote(f"{root}/site:{ROOT}")} exec {shlex.join(command)} "$@"\n'
    )
    python.chmod(0o700)
    engine, compared = Engine(timezone="UTC"), 0
    story = numbered(replace(event, time=event.time + 0.125) for event in events[:900])
    with daemon(port, tmp_path / "state", "--clock", "events", python=python) as process:
        client.wait_status("online", 180)
        assert "aarch64" in Path(f"/proc/{process.pid}/maps").read_text()
        for number, event in enumerate(story):
            client.send(payload := msgspec.json.encode(event))
            changed = engine.step(decode_message(payload, UTC, arrival=2e9))
            if changed and number % 3 == 0:
                there = next(
                    one
                    for one in iter(lambda: client.lists.get(timeout=60), None)
                    if one["after"] == event.id
                )
                here = {entry.id: entry.probability for entry in engine.recommend(event.time).recommendations}
                listed = {entry["id"]: entry["probability"] for entry in there["recommendations"]}
                # Rounding may swap entries that are all but tied, so places and entries are each compared.
                assert list(listed.values()) == pytest.approx(list(here.values()), abs=0.002)
                least = min(here.values(), default=0)
                assert listed == pytest.approx({key: here.get(key, least) for key in listed}, abs=0.002)
                compared += len(here)
    assert compared > 500
