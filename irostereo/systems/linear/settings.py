"""The settings of the TF-IDF systems."""

from typing import Literal, Self

from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from irostereo.systems.settings import Range, Space, SystemSettings
from irostereo.text.schemes import Scheme

Span = tuple[PositiveInt, PositiveInt]


class TfidfSettings(SystemSettings):
    """TF-IDF vectors of word and character n-grams."""

    is_cheap = True

    scheme: Scheme = "scheme3"
    word_ngrams: Span = (1, 3)
    char_ngrams: Span = (3, 5)
    min_df: PositiveInt = 2
    max_features: PositiveInt | Literal["all"] = "all"
    term_frequency: Literal["count", "log"] = "count"
    weighting: Literal["idf", "class_ratio"] = "idf"

    @model_validator(mode="after")
    def _spans_ascend(self) -> Self:
        if any(low > high for low, high in (self.word_ngrams, self.char_ngrams)):
            raise ValueError("an n-gram range is [shortest, longest]")
        return self


class BaselineSettings(TfidfSettings):
    """The SVM, LR and RF baselines of Yu et al. (2022)."""

    kind: Literal["baseline"]
    classifier: Literal["svm", "lr", "rf"]
    dimensions: PositiveInt = 1000
    forest_trials: PositiveInt = 10

    def search_space(self) -> Space:
        return {
            "term_frequency": ["count", "log"],
            "min_df": [2, 3, 5],
            "dimensions": [100, 300, 1000],
        }


class NgramSettings(TfidfSettings):
    """A linear SVM over n-grams and posting habits."""

    kind: Literal["ngram"]
    c: PositiveFloat = 1.0
    habits: NonNegativeFloat = 0.1

    def search_space(self) -> Space:
        return {
            "c": Range.around(self.c),
            "char_ngrams": [[1, 3], [1, 4], [1, 5]],
            "min_df": [2, 5],
        }
