"""Picks what may be shown from a ranking: nothing risky, unwanted, or about to happen by itself."""

from collections.abc import Iterable

from edgerec.home.devices.device import Action
from edgerec.home.home import Home
from edgerec.recommend.trust import Permissions


def shortlist(
    home: Home, now: float, ranked: Iterable[tuple[Action, float]], top_k: int, permissions: Permissions
) -> tuple[list[Action], list[float]]:
    """`ranked` has the likeliest first, and is read only as far as needed."""
    causes = home.causes
    devices, answers = causes.devices, causes.answers
    imminent = () if causes.all_changes else causes.automations.imminent(now)
    particular = imminent or answers.never or answers.dismissed
    entries, untouched = [], 0
    for action, probability in ranked:
        if not (causes.all_changes or permissions.may_suggest(devices, action)):
            continue
        weight = 1.0
        if particular and (state := devices.find(action)):
            if state in imminent or state in answers.never:
                continue
            weight = answers.weight(state, now, home.clock.local(now))
        entries.append((action, probability * weight))
        untouched += weight == 1
        if untouched == top_k:
            break
    if untouched < len(entries):
        entries = sorted(entries, key=lambda entry: -entry[1])[:top_k]
    return [action for action, _ in entries], [probability for _, probability in entries]
