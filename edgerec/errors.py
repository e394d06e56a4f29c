"""Failures that a user can mend. The command line prints them without a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager

_TRAIN_EXTRA = ("amqtt", "matplotlib", "onnx", "onnxscript", "torch", "tqdm")


class EdgerecError(Exception):
    """A failure whose message is meant for the user."""


class ArgumentError(EdgerecError, ValueError):
    """An argument or option of the wrong type, or out of range."""


class HistoryError(EdgerecError):
    """A history that cannot be read."""


class TooLittleHistory(EdgerecError):
    """A history with too few actions for the job."""


class JournalError(EdgerecError):
    """A state folder that cannot be opened or written."""


class ModelError(EdgerecError):
    """A checkpoint or model file that cannot be used."""


class DamagedJournal(JournalError):
    """A journal whose file is corrupt."""


@contextmanager
def needing_train_extra() -> Iterator[None]:
    """Turns the failed import of a training library into an error that says what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        package = (error.name or "").partition(".")[0]
        if package == "export":
            raise EdgerecError(
                "an export.py beside your program hides edgerec's package `export`; rename it"
            ) from None
        if package not in _TRAIN_EXTRA:
            raise
        raise EdgerecError(
            f"this needs {error.name}, which a hub install leaves out. Install edgerec[train]: "
            'in a clone, run pip install ".[train]"'
        ) from None
