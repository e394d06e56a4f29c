"""Makes the list: possible actions, ranked and explained."""

from functools import lru_cache
from hashlib import blake2s

import msgspec

from edgerec.home.devices import Action
from edgerec.home.home import Home
from edgerec.home.reasons import reasons
from edgerec.home.wording import command
from edgerec.hub.messages import Recommendation, Recommendations
from edgerec.hub.model_file import Scorer
from edgerec.hub.ranker import Ranker

LIFETIME = 180.0


@lru_cache(maxsize=2048)
def _action_id(action: Action) -> str:
    return blake2s(msgspec.json.encode(action), digest_size=6).hexdigest()


class Recommender:
    def __init__(self, scorer: Scorer, top_k: int = 5) -> None:
        self._ranker, self._top_k = Ranker(scorer), top_k

    def recommend(self, home: Home, now: float) -> Recommendations:
        home.advance(now)
        actions, probabilities, soon = self._ranker.rank(home, now, self._top_k)
        devices, confident_at = home.causes.devices.by_key, self._ranker.confident_at
        entries = []
        for action, probability, reason in zip(
            actions, probabilities, reasons(home, now, actions), strict=True
        ):
            key, state = action
            label = command(key, devices[key].label if key in devices else None, state)
            confident = probability * soon >= confident_at
            shown = int(probability * 1e4) / 1e4  # rounded down, so that a list never adds up to more than 1
            entries.append(Recommendation(_action_id(action), key, state, label, shown, confident, reason))
        return Recommendations(home.clock.iso(now), home.clock.iso(now + LIFETIME), home.last_id, entries)
