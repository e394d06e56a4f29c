"""SmartSense's analyses: what a trained model attends to, and what its embeddings hold."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn

from edgerec.home.habits.window import HOUR, LENGTH
from edgerec.models.base import Batch
from edgerec.models.layers import three_hours
from edgerec.models.smartsense import QueriedEncoder, SmartSense

BINS = 8


@torch.no_grad()
def attention_within_actions(
    model: SmartSense, encoder: QueriedEncoder, window: Tensor
) -> tuple[Tensor, Tensor]:
    """Over the windows' actions: mean self-attention [layers, 4, 4], and each one's weights [actions, 4]."""
    parts = window[..., : HOUR + 1].flatten(0, 1).T.clone()
    parts[HOUR] = three_hours(parts[HOUR])
    with _recording_attention(encoder) as recorded:
        model.encode_actions(parts)
    *layers, pooled = recorded
    return torch.stack([layer.mean((0, 1)) for layer in layers]), pooled[..., 0]


@torch.no_grad()
def attention_over_window(model: SmartSense, encoder: QueriedEncoder, examples: Batch) -> Tensor:
    """[bins, examples, 9]: the weight of each past action, were it now each 3-hour bin in turn."""
    weights = []
    for hour in range(0, 24, 24 // BINS):
        now = examples["now"].clone()
        now[:, 1] = hour
        with _recording_attention(encoder) as recorded:
            model({"window": examples["window"], "now": now})
        weights.append(recorded[-1].view(-1, LENGTH))
    return torch.stack(weights)


def similarity(embeddings: Tensor) -> Tensor:
    directions = nn.functional.normalize(embeddings.detach())
    return directions @ directions.T


@contextmanager
def _recording_attention(encoder: nn.Module) -> Iterator[list[Tensor]]:
    """The output of each softmax in the encoder, in the order in which they run."""
    recorded: list[Tensor] = []
    softmaxes = [module for module in encoder.modules() if isinstance(module, nn.Softmax)]
    hooks = [module.register_forward_hook(lambda _, __, out: recorded.append(out)) for module in softmaxes]
    try:
        yield recorded
    finally:
        for hook in hooks:
            hook.remove()
