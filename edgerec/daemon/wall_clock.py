"""The time of day on a hub without a battery, whose clock may start in 1970 and be set later."""

import logging
import time

from edgerec.journal.store import Journal

log = logging.getLogger(__name__)

PLAUSIBLE = 1_577_836_800.0  # 2020; an earlier clock has not been set
AHEAD = 7200.0  # events this far ahead of the clock show that one of the two is wrong
_JUMP = 60.0
_BOOT = 900.0  # seconds after the start in which a jump is taken for the clock being set


class WallClock:
    """Tells the time, notices when the system's clock is set, and re-dates the events that it had dated."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        known = max(journal.last_arrival(), PLAUSIBLE)
        wall, self._started = time.time(), time.monotonic()
        self._offset = (wall if wall >= PLAUSIBLE else known + 1) - self._started
        self._doubted = wall < PLAUSIBLE or wall < known - AHEAD
        self._since, self._last_jump = journal.last_seq(), 0.0  # the events that this setting has dated
        if self._doubted:
            log.warning("the system's clock is behind the journal; events are re-dated once it is set")

    def now(self) -> float:
        wall = time.time()
        return wall if wall >= PLAUSIBLE else time.monotonic() + self._offset

    def jump(self, now: float) -> float:
        """By how much the clock has been set since the last call, or 0."""
        jump = now - time.monotonic() - self._offset
        self._offset += jump
        return jump if abs(jump) >= _JUMP else 0.0

    def mend(self, jump: float) -> None:
        """If the jump shows that the clock was wrong, move the events that it has dated."""
        undone = abs(jump + self._last_jump) < 5 * _JUMP and self._last_jump != 0
        mends = self._doubted or undone or time.monotonic() - self._started < _BOOT
        log.warning("the system's clock jumped by %+.0f s", jump)
        self._doubted, self._last_jump = False, 0.0 if mends else jump
        if mends:
            self._journal.shift_arrivals(self._since, jump)
        else:
            self._since = self._journal.last_seq()
