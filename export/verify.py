"""Compares an exported model with its torch module, one input at a time."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Inputs = dict[str, NDArray[Any]]
Run = Callable[[Inputs], list[NDArray[Any]]]  # the first output holds probabilities

# What a file must meet. Differences of this size only reorder entries that were nearly tied.
MAX_ERROR = 0.01
MIN_AGREEMENT = 0.99
NEAR_TIE = 0.02


@dataclass(frozen=True)
class Check:
    """How closely an exported file agrees with torch, and how long each takes for one input."""

    samples: int
    top_error: float  # mean absolute difference in the probability of torch's first choice
    other_error: float  # the same for any further outputs
    agreement: float  # share with the same first choice, or one that torch puts within `NEAR_TIE` of it
    file_microseconds: float
    torch_microseconds: float

    @property
    def passed(self) -> bool:
        return (
            self.top_error <= MAX_ERROR and self.other_error <= MAX_ERROR and self.agreement >= MIN_AGREEMENT
        )


def verify(torch_run: Run, file_run: Run, samples: Sequence[Inputs]) -> Check:
    expected, torch_time = _timed(torch_run, samples)
    found, file_time = _timed(file_run, samples)
    top_errors, other_errors, agreements = [], [], []
    for (wanted, *wanted_others), (got, *got_others) in zip(expected, found, strict=True):
        top = wanted.argmax()
        top_errors.append(abs(wanted[top] - got[top]))
        other_errors.append(sum(np.abs(a - b).max() for a, b in zip(wanted_others, got_others, strict=True)))
        agreements.append(wanted[top] - wanted[got.argmax()] < NEAR_TIE)
    top_error, other_error, agreement = (float(np.mean(x)) for x in (top_errors, other_errors, agreements))
    return Check(len(samples), top_error, other_error, agreement, file_time, torch_time)


def _timed(run: Run, samples: Sequence[Inputs]) -> tuple[list[list[NDArray[Any]]], float]:
    outputs, seconds = [], []
    for inputs in samples:
        start = time.perf_counter()
        outputs.append(run(inputs))
        seconds.append(time.perf_counter() - start)
    return outputs, float(np.median(seconds)) * 1e6
