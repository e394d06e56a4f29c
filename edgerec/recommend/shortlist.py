"""Picks what may be shown from a ranking: nothing risky, unwanted, or about to happen by itself."""

from collections.abc import Iterable

from edgerec.home.action import Action
from edgerec.home.devices.risk import Permissions
from edgerec.home.home import Home


def shortlist(
    home: Home, now: float, ranked: Iterable[tuple[Action, float]], top_k: int, permissions: Permissions
) -> tuple[list[Action], list[float]]:
    """`ranked` has the likeliest first, and is read only as far as needed."""
    devices, answers = home.devices, home.answers
    imminent = () if home.all_changes else home.automations.imminent(now)
    any_answer = imminent or answers.never or answers.dismissed
    entries, unlowered = [], 0
    for action, probability in ranked:
        if not (home.all_changes or permissions.may_suggest(devices, action)):
            continue
        weight = 1.0
        if any_answer and (state := devices.find(action)):
            if state in imminent or state in answers.never:
                continue
            weight = answers.weight(state, now, home.clock.local(now))
        entries.append((action, probability * weight))
        unlowered += weight == 1
        if unlowered == top_k:
            break
    if unlowered < len(entries):
        entries = sorted(entries, key=lambda entry: -entry[1])[:top_k]
    return [action for action, _ in entries], [probability for _, probability in entries]
