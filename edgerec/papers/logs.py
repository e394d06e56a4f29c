"""The SmartSense paper's SmartThings logs, as the inputs that a hub would make."""

import json
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from edgerec.home.habits.window import GAP_BINS, LENGTH, Vocabulary, gap_bin
from edgerec.models.base import Batch
from edgerec.papers.errors import DatasetError
from edgerec.papers.pickles import load_array

FILES = ("trn_instance_10.pkl", "vld_instance_10.pkl", "test_instance_10.pkl")
ROUTINES = "routine_device_corpus.txt"
MAX_CONTROLS = 5000
_WEEKDAY, _BIN, _DEVICE, _CONTROL = 0, 1, 2, 4
_BINS_A_WEEK = 7 * 8

Windows = NDArray[np.int64]  # [windows, 10, 5]; the last of the ten events is the target


class Logs:
    """One country's training, validation and test windows, and the vocabulary of its controls."""

    def __init__(self, folder: Path) -> None:
        if missing := [name for name in FILES if not (folder / name).is_file()]:
            inside = [path.parent.name for path in sorted(folder.glob(f"*/{FILES[0]}"))]
            hint = f"; choose one of its folders: {', '.join(inside)}" if inside else ""
            raise DatasetError(f"{folder} is not a folder with {', '.join(missing)}{hint}")
        self.folder = folder
        self.parts = [_read_windows(folder / name) for name in FILES]
        events = np.concatenate(self.parts).reshape(-1, 5)
        # The catalogue of controls, which the authors' dictionaries also give.
        self.controls, first = np.unique(events[:, _CONTROL], return_index=True)
        if len(first) > MAX_CONTROLS:
            raise DatasetError(f"{folder} has {len(first):,} controls, over the limit of {MAX_CONTROLS:,}")
        self.vocabulary = Vocabulary([(str(event[_DEVICE]), str(event[_CONTROL])) for event in events[first]])

    def examples(self, windows: Windows) -> Batch:
        weekday, hour = windows[..., _WEEKDAY], windows[..., _BIN] * 3
        control = self.controls.searchsorted(windows[..., _CONTROL]) + 1
        ids, places = np.unique(windows[..., _DEVICE], return_inverse=True)
        device = np.array([self.vocabulary.devices.get(str(i), 0) for i in ids])[places.reshape(hour.shape)]
        # The logs have no dates, so each span is the shortest that fits the weekdays and bins.
        moment = weekday * 8 + windows[..., _BIN]
        bins = np.array([gap_bin(steps * 3 * 3600) for steps in range(_BINS_A_WEEK)])
        age = bins[(moment[:, -1:] - moment) % _BINS_A_WEEK]
        gap = np.insert(bins[np.diff(moment) % _BINS_A_WEEK], 0, GAP_BINS - 1, 1)
        columns = {
            "window": np.stack((device, control, weekday, hour, age, gap), -1)[:, :LENGTH],
            "now": np.stack((weekday[:, -1], hour[:, -1]), -1),
            "items": control[:, :LENGTH],
            "user": np.zeros(len(windows), np.int64),  # the logs name nobody, so all are one, as in a home
            "label": control[:, -1] - 1,
        }
        return {name: torch.tensor(values) for name, values in columns.items()}

    def device_names(self) -> list[str]:
        """From `names.json` where it is there, else the ids."""
        path, names = self.folder / "names.json", {}
        if path.exists():
            try:
                names = {str(i): name for name, i in json.loads(path.read_bytes())["device_dict"].items()}
            except (ValueError, LookupError, TypeError, AttributeError):
                raise DatasetError(f"{path} is not JSON with a `device_dict` of names and ids") from None
        return [names.get(key, key) for key in self.vocabulary.devices]


def _read_windows(path: Path) -> Windows:
    array = load_array(path)
    if array.dtype.kind not in "iu" or array.shape[1:] != (LENGTH + 1, 5) or not len(array):
        raise DatasetError(
            f"{path} holds {array.dtype} of shape {list(array.shape)}; "
            "expected integers of shape [N, 10, 5], N > 0"
        )
    limits = (
        ("weekday", _WEEKDAY, 7),
        ("3-hour bin", _BIN, 8),
        ("device", _DEVICE, 2**31),
        ("control", _CONTROL, 2**31),
    )
    for name, column, end in limits:
        if len(wrong := np.argwhere((array[..., column] < 0) | (array[..., column] >= end))):
            value = array[(*wrong[0], column)]
            raise DatasetError(f"{path}, window {wrong[0, 0]}: the {name} is {value}, not 0 to {end - 1}")
    return array.astype(np.int64)
