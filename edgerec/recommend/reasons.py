"""One line for each recommended action, from the exact counts that speak most for it."""

from collections.abc import Sequence
from functools import cache

from edgerec.home.action import Action
from edgerec.home.clock import DAY
from edgerec.home.devices.device import State
from edgerec.home.habits import outcomes
from edgerec.home.habits.contexts import plain_contexts
from edgerec.home.habits.scope import Scope
from edgerec.home.home import Home
from edgerec.home.viewer import HOUSEHOLD, Viewer
from edgerec.home.wording import happening

_WEAKEST = 0.22  # strength; below it, as with "1 of 3" or "3 of 12", a count would argue against the entry
_AFTER_ACTION, _AFTER_SENSOR, _IN_HOUR, _AROUND_HOUR = range(4)  # places in `contexts.PLAIN`


@cache
def _strength(code: int) -> float:
    """How much it speaks for its action. Two added chances make "1 of 1" weaker than "9 of 10"."""
    return float(outcomes.HITS[code] / (outcomes.CHANCES[code] + 2))


@cache
def _tally(code: int) -> str:
    hits, chances = outcomes.HITS[code], outcomes.CHANCES[code]
    return f"{hits} of {chances} time{'s' * int(chances > 1)} "


def reasons(home: Home, now: float, actions: Sequence[Action], viewer: Viewer = HOUSEHOLD) -> list[str]:
    """Quotes the counts of the viewer's person or room where those know the action, else the household's."""
    scopes = [*(home.scopes_of(viewer) if viewer != HOUSEHOLD else ()), home.household]
    quoters = [_Quoter(scope, now) for scope in scopes]
    lines = []
    for state in map(home.devices.find, actions):
        quoter = next((one for one in quoters if state in one.scope.actions.columns), None)
        column = home.actions.columns.get(state) if state else None
        lines.append((state and quoter and quoter.strongest(state)) or _overall(home.household, column, now))
    return lines


class _Quoter:
    """Words one scope's counts in the plain contexts of one moment."""

    def __init__(self, scope: Scope, now: float) -> None:
        self.scope, self._time = scope, scope.clock.weekday_and_minute(now)
        recent, sensor = scope.recent_states, scope.recent_states.place
        self._codes = scope.counters.table.outcomes.of(plain_contexts(*self._time, scope.window, recent))
        order = self._order = list(range(len(self._codes)))  # on equal counts the first is named
        if sensor is None or sensor.device not in scope.relevance.related:
            order.remove(_AFTER_SENSOR)  # its counts are true, but it is no reason
        elif recent.place_time > scope.window.time:
            order.append(order.pop(_AFTER_ACTION))

    def strongest(self, state: State) -> str | None:
        """None if no count speaks for the action."""
        codes = self._codes[:, self.scope.actions.columns[state]].tolist()
        strengths = [_strength(codes[context]) for context in self._order]
        if (most := max(strengths)) < _WEAKEST:
            return None
        context = self._order[strengths.index(most)]
        return _tally(codes[context]) + _when(context, self.scope, *self._time)


def _overall(scope: Scope, column: int | None, now: float) -> str:
    """For an action that nothing in the present speaks for: how often it was taken, and when last."""
    if column is None:
        return f"0 of {scope.window.count} actions so far"
    then = int(scope.clock.local(scope.actions.last_taken[column]))
    days = int(scope.clock.local(now) // DAY - then // DAY)
    clock = f"{then // 3600 % 24:02}:{then // 60 % 60:02}"
    last = f"{days} days ago" if days > 1 else f"{'yesterday' if days == 1 else 'today'} at {clock}"
    return f"{scope.actions.uses[column]} of {scope.window.count} actions so far, the last {last}"


def _when(context: int, scope: Scope, weekday: int, minute: int) -> str:
    if context == _AFTER_ACTION:
        return _after(scope.window.entries[-1].state if scope.window.entries else None)
    if context == _AFTER_SENSOR:
        return _after(scope.recent_states.place)
    if context == _IN_HOUR:
        return f"between {minute // 60:02}:00 and {minute // 60 + 1:02}:00"
    if context == _AROUND_HOUR:
        return f"around {(minute + 30) // 60 % 24:02}:00 {'at weekends' if weekday > 4 else 'on weekdays'}"
    return "lately"


def _after(state: State | None) -> str:
    return "so far" if state is None else f"after {happening(state.action, state.device.label)}"
