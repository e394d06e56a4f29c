"""Reads a pickled numpy array without running code from the file."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgerec.papers.errors import DatasetError

MAX_BYTES = 512 << 20

# What numpy itself names when it pickles an array, at each protocol. Its modules moved in version 2.
_ARRAY = np.zeros(1)
_ADMITTED: dict[tuple[str, str], Any] = {
    ("numpy", "ndarray"): np.ndarray,
    ("numpy", "dtype"): np.dtype,
    ("numpy.core.multiarray", "_reconstruct"): _ARRAY.__reduce__()[0],
    ("numpy.core.numeric", "_frombuffer"): _ARRAY.__reduce_ex__(5)[0],
    ("_codecs", "encode"): lambda text, _: text.encode("latin-1"),
}


class _ArraysOnly(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        found = _ADMITTED.get((module.replace("._core", ".core"), name))
        if found is None:
            raise pickle.UnpicklingError(f"it asks for {module}.{name}, and only numpy arrays are admitted")
        return found


def load_array(path: Path) -> NDArray[Any]:
    if path.stat().st_size > MAX_BYTES:
        raise DatasetError(f"{path} is over the limit of {MAX_BYTES >> 20} MiB")
    with path.open("rb") as stream:
        try:
            content = _ArraysOnly(stream, encoding="latin-1").load()
        except Exception as error:  # a damaged pickle can raise almost anything
            raise DatasetError(f"{path} is not a pickled numpy array: {error}") from None
    if not isinstance(content, np.ndarray):
        raise DatasetError(f"{path} holds a {type(content).__name__}, not a numpy array")
    return content
