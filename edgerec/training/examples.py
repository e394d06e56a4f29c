"""Training examples, read from Home by the code that serves."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from edgerec.evaluation.action_log import Target
from edgerec.evaluation.timeline import Timeline
from edgerec.models.base import Batch
from edgerec.recommend.inputs import Inputs, Reading
from edgerec.recommend.model_file import ModelInfo

ABSENT = -1e4  # the offset of an action that is padding or not possible
SAMPLES = 400  # whole validation inputs that a checkpoint keeps, for the export's check


@dataclass
class ExampleSet:
    """The moments to learn from or validate on, and the examples made from them."""

    targets: Sequence[Target]
    minutes: Sequence[float]
    most_candidates: int
    keep_samples: bool = False
    actions: dict[str, list[NDArray[Any]]] = field(default_factory=lambda: defaultdict(list))
    activity: dict[str, list[NDArray[Any]]] = field(default_factory=lambda: defaultdict(list))
    samples: list[Inputs] = field(default_factory=list)  # whole inputs, for the export check


def collect(
    timeline: Timeline, info: ModelInfo, parts: Sequence[ExampleSet], rng: np.random.Generator
) -> None:
    """Fill in each part's examples, in one pass over the history."""
    reader = info.reader()
    jobs: list[tuple[float, ExampleSet, Target | None]] = []
    for part in parts:
        jobs += [(target.listed, part, target) for target in part.targets]
        jobs += [(minute, part, None) for minute in part.minutes if "activity" in info.inputs]
    engine = timeline.engine()
    home = engine.home
    for index in engine.walk(timeline.history.events, [job[0] for job in jobs]):
        now, part, target = jobs[index]
        if target is None:
            if not home.presence.at_rest(now):
                part.activity["activity"].append(reader.activity(home, now))
                part.activity["label"].append(np.array(timeline.followed(now), np.float32))
            continue
        reading = reader.read(home, now)
        if part.keep_samples and len(reading.choices) and rng.random() * len(part.targets) < SAMPLES:
            part.samples.append(reading.inputs)
        choice = reader.choice(home, target.action)
        place = np.flatnonzero(reading.choices == choice)
        if not len(place):
            continue  # an action never seen before teaches nothing
        if info.vocabulary is None:
            example = _candidate_example(reading, place[0], part.most_candidates, info, rng)
        else:
            offset = np.full(len(info.vocabulary), ABSENT, np.float16)
            offset[reading.choices] = 0
            example = {**reading.inputs, "offset": offset, "label": np.array(choice)}
        for name, value in example.items():
            part.actions[name].append(value)


def _candidate_example(
    reading: Reading, place: int, most: int, info: ModelInfo, rng: np.random.Generator
) -> Inputs:
    """In a large home: the target, its strongest rivals, and a sample that stands for all the others."""
    habits = reading.inputs["habits"]
    offset = np.zeros(len(habits), np.float16)
    if len(habits) > most:
        order = (-habits[:, info.habit_features.index("blend")]).argsort()
        order = order[order != place]
        strong = most * 2 // 3
        others = rng.permutation(order[strong - 1 :])
        habits = habits[[place, *order[: strong - 1], *others[: most - strong]]]
        offset, place = offset[:most], 0
        offset[strong:] = np.log(len(others) / (most - strong))
    inputs = {**reading.inputs, "habits": habits}
    narrow = {name: value.astype(np.float16) for name, value in inputs.items() if name != "activity"}
    return {**narrow, "offset": offset, "label": np.array(place)}


def stack(columns: Iterable[dict[str, list[NDArray[Any]]]]) -> Batch:
    """Join examples into tensors, padded to the most candidates. The lists are emptied, to save memory."""
    joined: dict[str, list[NDArray[Any]]] = defaultdict(list)
    for column in columns:
        for name in list(column):
            joined[name] += column.pop(name)
    batch = {}
    for name, values in joined.items():
        if values[0].ndim:
            shape = (len(values), max(map(len, values)), *values[0].shape[1:])
            array = np.full(shape, ABSENT if name == "offset" else 0, values[0].dtype)
            for row, value in zip(array, values, strict=True):
                row[: len(value)] = value
        else:
            array = np.array(values)
        batch[name] = torch.from_numpy(array)
    return batch


def thin(items: Sequence[Any] | NDArray[Any], most: int, rng: np.random.Generator) -> list[Any]:
    """At most `most` of the items, in their order."""
    return [items[i] for i in np.sort(rng.permutation(len(items))[:most])]
