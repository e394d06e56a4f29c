"""Reads a pickled numpy array without running code from the file."""

import pickle
import pickletools
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgerec.papers.errors import DatasetError

MAX_BYTES = 512 << 20


class _Type:
    """Stands in for a dtype. numpy trusts a pickled state, and a damaged one can corrupt its memory."""

    def __init__(self, name: str, *_: object) -> None:
        self.name = name

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.name = state[1] + self.name  # the byte order


class _Array:
    """Stands in for an array."""

    values: NDArray[Any] | None = None

    def __init__(self, *_: object) -> None:
        pass

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        _, shape, kind, by_column, data = state
        self.values = _values(data, kind, shape, "F" if by_column else "C")


def _values(data: Any, kind: _Type, shape: tuple[int, ...], order: Any) -> NDArray[Any]:
    content = data.encode("latin-1") if isinstance(data, str) else data
    return np.frombuffer(content, kind.name).reshape(shape, order=order)


# What numpy itself names when it pickles an array, at each protocol. Its modules moved in version 2.
_ADMITTED: dict[tuple[str, str], Any] = {
    ("numpy", "ndarray"): _Array,
    ("numpy", "dtype"): _Type,
    ("numpy.core.multiarray", "_reconstruct"): _Array,
    ("numpy.core.numeric", "_frombuffer"): lambda *parts: _filled(_values(*parts)),
    ("_codecs", "encode"): lambda text, _: text.encode("latin-1"),
}


def _filled(values: NDArray[Any]) -> _Array:
    array = _Array()
    array.values = values
    return array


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
            # The unpickler would make room for as many objects as any index in the file suggests.
            for code, index, place in pickletools.genops(stream):
                if "PUT" in code.name and (index or 0) > (place or 0):
                    raise pickle.UnpicklingError("it refers to more objects than it holds")
            stream.seek(0)
            content = _ArraysOnly(stream, encoding="latin-1").load()
        except Exception as error:  # a damaged pickle can raise almost anything
            raise DatasetError(f"{path} is not a pickled numpy array: {error}") from None
    if not isinstance(content, _Array) or content.values is None:
        raise DatasetError(f"{path} holds a {type(content).__name__}, not a numpy array")
    return content.values
