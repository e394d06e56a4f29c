"""When each device is used, by weekday and hour."""

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from edgerec.home.clock import weekday_of
from edgerec.home.devices.device import Device
from edgerec.report import words
from edgerec.report.change_index import ChangeIndex
from edgerec.report.habit import WEEKEND, WORKDAYS

_SHADES = 4
_DAYS = 3  # on which an hour must be used before it is called the usual one
_LEADS = 2.0  # times as often as the others, for a weekday or a part of the week to be named


@dataclass
class WeekMap:
    """One device's map. It shows people's use or, if they never work the device, its automations'."""

    name: str
    area: str | None
    by_people: int
    by_automations: int
    caption: str  # when it is used most; empty if no hour stands out
    shades: dict[int, str]  # an SVG path for each


def week_maps(index: ChangeIndex, name_of: Callable[[Device], str]) -> list[WeekMap]:
    """The most used first. A cell counts days, so that one evening of fiddling makes no habit."""
    hours: dict[Device, tuple[array[int], array[int]]] = defaultdict(lambda: (array("i"), array("i")))
    for change in index.controls:
        hours[change.state.device][change.role == "automation"].append(
            int(index.clock.local(change.time) // 3600)
        )
    maps = []
    for device, (people, automations) in hours.items():
        cells = Counter((weekday_of(hour // 24), hour % 24) for hour in sorted({*(people or automations)}))
        most, shades = max(cells.values()), defaultdict[int, str](str)
        for (weekday, hour), days in cells.items():
            shades[math.ceil(_SHADES * days / most)] += f"M{hour} {weekday}h1"
        maps.append(
            WeekMap(name_of(device), device.area, len(people), len(automations), _caption(cells), shades)
        )
    return sorted(maps, key=lambda entry: (entry.by_people, entry.by_automations), reverse=True)


def _caption(cells: Counter[tuple[int, int]]) -> str:
    by_hour = Counter[int]()
    for (_, hour), days in cells.items():
        by_hour[hour] += days
    (hour, days), *others = by_hour.most_common(2)
    if days < _DAYS or (others and others[0][1] == days):
        return ""
    counts = [cells[weekday, hour] for weekday in range(7)]
    best, second = sorted(counts, reverse=True)[:2]
    usual: tuple[int, ...] = ()
    if best >= max(_DAYS, _LEADS * second):
        usual = (counts.index(best),)
    else:
        work, rest = (sum(counts[day] for day in part) / len(part) for part in (WORKDAYS, WEEKEND))
        if days >= len(WORKDAYS):
            usual = WORKDAYS if work >= _LEADS * rest else WEEKEND if rest >= _LEADS * work else ()
    when = f"{words.on_days(usual)} " if usual else ""
    days = sum(counts[day] for day in usual) or days
    return f"Most often {when}from {hour:02}:00 to {hour + 1:02}:00, on {days} days."
