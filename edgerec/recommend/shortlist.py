"""Picks what may be shown from a ranking: nothing guarded, unwanted, or about to happen by itself."""

from collections.abc import Iterable

from edgerec.home.action import Action
from edgerec.home.home import Home
from edgerec.recommend.trust import Trust


def shortlist(
    home: Home,
    now: float,
    ranked: Iterable[tuple[Action, float]],
    top_k: int,
    trust: Trust,
    person: str | None = None,
) -> tuple[list[Action], list[float]]:
    """`ranked` has the likeliest first, and is read only as far as needed."""
    answers = home.answers
    imminent = () if home.all_changes else home.automations.imminent(now)
    entries, unlowered = [], 0
    for action, probability in ranked:
        state = home.devices.find(action)
        # A record can make a device another's duplicate, with no change that the counters would hear of.
        if (state and not state.device.allows(state.name)) or not trust.may_list(home, action, person):
            continue
        weight = 1.0
        if state and (imminent or answers.dismissed):
            if state in imminent and home.choices.worked_by(state.device) != "person":
                continue
            weight = answers.weight(state, person, now, home.clock.local(now))
        entries.append((action, probability * weight))
        unlowered += weight == 1
        if unlowered == top_k:
            break
    if unlowered < len(entries):
        entries = sorted(entries, key=lambda entry: -entry[1])[:top_k]
    return [action for action, _ in entries], [probability for _, probability in entries]
