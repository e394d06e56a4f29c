"""The home's own automations, and how often people undo what they do."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

import numpy as np

from edgerec.home.action import Action
from edgerec.home.automations.rules import InferredRule
from edgerec.home.change import Change
from edgerec.report.change_index import WEEK, ChangeIndex, Setting, action_of, setting_of
from edgerec.report.course import Times
from edgerec.report.records import AutomationUse

RECENT_WEEKS = 4
_STILL = 2 * WEEK  # an automation that nobody undid for so long is no longer being overridden
# Seconds within which a change corrects an automation. A wrong lamp is seen at once, a cold room is not.
_NOTICED = {"climate": 2700.0, "cover": 900.0}
_NOTICED_AT_ONCE = 300.0
_LEFT_ROOM = 120.0  # after this, turning off a lamp that came on by itself is only leaving the room
_DAYS = 3  # on which an automation must have been undone
_RARELY, _OFTEN, _MANY = 0.1, 0.15, 8  # shares of its runs; the lower is enough from this many times on


@dataclass(slots=True)
class Run:
    """One time that an automation took a step."""

    time: float
    previous: Action | None  # what the device was set to before
    started: float  # when the automation's run began, as far as that is known
    undone_at: float | None = None
    corrected_to: Action | None = None


@dataclass
class Automated:
    """One step of one automation. `source` is its entity in Home Assistant, if the history tells."""

    action: Action
    source: str | None
    runs: list[Run] = field(default_factory=list)
    rule: InferredRule | None = None  # what seems to set it off

    def recent(self, index: ChangeIndex) -> list[Run]:
        return [run for run in self.runs if run.time >= index.end - RECENT_WEEKS * WEEK]

    def is_overridden(self, index: ChangeIndex) -> bool:
        recent = self.recent(index)
        undone = np.array([run.time for run in recent if run.undone_at is not None])
        often = len(undone) >= (_RARELY if len(undone) >= _MANY else _OFTEN) * len(recent)
        return often and index.count_days(undone) >= _DAYS and undone[-1] >= index.end - _STILL


def find_automated(index: ChangeIndex) -> list[Automated]:
    """Over the whole history, or of a very long one from `steps_since` on."""
    found: dict[tuple[Action, str | None], Automated] = {}
    open_runs: dict[Setting, tuple[Action, Run]] = {}
    for change in index.controls:
        if change.time < index.steps_since:
            continue
        action = action_of(change.state)
        last = open_runs.pop(setting_of(action), None)
        if change.role == "automation":
            source, started = index.log.run_behind.get((action.device, change.time), (None, change.time))
            run = Run(change.time, action_of(change.previous) if change.previous else None, started)
            found.setdefault((action, source), Automated(action, source)).runs.append(run)
            open_runs[setting_of(action)] = action, run
        elif last and last[0] != action and change.time - last[1].time <= _time_to_notice(change):
            last[1].undone_at, last[1].corrected_to = change.time, action
    _add_rules(index, list(found.values()))
    return list(found.values())


def undoing_times(automated: list[Automated]) -> dict[Action, Times]:
    """For each action, when people took it to undo an automation."""
    times: dict[Action, list[float]] = defaultdict(list)
    for entry in automated:
        for run in entry.runs:
            if run.corrected_to and run.undone_at:
                times[run.corrected_to].append(run.undone_at)
    return {action: np.sort(moments) for action, moments in times.items()}


def automation_uses(index: ChangeIndex, automated: list[Automated]) -> dict[str, AutomationUse]:
    """By entity id. A run counts as undone if any of its steps was."""
    undone: dict[str | None, dict[float, float]] = defaultdict(dict)
    for entry in automated:
        undone[entry.source] |= {run.started: run.undone_at for run in entry.runs if run.undone_at}
    return {
        entity: AutomationUse(
            len(runs), len(undone[entity]), runs[-1], max(undone[entity].values(), default=None)
        )
        for entity, runs in index.log.runs.items()
    }


def _time_to_notice(change: Change) -> float:
    state, action = change.state, action_of(change.state)
    if action.level == "temperature":
        return _NOTICED["climate"]
    if action.level == "position" or action.state in ("open", "closed"):
        return _NOTICED["cover"]
    return _NOTICED.get(state.device.category or "", _LEFT_ROOM if state.resting else _NOTICED_AT_ONCE)


def _add_rules(index: ChangeIndex, automated: list[Automated]) -> None:
    """The inferred rule that ran most, if it explains a third of the runs of the action's one automation."""
    rules = {
        action_of(rule.action): rule for rule in sorted(index.home.automations.rules(), key=lambda r: r.hits)
    }
    sources = Counter(entry.action for entry in automated)
    for entry in automated:
        rule = rules.get(entry.action)
        if rule and sources[entry.action] == 1 and 3 * (rule.hits + 3) >= len(entry.runs):
            entry.rule = rule
