"""Forgets devices, people or a period, and leaves no trust level lower than it was."""

import math
from collections.abc import Sequence

from edgerec.journal.forget import Selection, forget
from edgerec.journal.store import Journal
from edgerec.operating.names import matching, people, track, with_other_names
from edgerec.recommend.lasting import lasting_events


def forget_history(
    journal: Journal,
    devices: Sequence[str] = (),
    persons: Sequence[str] = (),
    since: float = -math.inf,
    until: float = math.inf,
) -> int:
    """Erase the events that meet all that is given, and return their number. It reads the whole journal.

    `devices` are patterns. Raises `ArgumentError` if one matches no device.
    """
    home, known = track(journal)
    names = with_other_names(home, matching(known, devices)) if devices else None
    users, trackers = people(journal.settings_events(), persons)
    selection = Selection(names, users or (), with_other_names(home, trackers) or (), since, until)
    whole = names if names and selection == Selection(names) else ()
    return forget(journal, selection, lasting_events(home, whole))
