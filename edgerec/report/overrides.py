"""The home's automations, and how often people undo what they do."""

from dataclasses import dataclass, field
from statistics import median

from edgerec.evaluation.timeline import Timeline
from edgerec.home.automations.rules import InferredRule
from edgerec.home.change import Change
from edgerec.home.devices.device import Device, State

UNDONE_WITHIN = 180.0  # seconds
_TIMES, _SHARE = 3, 0.15


@dataclass
class Automated:
    action: State
    rule: InferredRule | None = None  # the one that ran most, of those inferred
    runs: int = 0
    undone_after: list[float] = field(default_factory=list)

    @property
    def overridden(self) -> bool:
        return len(self.undone_after) >= max(_TIMES, _SHARE * self.runs)

    @property
    def usual_wait(self) -> float:
        return median(self.undone_after)


def find_automated(timeline: Timeline) -> list[Automated]:
    """The most often undone first."""
    found: dict[State, Automated] = {}
    last: dict[Device, Change] = {}
    for change in timeline.controls:
        state = change.state
        before, last[state.device] = last.get(state.device), change
        if change.role == "automation":
            (found.get(state) or found.setdefault(state, Automated(state))).runs += 1
        elif before and before.role == "automation" and change.time - before.time <= UNDONE_WITHIN:
            # Dimming a lamp that came on by itself leaves it on.
            adjusts = state.layered and not before.state.layered
            if state is not before.state and not adjusts:
                found[before.state].undone_after.append(change.time - before.time)
    for rule in sorted(timeline.home.automations.rules(), key=lambda rule: rule.hits):
        if rule.action in found and 3 * (rule.hits + 3) >= found[rule.action].runs:
            found[rule.action].rule = rule
    return sorted(found.values(), key=lambda entry: (len(entry.undone_after), entry.runs), reverse=True)
