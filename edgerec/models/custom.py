"""Imports and checks a model class that a user names as `package.module:Class`."""

import importlib
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType

import torch

from edgerec.errors import EdgerecError, ModelError
from edgerec.models.base import Batch, Model
from edgerec.models.recipe import Recipe

SEQUENCE_INPUTS = ("window", "now", "items", "user")


def is_custom(name: str) -> bool:
    """Whether the name is that of a class to import, and not of a model that comes with edgerec."""
    return ":" in name


def import_model_class(name: str) -> type[Model]:
    """Runs the module's code, so `name` must come from the user and never from a file that is loaded."""
    module_name, _, class_name = name.partition(":")
    if module_name.endswith(".py") or not all(map(str.isidentifier, [*module_name.split("."), class_name])):
        raise ModelError(
            f"{name!r} is not of the form package.module:Class. "
            "For the class Mine in the file models/mine.py, write models.mine:Mine"
        )
    module = _import(module_name, name)
    found = getattr(module, class_name, None)
    if found is None:
        own = [key for key, value in vars(module).items() if _is_model(value) and value is not Model]
        offer = f"; its models are {', '.join(own)}" if own else ""
        raise ModelError(f"{name}: {module_name} has no {class_name}{offer}{_hidden_file(module_name)}")
    if not _is_model(found) or found is Model:
        raise ModelError(f"{name} is not a subclass of edgerec.models.Model")
    _check_class(found, name)
    kind: type[Model] = found
    return kind


def check_first_step(model: Model, batch: Batch) -> None:
    """Tries a custom model on a few examples, so that a mistake in it is named before training starts."""
    name = model.info.model
    if not any(weight.requires_grad for weight in model.parameters()):
        raise ModelError(f"{name} has no weights to train; `build` must keep its layers as attributes")
    with reporting_errors(name, "forward"), torch.no_grad():
        try:
            # Only the declared inputs: an exported file gets no others, and the label would be the answer.
            logits = model.eval()({key: batch[key] for key in model.info.inputs})
        except KeyError as error:
            if error.args and error.args[0] in (*batch, *SEQUENCE_INPUTS):
                declared = ", ".join(model.info.inputs)
                raise ModelError(f"{name}: `forward` reads {error}, but its inputs are {declared}") from None
            raise
    wanted = [len(batch["label"]), model.action_count]
    found = list(logits.shape) if isinstance(logits, torch.Tensor) else f"a {type(logits).__name__}"
    if found != wanted:
        raise ModelError(f"{name}: `forward` must return [examples, actions], here {wanted}, not {found}")
    with reporting_errors(name, "loss"):
        model.train().training_loss(batch).backward()
    model.zero_grad()


@contextmanager
def reporting_errors(name: str, step: str) -> Iterator[None]:
    """Turns an exception in a custom model's code into an error that names the file and the line."""
    try:
        yield
    except EdgerecError:
        raise
    except (Exception, SystemExit) as error:
        if not is_custom(name):
            raise
        package = name.partition(":")[0].partition(".")[0]
        places = [
            f" at {frame.f_code.co_filename}, line {line}"
            for frame, line in traceback.walk_tb(error.__traceback__)
            if frame.f_globals.get("__name__", "").partition(".")[0] == package
        ]
        where = places[-1] if places else ""
        raise ModelError(f"{name}: `{step}` failed{where}: {type(error).__name__}: {error}") from error


class _CurrentFolder:
    """Finds modules in the current folder. It is asked last, so a file there hides no installed module."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        return None if path is not None else PathFinder.find_spec(name, [str(Path.cwd())])


def _import(module_name: str, name: str) -> ModuleType:
    # The finder stays, since the module may import its neighbours later.
    if _CurrentFolder not in sys.meta_path:
        sys.meta_path.append(_CurrentFolder)
    importlib.invalidate_caches()
    with reporting_errors(name, "import"):
        try:
            return importlib.import_module(module_name)
        except ModuleNotFoundError as error:
            if not f"{module_name}.".startswith(f"{error.name}."):
                raise  # the module is there, and lacks something that it imports
            raise ModelError(
                f"{name}: there is no module {error.name}, installed or in {Path.cwd()}"
                + _hidden_file(module_name)
            ) from None


def _hidden_file(module_name: str) -> str:
    """A hint, if an installed module has the name of one in the current folder."""
    package = module_name.partition(".")[0]
    local, used = _CurrentFolder.find_spec(package, None), getattr(sys.modules.get(package), "__spec__", None)
    if local and used and local.origin != used.origin:
        return f". The installed module {package} hides the one in the current folder; rename yours"
    return ""


def _is_model(value: object) -> bool:
    return isinstance(value, type) and issubclass(value, Model)


def _check_class(kind: type[Model], name: str) -> None:
    inputs = getattr(kind, "inputs", None)
    if (
        not isinstance(inputs, tuple | list)
        or not inputs
        or not all(one in SEQUENCE_INPUTS for one in inputs)
    ):
        raise ModelError(
            f'{name}: `inputs` must be a tuple such as ("items",), '
            f"with names from {', '.join(SEQUENCE_INPUTS)}; it is {inputs!r}"
        )
    for method in ("build", "forward"):
        if getattr(kind, method) is getattr(Model, method):
            raise ModelError(f"{name} has no method `{method}`")
    if not isinstance(kind.recipe, Recipe):
        raise ModelError(f"{name}: `recipe` must be an instance of edgerec.models.Recipe")
