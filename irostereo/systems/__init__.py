"""The families of models. Each is imported only when used, so a linear model needs no torch."""

from importlib import import_module

from irostereo.recipes.schema import AnySystem
from irostereo.systems.base import Context, System

_CLASSES = {
    "transformer": ("transformer.system", "TransformerSystem"),
    "baseline": ("linear.baseline", "BaselineSystem"),
    "ngram": ("linear.ngram", "NgramSystem"),
    "invariant": ("invariant.system", "InvariantSystem"),
    "word_cnn": ("word_cnn.system", "WordCnnSystem"),
}


def build_system(settings: AnySystem, context: Context) -> System:
    module, name = _CLASSES[settings.kind]
    system: System = getattr(import_module(f"{__name__}.{module}"), name)(settings, context)
    return system
