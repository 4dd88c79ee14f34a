"""The settings of the TF-IDF systems."""

from typing import Literal, Self

from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from irostereo.systems.settings import SystemSettings
from irostereo.text.schemes import Scheme

Span = tuple[PositiveInt, PositiveInt]


class TfidfSettings(SystemSettings):
    is_cheap = True

    scheme: Scheme = "scheme3"
    word_ngrams: Span = (1, 3)
    char_ngrams: Span = (3, 5)
    min_df: PositiveInt = 2
    max_features: PositiveInt | Literal["all"] = "all"
    term_frequency: Literal["count", "log"] = "count"

    @model_validator(mode="after")
    def _spans_ascend(self) -> Self:
        if any(low > high for low, high in (self.word_ngrams, self.char_ngrams)):
            raise ValueError("an n-gram range is [shortest, longest]")
        return self


class BaselineSettings(TfidfSettings):
    kind: Literal["baseline"]
    classifier: Literal["svm", "lr", "rf"]
    dimensions: PositiveInt = 1000
    forest_trials: PositiveInt = 10


class NgramSettings(TfidfSettings):
    kind: Literal["ngram"]
    c: PositiveFloat = 1.0
    habits: NonNegativeFloat = 0.1
