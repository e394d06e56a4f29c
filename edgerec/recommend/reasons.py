"""One line for each recommended action, from the exact counts that speak most for it."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from edgerec.home.action import Action
from edgerec.home.devices.device import State
from edgerec.home.habits import outcomes
from edgerec.home.habits.contexts import plain_contexts
from edgerec.home.home import Home
from edgerec.home.wording import happening

_STRENGTH = (outcomes.HITS / (outcomes.CHANCES + 2)).astype(np.float32)


@cache
def _tally(code: int) -> str:
    hits, chances = outcomes.HITS[code], outcomes.CHANCES[code]
    return f"{hits} of {chances} time{'s' * int(chances > 1)} " if hits else ""


def reasons(home: Home, now: float, actions: Sequence[Action]) -> list[str]:
    columns = list(map(home.column, actions))
    weekday, minute = home.clock.weekday_and_minute(now)
    table = home.habits.table
    codes = table.outcomes.take(
        table.find(plain_contexts(weekday, minute, home.window, home.recent_states)), 0
    )
    codes = codes.take([column or 0 for column in columns], 1)
    strength = _STRENGTH.take(codes)
    if home.recent_states.place_time > home.window.time:
        strength[0] *= 0.999  # on equal counts, name the later of the last action and the last sensor
    lines = []
    for place, context in enumerate(strength.argmax(0).tolist()):
        column = columns[place]
        if column is not None and (tally := _tally(codes.item(context, place))):
            lines.append(tally + _when(context, home, weekday, minute))
        else:
            uses = 0 if column is None else home.actions.uses[column]
            lines.append(f"{uses} of {home.window.count} actions so far")
    return lines


def _when(context: int, home: Home, weekday: int, minute: int) -> str:
    """In the order of `contexts.PLAIN`."""
    if context == 0:
        return _after(home.window.entries[-1].state if home.window.entries else None)
    if context == 1:
        return _after(home.recent_states.place)
    if context == 2:
        return f"between {minute // 60:02}:00 and {minute // 60 + 1:02}:00"
    if context == 3:
        return f"around {(minute + 30) // 60 % 24:02}:00 {'at weekends' if weekday > 4 else 'on weekdays'}"
    return "lately"


def _after(state: State | None) -> str:
    return "so far" if state is None else f"after {happening(state.action, state.device.label)}"
