"""Yu's SVM, LR and RF baselines: TF-IDF reduced by truncated SVD."""

from functools import cached_property

import numpy as np

from irostereo.classical.classifiers import class_probabilities
from irostereo.classical.svd import Projection
from irostereo.classical.tfidf import Tfidf, Vector
from irostereo.store import Array, Arrays, nest, section
from irostereo.systems.base import Labelled
from irostereo.systems.linear.base import BLOCKS, Classifier, Features, TfidfSystem, matrices
from irostereo.systems.linear.settings import BaselineSettings


class _Reduced(Classifier):
    def __init__(self, arrays: Arrays) -> None:
        self._arrays = arrays
        self._projections = [Projection.from_arrays(section(arrays, name)) for name in BLOCKS]

    def probabilities(self, vectors: list[Vector], features: Features) -> Array:
        pairs = zip(self._projections, vectors, strict=True)
        reduced = [
            projection.project(vector.columns, vector.values) for projection, vector in pairs
        ]
        return class_probabilities(self._arrays, np.concatenate(reduced)[None])

    @cached_property
    def column_weights(self) -> list[Array]:
        by_block = np.split(self._arrays["slopes"], [self._projections[0].mixing.shape[1]])
        pairs = zip(self._projections, by_block, strict=True)
        return [projection.rows.T @ (projection.mixing @ slopes) for projection, slopes in pairs]


class BaselineSystem(TfidfSystem[BaselineSettings]):
    """Yu, Boenninghoff and Kolossa (2022), the classical baselines."""

    def _fit_classifier(self, train: Labelled, blocks: list[Tfidf], seed: int) -> Arrays:
        from irostereo.classical.fitting import Fitter  # scikit-learn is slow to import

        settings = self._settings
        by_block = matrices([self._features(author.tweets) for author in train.authors], blocks)
        projections, reduced = zip(
            *(Projection.fit(documents, settings.dimensions) for documents in by_block), strict=True
        )
        fitter = Fitter(np.hstack(reduced), train.truth, self._context.task, seed)
        if settings.classifier == "svm":
            arrays = fitter.searched_svm()
        elif settings.classifier == "lr":
            arrays = fitter.searched_regression()
        else:
            arrays = fitter.searched_forest(settings.forest_trials)
        arrays["slopes"] = fitter.linear_likeness(arrays)
        for name, projection in zip(BLOCKS, projections, strict=True):
            arrays |= nest(name, projection.to_arrays())
        return arrays

    def _load_classifier(self, arrays: Arrays, blocks: list[Tfidf]) -> _Reduced:
        return _Reduced(arrays)
