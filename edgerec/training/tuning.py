"""Prepares the starter for tuning to a home, by giving the home's devices ids."""

from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from edgerec.evaluation.effort import Effort
from edgerec.evaluation.timeline import Timeline
from edgerec.home.action import ActionName
from edgerec.models.habit import HabitModel
from edgerec.recommend.known_states import ID_FEATURE, INPUTS
from edgerec.training import distributed
from edgerec.training.checkpoint import STARTER_WEIGHTS, Checkpoint

# Each state with an id adds some 2,300 weights, so these bound the file and the time for a list.
MOST_STATES, MOST_ACTIONS = 320, 200


def load_starter() -> HabitModel:
    model = Checkpoint.load(STARTER_WEIGHTS).model
    assert isinstance(model, HabitModel)
    return model


def starter_with_ids(timelines: Sequence[Timeline]) -> HabitModel:
    """A model that ranks as the starter does, and has untrained layers for these homes' own states."""
    actions: Counter[ActionName] = Counter()
    others: list[ActionName] = []
    for uses, states in distributed.share(lambda index: _states_of(timelines[index]), len(timelines)):
        actions.update(uses)
        others += states
    names = dict.fromkeys([*(name for name, _ in actions.most_common(MOST_ACTIONS)), *others])
    starter = load_starter()
    info = replace(
        starter.info,
        inputs=(*starter.info.inputs, *INPUTS),
        habit_features=(*starter.info.habit_features, ID_FEATURE),
        known_states=tuple(names)[:MOST_STATES],
    )
    model = HabitModel(info)
    model.load_state_dict(starter.state_dict(), strict=False)
    return model.eval()


def _states_of(timeline: Timeline) -> tuple[dict[ActionName, int], list[ActionName]]:
    """At the end of the training part: each action's uses, and the followed devices' states, latest first."""
    engine, last = timeline.engine(), timeline.validation_start - 1
    _, skimmed = Effort(timeline).lead_up(0, last)
    next(engine.stop_at(timeline.events_skimming(*skimmed), [(timeline.targets[last].time, None)], skimmed))
    scope = engine.home.household
    uses = {
        state.action.name: count
        for state, count in zip(scope.actions.states, scope.actions.uses, strict=True)
    }
    followed = [
        state for present in scope.recent_states.present()[0] for state in present.device.states.values()
    ]
    followed.sort(key=lambda state: -state.entered)
    return uses, [state.action.name for state in followed]
