"""Author profiling: label authors from their tweets. Start with `load` or `train`."""

from importlib import import_module
from typing import TYPE_CHECKING

from irostereo.errors import IrostereoError

if TYPE_CHECKING:
    from irostereo.api import load, train
    from irostereo.ensemble.prediction import Prediction
    from irostereo.estimator import AuthorProfiler
    from irostereo.inference.model import Model
    from irostereo.report.scores import to_frame

__version__ = "0.1.0"
__all__ = ["AuthorProfiler", "IrostereoError", "Model", "Prediction", "load", "to_frame", "train"]

_HOMES = {
    "load": "api",
    "train": "api",
    "to_frame": "report.scores",
    "AuthorProfiler": "estimator",
    "Model": "inference.model",
    "Prediction": "ensemble.prediction",
}


def __getattr__(name: str) -> object:
    # On first use, so that `irostereo --help` does not wait for NumPy.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
