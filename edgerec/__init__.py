"""edgerec tells a smart home what its residents will want to do next.

The names below are its Python API. Each is imported when it is first used, so importing edgerec is quick.
"""

import importlib
import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from edgerec.engine import Engine
    from edgerec.errors import (
        ArgumentError,
        EdgerecError,
        HistoryError,
        JournalError,
        ModelError,
        TooLittleHistory,
    )
    from edgerec.importers.history import History, load_history
    from edgerec.jobs import evaluate, train
    from edgerec.recommend.lists import Recommendation, Recommendations, TakenAction
    from firmware_bridge.event import Event

__version__ = "0.3.0"
__all__ = [
    "ArgumentError",
    "EdgerecError",
    "Engine",
    "Event",
    "History",
    "HistoryError",
    "JournalError",
    "ModelError",
    "Recommendation",
    "Recommendations",
    "TakenAction",
    "TooLittleHistory",
    "__version__",
    "evaluate",
    "load_history",
    "train",
]

# onnxruntime reads this once, on import, and otherwise reports to its maker.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

_MODULES = {
    "Engine": "edgerec.engine",
    "Event": "firmware_bridge.event",
    **dict.fromkeys(("History", "load_history"), "edgerec.importers.history"),
    **dict.fromkeys(("evaluate", "train"), "edgerec.jobs"),
    **dict.fromkeys(("Recommendation", "Recommendations", "TakenAction"), "edgerec.recommend.lists"),
    **dict.fromkeys(
        ("ArgumentError", "EdgerecError", "HistoryError", "JournalError", "ModelError", "TooLittleHistory"),
        "edgerec.errors",
    ),
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'edgerec' has no attribute {name!r}")
    return getattr(importlib.import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return list(__all__)
