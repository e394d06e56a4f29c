"""The cost of one list, against SmartSense in eager torch, for a home of 50 actions."""

import tempfile
import time
from collections.abc import Callable
from datetime import UTC
from pathlib import Path
from statistics import median

import torch
from msgspec.structs import replace

from edgerec.engine import Engine
from edgerec.models.eager import EagerModel
from edgerec.recommend.model_file import ModelFile
from edgerec.training.exporting import export_checkpoint
from edgerec.training.trainer import train
from firmware_bridge.event import Event
from tests.support.sized_homes import sized_home, timeline_of

ROUNDS, A_ROUND = 10, 1000


def timed(function: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    function(*arguments)
    return (time.perf_counter() - start) * 1e6


def main() -> None:
    events = sized_home(25, 30, 60)
    checkpoint = train("smartsense", [timeline_of(events[:5000])]).checkpoint
    with tempfile.TemporaryDirectory() as folder:
        export_checkpoint(checkpoint, Path(folder, "model.onnx"))
        file = ModelFile.open(Path(folder, "model.onnx"))
    torch.set_num_threads(1)
    eager = EagerModel(checkpoint.model)
    batch = {name: torch.from_numpy(value)[None] for name, value in checkpoint.samples[0].items()}

    def event_to_list(engine: Engine, event: Event) -> None:
        engine.step(event)
        engine.list_at(event.time)

    # In the second stream every event is a target, so each also pays for learning from the one before.
    # They come 5 s apart: in a longer pause, that learning is done before the event arrives.
    longer = sized_home(25, 30, 140)
    past, future = longer[: len(events)], [e for e in longer[len(events) :] if e.device.startswith("light.")]
    actions = [replace(event, time=past[-1].time + 5 * i) for i, event in enumerate(future, 1)]
    streams = {"event": events, "action": past + actions}
    engines = {name: Engine(None, UTC) for name in streams}
    for name, stream in streams.items():
        for event in stream[: -ROUNDS * A_ROUND]:
            engines[name].step(event)

    times: dict[str, list[float]] = {name: [] for name in ("forward", "eager", "file", *streams)}
    for left in range(ROUNDS * A_ROUND, 0, -A_ROUND):
        for name, stream in streams.items():
            times[name] += [timed(event_to_list, engines[name], event) for event in stream[-left:][:A_ROUND]]
        engine = engines["event"]
        with torch.inference_mode():
            times["forward"] += [timed(checkpoint.model, batch) for _ in range(200)]
        for name, model in (("eager", eager), ("file", file)):
            other = engine.with_model(model)
            # Each at a time of its own, since the lists of one moment share their scores.
            times[name] += [timed(other.list_at, engine.home.time + n / 1e3) for n in range(200)]

    p50 = {name: median(values) for name, values in times.items()}
    for title, ours, theirs in (
        ("SmartSense, window to list: int8 file against eager torch", "file", "eager"),
        ("SmartSense, window to list: int8 file against torch's forward pass alone", "file", "forward"),
        ("starter, any event to list against SmartSense's forward pass", "event", "forward"),
        ("starter, action to list with learning, against the same", "action", "forward"),
    ):
        print(f"{title}: {p50[ours]:.0f} µs, {p50[theirs]:.0f} µs, {p50[theirs] / p50[ours]:.2f}x as fast")


if __name__ == "__main__":
    main()
