"""Yu's SVM, LR and RF baselines: TF-IDF reduced by truncated SVD."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from irostereo.classical.classifiers import class_probabilities
from irostereo.classical.privacy import without_support_vectors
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


def _multiplied_out(linear: Arrays, whole: Sequence[Projection]) -> tuple[Arrays, list[Projection]]:
    """Each block is projected straight onto its part of the logits, and the parts are added."""
    by_block = np.split(linear["weights"], [whole[0].mixing.shape[1]])
    adding = np.tile(np.eye(len(linear["bias"])), (len(whole), 1))
    arrays = {"weights": adding, "bias": linear["bias"], "slopes": adding}
    return arrays, list(map(Projection.towards, whole, by_block))


class BaselineSystem(TfidfSystem[BaselineSettings]):
    """Yu, Boenninghoff and Kolossa (2022), the classical baselines."""

    def _fit_classifier(self, train: Labelled, blocks: list[Tfidf], seed: int) -> Arrays:
        by_block = matrices([self._features(author.tweets) for author in train.authors], blocks)
        arrays, projections = self._searched(by_block, train.truth, seed)
        for name, projection in zip(BLOCKS, projections, strict=True):
            arrays |= nest(name, projection.to_arrays())
        return arrays

    def _searched(
        self, by_block: list[Any], truth: Array, seed: int
    ) -> tuple[Arrays, list[Projection]]:
        """The whole SVD gives every author's vector back, so it is never saved. A linear
        classifier is multiplied into it, and any other sees only the leading components."""
        from irostereo.classical.fitting import Fitter  # scikit-learn is slow to import

        settings, task = self._settings, self._context.task
        if settings.classifier != "rf":
            whole, reduced = zip(
                *(Projection.fit(matrix, settings.dimensions) for matrix in by_block), strict=True
            )
            fitter = Fitter(np.hstack(reduced), truth, task, seed)
            is_svm = settings.classifier == "svm"
            arrays = fitter.searched_svm() if is_svm else fitter.searched_regression()
            if "support" not in arrays:
                return _multiplied_out(arrays, whole)
        leading = [Projection.leading(matrix, settings.dimensions) for matrix in by_block]
        few = np.hstack(list(map(Projection.project_all, leading, by_block)))
        on_few = Fitter(few, truth, task, seed)
        if settings.classifier == "rf":
            arrays = on_few.searched_forest(settings.forest_trials)
        else:
            # The RBF kernel won on all components. It must win again on those that it may keep.
            arrays = fitter.searched_svm(for_rbf=few)
            if "support" not in arrays:
                return _multiplied_out(arrays, whole)
            arrays = without_support_vectors(arrays, few, truth)
        return {**arrays, "slopes": on_few.linear_likeness(arrays)}, leading

    def _load_classifier(self, arrays: Arrays, blocks: list[Tfidf]) -> _Reduced:
        return _Reduced(arrays)
