"""The reminders that a list offers."""

from edgerec.home.home import Home
from edgerec.home.viewer import Viewer
from edgerec.recommend.lists import Reminder
from edgerec.recommend.trust import Trust


def reminders_for(home: Home, now: float, trust: Trust, viewer: Viewer) -> list[Reminder]:
    return []
