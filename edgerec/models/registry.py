"""Models by name."""

from collections.abc import Mapping, Sequence

from edgerec.errors import ModelError
from edgerec.home.action import ActionName
from edgerec.home.habits import activity, features
from edgerec.models.base import Model
from edgerec.models.bert4rec import BERT4Rec
from edgerec.models.bpr import BPR
from edgerec.models.carnn import CARNN
from edgerec.models.caser import Caser
from edgerec.models.custom import import_model_class, is_custom, reporting_errors
from edgerec.models.ensemble import Ensemble
from edgerec.models.fism import FISM
from edgerec.models.fmc import FMC
from edgerec.models.fpmc import FPMC
from edgerec.models.habit import HabitModel
from edgerec.models.pointer import Pointer
from edgerec.models.recipe import Recipe
from edgerec.models.sasrec import SASRec
from edgerec.models.sfmsm import SFMSM, Fossil
from edgerec.models.siar import SIAR
from edgerec.models.smartsense import SmartSense
from edgerec.models.transrec import TransRec
from edgerec.recommend.model_file import ModelInfo

_CLASSES = (
    HabitModel,
    Pointer,
    SmartSense,
    SFMSM,
    Fossil,
    FISM,
    FPMC,
    BPR,
    FMC,
    TransRec,
    Caser,
    SASRec,
    BERT4Rec,
    CARNN,
    SIAR,
)
MODELS: dict[str, type[Model]] = {cls.__name__.lower().removesuffix("model"): cls for cls in _CLASSES}


def model_class(name: str) -> type[Model]:
    """A model of edgerec's by its name, or the user's own, which is imported, by `package.module:Class`."""
    if is_custom(name):
        return import_model_class(name)
    if name not in MODELS:
        raise ModelError(
            f"{name!r} is not a model that can be trained; choose from {', '.join(MODELS)}, "
            "or name your own as package.module:Class"
        )
    return MODELS[name]


def new_model(
    name: str,
    vocabulary: Sequence[ActionName] = (),
    settings: Mapping[str, object] | None = None,
    users: int = 1,
) -> Model:
    """An untrained model. One that scores candidates ignores the vocabulary."""
    cls = model_class(name)
    info = ModelInfo(
        model=name,
        inputs=tuple(cls.inputs),
        vocabulary=None if cls.scores_candidates else tuple(vocabulary),
        habit_features=features.FEATURES if "habits" in cls.inputs else (),
        activity_features=activity.FEATURES if "activity" in cls.inputs else (),
    )
    return build_model(cls, info, cls.recipe.changed(settings or {}), users)


def build_model(cls: type[Model], info: ModelInfo, recipe: Recipe, users: int = 1) -> Model:
    """One network of the class, or an ensemble of as many as the recipe asks for."""
    if recipe.members > 1 and cls.outputs != Model.outputs:
        raise ModelError(f"{info.model} has several outputs, so it cannot form an ensemble")
    with reporting_errors(info.model, "build"):
        members = [cls(info, recipe, users) for _ in range(recipe.members)]
    return Ensemble(members) if len(members) > 1 else members[0]
