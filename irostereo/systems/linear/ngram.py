"""`ngram`: a linear SVM, and a link from its margins to probabilities for each timeline length."""

import random
from functools import cached_property

import numpy as np

from irostereo.learn.calibration import at_length, softmax
from irostereo.learn.tfidf import Tfidf, Vector
from irostereo.settings import NgramSettings
from irostereo.store import Array, Arrays
from irostereo.systems.base import Labelled
from irostereo.systems.linear.base import TfidfSystem

# A short timeline's margins are smaller and shifted: one link would give them all the same class.
_SHORT_LENGTHS = (1, 4, 16, 64)


class _LinkedSvm:
    def __init__(self, arrays: Arrays, blocks: list[Tfidf]) -> None:
        self._weights = np.split(arrays["weights"].astype(np.float32), [len(blocks[0].hashes)])
        self._lengths = arrays["lengths"].tolist()
        self._links = arrays["links"]

    def probabilities(self, vectors: list[Vector], tweets: int) -> Array:
        margins = sum(
            vector.values @ weights.take(vector.columns, axis=0)
            for weights, vector in zip(self._weights, vectors, strict=True)
        )
        link = at_length(tweets, self._lengths, self._links)
        return softmax(margins @ link[:-1] + link[-1:])

    @cached_property
    def column_weights(self) -> list[Array]:
        return [(weights @ self._links[-1, :-1]).astype(np.float32) for weights in self._weights]


class NgramSystem(TfidfSystem[NgramSettings]):
    def _fit_classifier(self, train: Labelled, blocks: list[Tfidf], seed: int) -> Arrays:
        # Imported here because prediction needs neither, and both are slow to import.
        from scipy import sparse

        from irostereo.learn.fitting import Fitter

        rng = random.Random(seed)
        whole = [author.tweets for author in train.authors]
        lengths = [length for length in _SHORT_LENGTHS if 1.5 * length <= train.median_tweets]
        shortened = [
            [tuple(rng.sample(one, min(length, len(one)))) for one in whole] for length in lengths
        ]
        versions = [
            sparse.hstack(self._matrices(one, blocks), format="csr") for one in (*shortened, whole)
        ]
        fitter = Fitter(versions[-1], train.truth, self._context.task, seed)
        weights, links = fitter.linked_linear_svm(self._settings.c, versions)
        return {
            "weights": weights.astype(np.float16),
            "links": links,
            "lengths": np.array([*lengths, train.median_tweets]),
        }

    def _load_classifier(self, arrays: Arrays, blocks: list[Tfidf]) -> _LinkedSvm:
        return _LinkedSvm(arrays, blocks)
