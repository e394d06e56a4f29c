"""The geometry of the maps and the curve. The page's template turns it into SVG."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from edgerec.home.devices.device import Device
from edgerec.report.change_index import ChangeIndex

SHADES = 4
_LEFT, _WIDTH, _TOP, _HEIGHT = 40, 300, 10, 150


@dataclass
class WeekMap:
    device: Device
    by_people: int
    by_automations: int
    busiest: tuple[int, int]  # weekday and hour
    shades: dict[int, str]  # a path for each


def week_maps(changes: ChangeIndex) -> list[WeekMap]:
    """People's actions by weekday and hour, or, for a device that they never work, its automations'."""
    cells: dict[Device, tuple[Counter[tuple[int, int]], ...]] = defaultdict(lambda: (Counter(), Counter()))
    for change in changes.controls:
        weekday, minute = changes.clock.weekday_and_minute(change.time)
        cells[change.state.device][change.role == "automation"][weekday, minute // 60] += 1
    maps = []
    for device, (people, automations) in cells.items():
        ranked = (people or automations).most_common()
        busiest, most = ranked[0][0], ranked[len(ranked) // 20][1]  # one burst must not pale all the rest
        shades: dict[int, str] = defaultdict(str)
        for (weekday, hour), count in ranked:
            shades[math.ceil(SHADES * min(1, count / most))] += f"M{hour} {weekday}h1"
        maps.append(WeekMap(device, people.total(), automations.total(), busiest, shades))
    return sorted(maps, key=lambda entry: (entry.by_people, entry.by_automations), reverse=True)


def curve_points(shares: Sequence[float]) -> list[tuple[float, float]]:
    step = _WIDTH / max(len(shares) - 1, 1)
    return [
        (round(_LEFT + i * step, 1), round(_TOP + (1 - share) * _HEIGHT, 1)) for i, share in enumerate(shares)
    ]


def day_ticks(days: Sequence[int]) -> list[tuple[float, int]]:
    """Where to write which day: each once, and far enough apart to read."""
    ticks: list[tuple[float, int]] = []
    for (x, _), day in zip(curve_points([0] * len(days))[::-1], days[::-1], strict=True):
        if not ticks or (ticks[-1][0] - x >= 55 and day != ticks[-1][1]):
            ticks.append((x, day))
    return ticks
