"""The home's latest changes, and the search among them for what an action follows."""

from array import array
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from edgerec.home.devices import State
from edgerec.home.precision import PROMPT

KEPT = 16_384
_DEPTH = np.arange(1, 49)
_HORIZON = 7300.0  # seconds: the longest delay after another device's change
_STRIDE = 16_384.0  # keeps the triggers apart when token and delay are sorted as one number

Times = NDArray[np.float64]


class Recent:
    def __init__(self) -> None:
        self.times = array("d")
        self.tokens = array("d")
        self.states: list[State] = []

    def trim(self) -> None:
        del self.times[: KEPT // 4], self.tokens[: KEPT // 4], self.states[: KEPT // 4]

    def grain(self) -> float:
        """The step of the log's times: a second, a minute, or 0 if they are finer."""
        latest = self.times[-24:]
        if not all(map(float.is_integer, latest)):
            return 0.0
        return next(step for step in (60.0, 30.0, 10.0, 5.0, 1.0) if not any(t % step for t in latest))

    def before(self, moments: Times, grain: float) -> Iterator[tuple[State, float, Times, Times]]:
        """Likely triggers of an action at `moments`, each with a usual delay, all delays and their ends."""
        times, tokens = np.frombuffer(self.times), np.frombuffer(self.tokens)
        places = (times.searchsorted(moments, "right")[:, None] - _DEPTH).ravel()
        ends = moments.repeat(len(_DEPTH))
        delays = ends - times.take(places, mode="clip")
        usable = ((places >= 0) & (delays < _HORIZON)).nonzero()[0]
        places, delays, ends = places[usable], delays[usable], ends[usable]
        owners = tokens[places]
        picks = dict(self._likely(owners, delays, grain))
        for token, centre in picks.items():
            own = (owners == token).nonzero()[0]
            yield self.states[places[own[0]]], centre, delays[own], ends[own]

    def _likely(self, owners: Times, delays: Times, grain: float) -> Iterator[tuple[float, float]]:
        keys = owners * _STRIDE + delays
        keys.sort()
        for centre in clusters(keys, keys % _STRIDE + 1, grain):
            yield divmod(centre, _STRIDE)
        prompt: dict[float, list[float]] = {}
        for key in keys[keys % _STRIDE <= PROMPT + 2].tolist():
            prompt.setdefault(key // _STRIDE, []).append(key % _STRIDE)
        for token in sorted(prompt, key=lambda token: -len(prompt[token]))[:3]:
            if len(prompt[token]) > 1:
                yield token, prompt[token][len(prompt[token]) // 2]


def clusters(values: Times, scales: Times | None, grain: float) -> Iterator[float]:
    """The middles of the closest two, three and six of some sorted values."""
    for size in (2, 3, 6):
        if len(values) >= size:
            spans = values[size - 1 :] - values[: 1 - size]
            first = (spans if scales is None else (spans + (grain + 0.01)) / scales[: 1 - size]).argmin()
            if spans[first] < 60:
                yield float(values[first + size // 2])
