"""The routines that a list offers."""

from edgerec.home.home import Home
from edgerec.home.viewer import Viewer
from edgerec.recommend.lists import Routine
from edgerec.recommend.trust import Trust


def routines_for(home: Home, now: float, trust: Trust, viewer: Viewer) -> list[Routine]:
    return []
