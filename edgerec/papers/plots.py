"""Draws the papers' figures as PNG files."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from torch import Tensor

from edgerec.files import replacing
from edgerec.home.habits.window import DEVICE, HOUR, LENGTH
from edgerec.models.base import Batch
from edgerec.models.smartsense import SmartSense
from edgerec.papers import analyses

PARTS = ("device", "control", "weekday", "hour")
HOURS = [f"{hour}-{hour + 3}" for hour in range(0, 24, 3)]
MOST_WINDOWS = 2000  # enough for steady means, and quick
MOST_DEVICES = 40  # more labels would overlap

log = logging.getLogger(__name__)


def plot_smartsense(model: SmartSense, examples: Batch, devices: Sequence[str], stem: Path) -> None:
    """An ablation has no figure for the attention that it lacks."""
    examples = {name: values[:MOST_WINDOWS] for name, values in examples.items()}
    window = examples["window"]
    device, bins = window[..., DEVICE], window[..., HOUR] // 3
    names = ["unknown", *devices]
    common = device.flatten().bincount(minlength=len(names)).argsort(descending=True, stable=True)

    if model.action_encoder:
        layers, weights = analyses.attention_within_actions(model, model.action_encoder, window)
        shown = common[: min(10, len(device.unique()))].tolist()
        by_device = torch.stack([weights[device.flatten() == one].mean(0) for one in shown])
        with _figure(
            stem, "action-attention", "Attention within an action", 14, 4.2, len(layers) + 1
        ) as axes:
            for number, layer in enumerate(layers):
                _heat(axes[number], layer, PARTS, PARTS, f"Layer {number + 1}: what each row attends to")
            _heat(axes[-1], by_device, [names[one] for one in shown], PARTS, "Weight in the encoded action")

    if model.has("seq"):
        weights = analyses.attention_over_window(model, model.sequence_encoder, examples)
        varied = max(range(len(window)), key=lambda i: len(bins[i].unique()) + len(device[i].unique()))
        actions = [f"{names[d]}, {HOURS[b]}" for d, b in zip(device[varied], bins[varied], strict=True)]
        by_hour = torch.stack([weights[:, bins == one].mean(1) for one in range(analyses.BINS)], 1)
        with _figure(
            stem, "window-attention", "Attention over the window, by the present hour", 17, 5.2, 3
        ) as axes:
            _heat(axes[0], weights[:, varied], HOURS, actions, "One window, oldest action first")
            _heat(
                axes[1],
                weights.mean(1),
                HOURS,
                [str(n) for n in range(LENGTH, 0, -1)],
                "Mean, by actions ago",
            )
            _heat(axes[2], by_hour, HOURS, HOURS, "Mean, by the past action's hour")
            axes[0].set_ylabel("present hour")

    rows = common[common > 0][:MOST_DEVICES]
    labels = [names[row] for row in rows]
    with _figure(stem, "device-similarity", "Cosine similarity of device embeddings", 9, 8) as (only,):
        _heat(
            only,
            analyses.similarity(model.devices.weight[rows]),
            labels,
            labels,
            "Most used first",
            signed=True,
        )
    with _figure(stem, "hour-similarity", "Cosine similarity of hour embeddings", 6, 5) as (only,):
        _heat(only, analyses.similarity(model.hours.weight), HOURS, HOURS, "", signed=True)


def plot_mix(trials: Sequence[dict[str, Any]], metric: str, stem: Path) -> None:
    """A line for each L; each point is the best over the other settings."""
    lines: dict[object, dict[float, float]] = defaultdict(dict)
    for trial in trials:
        line, mix = lines[trial["settings"].get("order", "")], trial["settings"]["mix"]
        line[mix] = max(line.get(mix, 0), trial[metric])
    with _figure(stem, "lambda", "S-FMSM by the share of fixed similarity", 6, 4) as (axes,):
        for order, line in sorted(lines.items()):
            axes.plot(*zip(*sorted(line.items()), strict=True), marker="o", label=f"L = {order}")
        axes.set(xlabel="λ (0 is Fossil)", ylabel=f"validation {metric.upper()}")
        axes.grid(alpha=0.3)
        if len(lines) > 1:
            axes.legend()


@contextmanager
def _figure(
    stem: Path, name: str, title: str, width: float, height: float, panels: int = 1
) -> Iterator[list[Axes]]:
    figure = Figure((width, height), layout="constrained")
    figure.suptitle(title)
    yield list(figure.subplots(1, panels, squeeze=False)[0])
    path = stem.with_name(f"{stem.name}-{name}.png")
    with replacing(path) as stream:
        figure.savefig(stream, format="png", dpi=110)
    log.info("wrote %s", path)


def _heat(
    axes: Axes,
    values: Tensor,
    rows: Sequence[str],
    columns: Sequence[str],
    title: str,
    *,
    signed: bool = False,
) -> None:
    scale: dict[str, Any] = {"cmap": "RdBu_r", "vmin": -1, "vmax": 1} if signed else {"cmap": "Blues"}
    axes.figure.colorbar(axes.imshow(values.numpy(), aspect="auto", **scale))
    axes.set_yticks(range(len(rows)), rows, parse_math=False)
    axes.set_xticks(
        range(len(columns)), columns, rotation=45, ha="right", rotation_mode="anchor", parse_math=False
    )
    axes.set_title(title, fontsize="medium")
