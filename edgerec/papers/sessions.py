"""A split of the SmartThings logs that does not leak: no session is on two sides."""

import numpy as np
from numpy.typing import NDArray

from edgerec.papers.errors import DatasetError
from edgerec.papers.logs import Windows

_FEWEST = 10  # sessions, so that a 7:1:2 split leaves no part empty


def find_sessions(windows: Windows) -> NDArray[np.intp]:
    """A number from 0 for each window. Two that overlap by nine events are of one session."""
    parent: dict[bytes, bytes] = {}

    def root(key: bytes) -> bytes:
        while parent.setdefault(key, key) != key:
            parent[key] = parent[parent[key]]
            key = parent[key]
        return key

    for window in windows:
        parent[root(window[:-1].tobytes())] = root(window[1:].tobytes())
    numbers: dict[bytes, int] = {}
    return np.array([numbers.setdefault(root(window[1:].tobytes()), len(numbers)) for window in windows])


def split_by_session(sessions: NDArray[np.intp], seed: int) -> list[NDArray[np.intp]]:
    """The numbers of the training, validation and test windows, from 7:1:2 of the sessions."""
    count = sessions.max() + 1
    if count < _FEWEST:
        raise DatasetError(f"the windows join into {count} sessions, and a split needs at least {_FEWEST}")
    side = np.digitize(np.random.default_rng(seed).permutation(count), (count * 7 // 10, count * 8 // 10))
    return [np.flatnonzero(side[sessions] == part) for part in range(3)]
