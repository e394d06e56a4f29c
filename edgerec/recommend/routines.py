"""The routines that a list offers."""

from edgerec.home.devices.device import State
from edgerec.home.habits.viewer_scopes import area_key
from edgerec.home.home import Home
from edgerec.home.patterns.learnt_routines import LearntRoutine
from edgerec.home.viewer import Viewer
from edgerec.home.wording import action_label
from edgerec.recommend.lists import Routine, RoutineStep
from edgerec.recommend.offers import offer
from edgerec.recommend.trust import Trust

_MOST_OFFERED = 2  # more would push the list off a phone's screen
_DISMISSED_FOR = 3 * 3600.0  # seconds, which is longer than a routine is offered on one occasion
_NAMED_STEPS = 2  # in a label; the others are counted


def routines_for(home: Home, now: float, trust: Trust, viewer: Viewer) -> list[Routine]:
    """Those that are timely, and of which at least two steps are left for this viewer."""
    timely = home.patterns.routines(now).timely(now, viewer.person)
    if not timely or home.answers.paused:
        return []
    routines: list[Routine] = []
    offered: set[State] = set()
    viewer = placed(home, viewer)
    left = {learnt: _open_steps(home, steps, now, trust, viewer) for learnt, steps in timely.items()}
    for learnt, steps in sorted(left.items(), key=lambda entry: -len(entry[1])):
        if len(steps) < 2 or len(offered.intersection(steps)) * 2 >= len(steps):
            continue
        # A dismissed routine must not come back as a smaller one with the same steps.
        offered.update(steps)
        if not _is_declined(home, learnt, now, viewer.person):
            routines.append(_worded(home, learnt, steps, now, trust, viewer.person))
    return routines[:_MOST_OFFERED]


def find_routine(home: Home, routine_id: str, now: float, trust: Trust, viewer: Viewer) -> Routine | None:
    """The routine with this id, timely or not, with the steps that a press may perform now."""
    learnt = home.patterns.routines(now).by_id.get(routine_id)
    steps = _open_steps(home, learnt.steps, now, trust, placed(home, viewer)) if learnt else []
    return _worded(home, learnt, steps, now, trust, viewer.person) if learnt and steps else None


def _open_steps(home: Home, steps: list[State], now: float, trust: Trust, viewer: Viewer) -> list[State]:
    automated = home.automations.imminent(now)
    return [
        step
        for step in steps
        if step.device.allows(step.name)
        and step not in automated
        and (viewer.area is None or is_in_area(step, viewer.area))
        and trust.is_free(home, step.action, viewer.person)
    ]


def placed(home: Home, viewer: Viewer) -> Viewer:
    """A room in which nobody has used a device starts from the household's list."""
    if viewer.area is None or any(is_in_area(state, viewer.area) for state in home.actions.columns):
        return viewer
    return Viewer(viewer.person)


def is_in_area(state: State, area: str) -> bool:
    return area_key(state.device.area) == area_key(area)


def _is_declined(home: Home, learnt: LearntRoutine, now: float, person: str | None) -> bool:
    return any(
        user in (None, person) and now < time + _DISMISSED_FOR and learnt.resembles(entry_id)
        for (entry_id, user), time in home.answers.answered_entries().items()
    )


def _worded(
    home: Home, learnt: LearntRoutine, states: list[State], now: float, trust: Trust, person: str | None
) -> Routine:
    steps = []
    for action in (state.action for state in states):
        label, _, details, command = offer(home, action, now, trust, person)
        steps.append(RoutineStep(action.device, action.state, action.id, label, details, command))
    named = [action_label(s.action, s.device.label, s.device.momentary) for s in states[:_NAMED_STEPS]]
    label = ", ".join([named[0], *(text[0].lower() + text[1:] for text in named[1:])])
    if len(steps) > _NAMED_STEPS:
        label += f" and {len(steps) - _NAMED_STEPS} more"
    return Routine(learnt.id, label, steps, "These usually go together")
