"""Makes the list: possible actions, ranked, worded and explained."""

from edgerec.home.home import Home
from edgerec.home.wording import action_label
from edgerec.recommend.commands import mqtt_command
from edgerec.recommend.lists import Recommendation, Recommendations
from edgerec.recommend.ranker import Ranker
from edgerec.recommend.reasons import reasons

LIFETIME = 180.0  # seconds. A running daemon replaces a list within a minute


def make_list(home: Home, now: float, ranker: Ranker, top_k: int) -> Recommendations:
    actions, probabilities, soon = ranker.rank(home, now, top_k)
    entries = []
    for action, probability, reason in zip(actions, probabilities, reasons(home, now, actions), strict=True):
        if (device := home.devices.by_key.get(action.device)) is None:
            label, command = action_label(action, None), None
        else:
            label, command = action_label(action, device.label, device.momentary), None
            if device.about and ranker.permissions.may_command(device, action):
                command = mqtt_command(device, action)
        confident = probability * soon >= ranker.confident_at
        shown = int(probability * 1e4) / 1e4  # rounded down, so that a list never adds up to more than 1
        entries.append(
            Recommendation(action.id, action.device, action.state, label, shown, confident, reason, command)
        )
    return Recommendations(home.clock.iso(now), home.clock.iso(now + LIFETIME), home.last_id, entries)
