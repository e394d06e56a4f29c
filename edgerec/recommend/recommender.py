"""Makes the list: possible actions, ranked and explained."""

from functools import lru_cache
from hashlib import blake2s

import msgspec

from edgerec.daemon.mqtt.messages import Publication, Recommendation, Recommendations
from edgerec.home.devices.device import Action, Device
from edgerec.home.devices.levels import split
from edgerec.home.home import Home
from edgerec.home.wording import command
from edgerec.recommend.model_file import Scorer
from edgerec.recommend.ranker import Ranker
from edgerec.recommend.reasons import reasons
from edgerec.recommend.trust import Permissions

LIFETIME = 180.0


@lru_cache(maxsize=2048)
def action_id(action: Action) -> str:
    return blake2s(msgspec.json.encode(action), digest_size=6).hexdigest()


class Recommender:
    def __init__(self, scorer: Scorer, top_k: int = 5, permissions: Permissions | None = None) -> None:
        self.model = scorer.info.model
        self._ranker, self._top_k = Ranker(scorer, permissions), top_k

    def recommend(self, home: Home, now: float) -> Recommendations:
        home.advance(now)
        actions, probabilities, soon = self._ranker.rank(home, now, self._top_k)
        devices, confident_at = home.causes.devices.by_key, self._ranker.confident_at
        entries = []
        for (key, state), probability, reason in zip(
            actions, probabilities, reasons(home, now, actions), strict=True
        ):
            if (device := devices.get(key)) is None:
                label, publication = command(key, None, state), None
            else:
                key = device.key  # a model's vocabulary may hold a former name
                label = command(key, device.label, state, device.momentary)
                publication = self._publication(device, state) if device.about else None
            confident = probability * soon >= confident_at
            shown = int(probability * 1e4) / 1e4  # rounded down, so that a list never adds up to more than 1
            entries.append(
                Recommendation(
                    action_id((key, state)), key, state, label, shown, confident, reason, publication
                )
            )
        return Recommendations(home.clock.iso(now), home.clock.iso(now + LIFETIME), home.last_id, entries)

    def _publication(self, device: Device, state: str) -> Publication | None:
        level, number = split(state)
        found = device.about.commands.get(level or state) if device.about else None
        if found is None or not self._ranker.permissions.may_command(device, state):
            return None
        return Publication(found.topic, found.payload_for(level, float(number)) if level else found.payload)
