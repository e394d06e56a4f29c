"""Whether a cover is open, closed or under way, from the little that most of them say."""

import math

_STARTING = 10.0  # seconds within which a move answers a command
_NEAR = 2  # percentage points by which a motor may miss its aim
_RESTING = 3.0  # seconds without a new position after which a motor has stopped
_LAST_REPORTS = 10.0  # seconds after a move in which a motor may still be describing it
_WAYS = {"opening": 1, "closing": -1}


class Travel:
    """Follows one cover's direction from its reports and from the commands sent to it."""

    __slots__ = ("_aim", "_asked", "_heading", "_moved", "_stepped")

    def __init__(self) -> None:
        self._heading = "stopped"
        self._moved = False  # a new position has come since it set out
        self._aim: float | None = None  # the position that it was sent to
        self._asked = self._stepped = -math.inf  # the times of the last command and the last new position

    def aim(self, position: float | None, now: float) -> None:
        self._aim, self._asked = position, now

    def has_just_moved(self, now: float) -> bool:
        return self._asked <= self._stepped and now - self._stepped <= _LAST_REPORTS

    def is_drift(self, heading: str, position: float | None, last: float | None, now: float) -> bool:
        """Whether a motor at rest only corrects its position a little."""
        if position is None or last is None or not 0 < abs(position - last) <= _NEAR:
            return False
        under_way = heading in _WAYS or self._heading in _WAYS or now - self._asked <= _STARTING
        return not under_way and now - self._stepped > _RESTING

    def follow(
        self, heading: str, position: float | None, last: float | None, state: str | None, now: float
    ) -> str:
        """The state after a report, or an empty text if that cannot be told yet."""
        step = 0 if position is None or last is None else position - last
        here = last if position is None else position
        if heading and heading != self._heading:
            self._moved = self._moved and heading == "stopped"
            self._heading = heading
        elif not heading and step * _WAYS.get(self._heading, 0) < 0:
            self._heading = "stopped"
        if not heading and step and here is not None:
            self._follow_aim(here, step, now)
        if step:
            self._moved, self._stepped = True, now
        if here == {"opening": 100, "closing": 0}.get(self._heading, -1):
            self._heading = "stopped"
        if self._heading in _WAYS:
            return self._heading
        if here is None:
            return {"opening": "open", "closing": "closed"}.get(state or "", "")
        if position is None and not self._moved:
            return ""  # where it stopped follows in a message of its own
        return "open" if here else "closed"

    def _follow_aim(self, here: float, step: float, now: float) -> None:
        """Some motors report only as they start and stop. Short of where it was sent, one is under way."""
        if self._aim is None:
            return
        if (self._aim - here) * (1 if step > 0 else -1) <= _NEAR:
            self._aim, self._heading = None, "stopped"
        elif now - self._asked <= _STARTING:
            self._heading = "opening" if step > 0 else "closing"
        elif self._heading == "stopped":
            self._aim = None
