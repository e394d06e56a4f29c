"""When the last list that a person could have seen before acting was published."""

from collections import deque

from edgerec.home.change import LEAD
from edgerec.home.clock import whole_minute


class ListTimes:
    """A list is published at each change and on each whole minute, and takes `LEAD` seconds to see."""

    def __init__(self) -> None:
        self._unseen: deque[float] = deque()  # the times of the changes of the last `LEAD` seconds
        self._seen = 0.0  # and of the change before those

    def note_change(self, time: float) -> None:
        unseen = self._unseen
        while unseen and unseen[0] <= time - LEAD:
            self._seen = unseen.popleft()
        unseen.append(time)

    def seen_at_last_change(self) -> float:
        return max(self._seen, whole_minute(self._unseen[-1] - LEAD))
