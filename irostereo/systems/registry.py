"""Every kind of system. Each is imported only when used, so a linear model needs no torch."""

from importlib import import_module

from irostereo.systems.base import Context, System
from irostereo.systems.invariant.settings import InvariantSettings
from irostereo.systems.irony.settings import IronySettings
from irostereo.systems.linear.settings import BaselineSettings, NgramSettings
from irostereo.systems.transformer.settings import TransformerSettings
from irostereo.systems.word_cnn.settings import WordCnnSettings

AnySystem = (
    TransformerSettings
    | BaselineSettings
    | NgramSettings
    | WordCnnSettings
    | InvariantSettings
    | IronySettings
)

_CLASSES = {
    "transformer": ("transformer", "system", "TransformerSystem"),
    "baseline": ("linear", "baseline", "BaselineSystem"),
    "ngram": ("linear", "ngram", "NgramSystem"),
    "invariant": ("invariant", "system", "InvariantSystem"),
    "irony": ("irony", "system", "IronySystem"),
    "word_cnn": ("word_cnn", "system", "WordCnnSystem"),
}


def build_system(settings: AnySystem, context: Context) -> System:
    family, module, name = _CLASSES[settings.kind]
    system_class = getattr(import_module(f"irostereo.systems.{family}.{module}"), name)
    system: System = system_class(settings, context)
    return system
