"""Large arrays that are often outgrown. The C library would keep each old one's memory for itself."""

import math
import mmap
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Number = TypeVar("Number", bound=np.generic)


def mapped_zeros(shape: tuple[int, ...], dtype: type[Number]) -> NDArray[Number]:
    """Its pages take memory once they are written to, and go back to the system with the array."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    return np.ndarray(shape, dtype, mmap.mmap(-1, max(size, 1), access=mmap.ACCESS_COPY))


def enlarged(array: NDArray[Number], height: int, width: int) -> NDArray[Number]:
    """A copy, filled up with zeros."""
    larger = mapped_zeros((height, width), array.dtype.type)
    larger[: len(array), : array.shape[1]] = array
    return larger
