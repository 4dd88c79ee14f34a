"""Author profiling: label authors from their tweets. Start with `load` or `train`."""

from importlib import import_module
from typing import TYPE_CHECKING

from irostereo.errors import IrostereoError

if TYPE_CHECKING:
    from irostereo.api import load, train
    from irostereo.ensemble.prediction import Prediction
    from irostereo.inference.model import Model

__version__ = "0.1.0"
__all__ = ["IrostereoError", "Model", "Prediction", "load", "train"]

_HOMES = {
    "load": "api",
    "train": "api",
    "Model": "inference.model",
    "Prediction": "ensemble.prediction",
}


def __getattr__(name: str) -> object:
    # On first use, so that `irostereo --help` does not wait for NumPy.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
