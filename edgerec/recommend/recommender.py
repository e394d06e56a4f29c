"""Makes the list: possible actions, ranked, worded and explained."""

from edgerec.home.home import Home
from edgerec.home.viewer import Viewer
from edgerec.recommend.lists import Recommendation, Recommendations
from edgerec.recommend.offers import offer
from edgerec.recommend.ranker import Ranker
from edgerec.recommend.reasons import reasons
from edgerec.recommend.reminders import reminders_for
from edgerec.recommend.routines import routines_for

LIFETIME = 180.0  # seconds. A running daemon replaces a list within a minute


def make_list(home: Home, now: float, ranker: Ranker, top_k: int, viewer: Viewer) -> Recommendations:
    actions, probabilities, soon = ranker.rank(home, now, top_k, viewer)
    entries, trust = [], ranker.trust
    for action, probability, reason in zip(
        actions, probabilities, reasons(home, now, actions, viewer), strict=True
    ):
        label, free, details, command = offer(home, action, now, trust, viewer.person)
        confident = probability * soon >= ranker.confident_at
        shown = int(probability * 1e4) / 1e4  # rounded down, so that a list never adds up to more than 1
        entries.append(
            Recommendation(
                action.id,
                action.device,
                action.state,
                label,
                shown,
                confident,
                reason,
                not free,
                details,
                command,
            )
        )
    return Recommendations(
        home.clock.iso(now),
        home.clock.iso(now + LIFETIME),
        home.last_id,
        entries,
        routines_for(home, now, trust, viewer),
        reminders_for(home, now, trust, viewer),
    )
