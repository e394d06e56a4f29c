"""The geometry of the learning curve. The page's template turns it into SVG."""

from collections.abc import Sequence

_LEFT, _WIDTH, _TOP, _HEIGHT = 40, 300, 10, 150  # of the plot, in the template's view box
_LABEL_WIDTH = 55


def curve_points(shares: Sequence[float]) -> list[tuple[float, float]]:
    step = _WIDTH / max(len(shares) - 1, 1)
    return [
        (round(_LEFT + i * step, 1), round(_TOP + (1 - share) * _HEIGHT, 1)) for i, share in enumerate(shares)
    ]


def day_ticks(days: Sequence[int]) -> list[tuple[float, int]]:
    """Where to write which day: each once, and far enough apart to read."""
    ticks: list[tuple[float, int]] = []
    for (x, _), day in zip(curve_points([0] * len(days))[::-1], days[::-1], strict=True):
        if not ticks or (ticks[-1][0] - x >= _LABEL_WIDTH and day != ticks[-1][1]):
            ticks.append((x, day))
    return ticks
