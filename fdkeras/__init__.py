"""Fault diagnosis of rotating machines from vibration."""

import importlib
import os
import platform
from typing import TYPE_CHECKING, Any

from fdkeras.errors import FdkerasError

if TYPE_CHECKING:
    from fdkeras import export, layers, models, report
    from fdkeras.api import train
    from fdkeras.diagnosis.diagnoser import Diagnoser, load
    from fdkeras.estimator import FaultClassifier
    from fdkeras.inspection import inspect
    from fdkeras.sweeps.comparison import compare

__version__ = "0.2.0.dev0"
__all__ = [
    "Diagnoser",
    "FaultClassifier",
    "FdkerasError",
    "compare",
    "export",
    "inspect",
    "layers",
    "load",
    "models",
    "report",
    "train",
]

_HOMES = {
    "train": "api",
    "load": "diagnosis.diagnoser",
    "Diagnoser": "diagnosis.diagnoser",
    "FaultClassifier": "estimator",
    "inspect": "inspection",
    "compare": "sweeps.comparison",
}

# TensorFlow leaves oneDNN off on CPUs without AVX-512, where it still halves the time of a training
# step. TensorFlow reads this as it is imported.
if platform.machine() in ("x86_64", "AMD64"):
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
# Otherwise TensorFlow takes all of a GPU's memory at once, and leaves none for a second worker.
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")


def __getattr__(name: str) -> Any:
    """Imports each public name on first use, because TensorFlow takes seconds to load."""
    if name in _HOMES:
        return getattr(importlib.import_module(f"fdkeras.{_HOMES[name]}"), name)
    if name in __all__:
        return importlib.import_module(f"fdkeras.{name}")
    raise AttributeError(f"module 'fdkeras' has no attribute {name!r}")
