"""One line for each recommended action, from the exact counts that speak most for it."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from edgerec.home.action import Action
from edgerec.home.devices.device import State
from edgerec.home.habits import outcomes
from edgerec.home.habits.contexts import plain_contexts
from edgerec.home.habits.scope import Scope
from edgerec.home.home import Home
from edgerec.home.viewer import HOUSEHOLD, Viewer
from edgerec.home.wording import happening

_STRENGTH = (outcomes.HITS / (outcomes.CHANCES + 2)).astype(np.float32)


@cache
def _tally(code: int) -> str:
    hits, chances = outcomes.HITS[code], outcomes.CHANCES[code]
    return f"{hits} of {chances} time{'s' * int(chances > 1)} " if hits else ""


def reasons(home: Home, now: float, actions: Sequence[Action], viewer: Viewer = HOUSEHOLD) -> list[str]:
    """Quotes the counts of the viewer's person or room where those know the action, else the household's."""
    states = list(map(home.devices.find, actions))
    lines = _from_scope(home.household, now, states)
    for scope in reversed(home.scopes_of(viewer)) if viewer != HOUSEHOLD else ():
        for place, line in enumerate(_from_scope(scope, now, states)):
            if states[place] in scope.actions.columns:
                lines[place] = line
    return lines


def _from_scope(scope: Scope, now: float, states: Sequence[State | None]) -> list[str]:
    columns = [scope.actions.columns.get(state) if state else None for state in states]
    weekday, minute = scope.clock.weekday_and_minute(now)
    table = scope.counters.table
    codes = table.outcomes.take(
        table.find(plain_contexts(weekday, minute, scope.window, scope.recent_states)), 0
    )
    codes = codes.take([column or 0 for column in columns], 1)
    strength = _STRENGTH.take(codes)
    if scope.recent_states.place_time > scope.window.time:
        strength[0] *= 0.999  # on equal counts, name the later of the last action and the last sensor
    lines = []
    for place, context in enumerate(strength.argmax(0).tolist()):
        column = columns[place]
        if column is not None and (tally := _tally(codes.item(context, place))):
            lines.append(tally + _when(context, scope, weekday, minute))
        else:
            uses = 0 if column is None else scope.actions.uses[column]
            lines.append(f"{uses} of {scope.window.count} actions so far")
    return lines


def _when(context: int, scope: Scope, weekday: int, minute: int) -> str:
    """In the order of `contexts.PLAIN`."""
    if context == 0:
        return _after(scope.window.entries[-1].state if scope.window.entries else None)
    if context == 1:
        return _after(scope.recent_states.place)
    if context == 2:
        return f"between {minute // 60:02}:00 and {minute // 60 + 1:02}:00"
    if context == 3:
        return f"around {(minute + 30) // 60 % 24:02}:00 {'at weekends' if weekday > 4 else 'on weekdays'}"
    return "lately"


def _after(state: State | None) -> str:
    return "so far" if state is None else f"after {happening(state.action, state.device.label)}"
