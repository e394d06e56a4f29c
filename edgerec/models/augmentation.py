"""Random changes to training examples, which keep a model from learning them by heart."""

import torch
from torch import Tensor

from edgerec.home.habits.window import CONTROL, DEVICE, LENGTH, WEEKDAY


def shift_weekdays(batch: dict[str, Tensor], share: float) -> dict[str, Tensor]:
    """A copy in which `share` of the examples have all their weekdays moved by the same 0 to 6 days."""
    if not share or not ("window" in batch or "now" in batch):
        return batch
    label, moved = batch["label"][:, None], dict(batch)
    days = torch.randint_like(label, 7) * (torch.rand_like(label.float()) < share)
    if "window" in batch:
        window = moved["window"] = batch["window"].clone()
        window[..., WEEKDAY] = (window[..., WEEKDAY] + days) % 7
    if "now" in batch:
        now = moved["now"] = batch["now"].clone()
        now[:, :1] = (now[:, :1] + days) % 7
    return moved


def blank_actions(batch: dict[str, Tensor], share: float) -> dict[str, Tensor]:
    """A copy in which `share` of the past actions are unknown ones. Their times stay."""
    if not share:
        return batch
    label, blanked = batch["label"], dict(batch)
    kept = torch.rand(len(label), LENGTH, device=label.device) >= share
    if "window" in batch:
        window = blanked["window"] = batch["window"].clone()
        window[..., [DEVICE, CONTROL]] *= kept[..., None]
    if "items" in batch:
        blanked["items"] = batch["items"] * kept
    return blanked
