"""Small parts that several models share."""

import torch
from torch import Tensor, nn

_ONEDNN = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"
_IMAGES = 16  # on one thread, torch hands a 1x1 convolution to oneDNN only from this batch size up
_FEWEST_ROWS = 512  # for fewer, preparing the convolution costs about what it saves


def embedding(count: int, width: int, spread: float | None = None) -> nn.Embedding:
    """A table whose values start with the standard deviation `spread`, by default 1 / √width."""
    table = nn.Embedding(count, width)
    nn.init.normal_(table.weight, std=width**-0.5 if spread is None else spread)
    return table


def vectors(*shape: int) -> nn.Parameter:
    """Learned vectors that start with a length of about 1."""
    return nn.Parameter(torch.randn(shape) * shape[-1] ** -0.5)


def three_hours(hour: Tensor) -> Tensor:
    """The papers' eight bins of the day. A look-up, since integer division exports to many operators."""
    return torch.arange(24, device=hour.device).floor_divide(3)[hour]


def working_precision(rows: Tensor) -> Tensor:
    """Casts to the autocast type, if any. Else residuals stay float32, and are cast again at each layer."""
    kind = rows.device.type
    return rows.to(torch.get_autocast_dtype(kind)) if torch.is_autocast_enabled(kind) else rows


def linear(rows: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`nn.functional.linear` on a matrix of rows, faster for large float32 batches on a CPU.

    torch multiplies float32 matrices with MKL, but convolves with oneDNN, which was measured at up to twice
    MKL's speed on an AMD processor with AVX-512. So the product is written as a 1x1 convolution.
    """
    suits = _ONEDNN and rows.is_cpu and rows.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
    if not suits or len(rows) < _FEWEST_ROWS or len(rows) % _IMAGES:
        return nn.functional.linear(rows, weight, bias)
    images = rows.reshape(_IMAGES, -1, 1, rows.shape[1]).permute(0, 3, 1, 2)  # channels last, so no copy
    return nn.functional.conv2d(images, weight[..., None, None], bias).permute(0, 2, 3, 1).flatten(0, 2)


class Linear(nn.Linear):
    """`nn.Linear` on a matrix of rows, computed by `linear`."""

    def forward(self, input: Tensor) -> Tensor:
        return linear(input, self.weight, self.bias)


class Dropout(nn.Module):
    """Dropout that draws one random byte for each value, at an eighth of `nn.Dropout`'s cost on a CPU."""

    def __init__(self, share: float) -> None:
        super().__init__()
        self.dropped = round(share * 256)

    def forward(self, values: Tensor) -> Tensor:
        if not self.training or not self.dropped:
            return values
        count = values.numel()
        words = torch.empty(count // 8 + 1, dtype=torch.int64, device=values.device).random_(-(2**63), None)
        kept = words.view(torch.uint8)[:count].view(values.shape).ge_(self.dropped)
        return values * kept.to(values.dtype).mul_(256 / (256 - self.dropped))


class Recurrent(nn.Module):
    """h_t = tanh(x_t U + h_{t-1} W), written out so that its matrices export as int8."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.input, self.transition = nn.Linear(inputs, width), nn.Linear(width, width, bias=False)

    def forward(self, rows: Tensor) -> Tensor:
        first, *others = self.input(rows).unbind(1)
        states = [first.tanh()]
        for row in others:
            states.append((row + self.transition(states[-1])).tanh())
        return torch.stack(states, 1)
