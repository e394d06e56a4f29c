"""Models by name."""

from collections.abc import Sequence

from edgerec.errors import ModelError
from edgerec.home import activity, features
from edgerec.home.devices import Action
from edgerec.hub.model_file import ModelInfo
from edgerec.models.base import Model
from edgerec.models.habit import Habit
from edgerec.models.pointer import Pointer
from edgerec.models.smartsense import SmartSense

MODELS: dict[str, type[Model]] = {"habit": Habit, "pointer": Pointer, "smartsense": SmartSense}


def model_class(name: str) -> type[Model]:
    if name not in MODELS:
        raise ModelError(f"{name!r} is not a model that can be trained; choose from {', '.join(MODELS)}")
    return MODELS[name]


def new_model(name: str, vocabulary: Sequence[Action] = ()) -> Model:
    """An untrained model. One that scores candidates ignores the vocabulary."""
    cls = model_class(name)
    return cls(
        ModelInfo(
            model=name,
            inputs=cls.inputs,
            vocabulary=None if cls.scores_candidates else tuple(vocabulary),
            habit_features=features.FEATURES if "habits" in cls.inputs else (),
            activity_features=activity.FEATURES if "activity" in cls.inputs else (),
        )
    )
