"""`ngram`: a linear SVM, and a link from its margins to probabilities for each timeline length."""

import random
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from irostereo.classical.calibration import at_length, softmax
from irostereo.classical.tfidf import Tfidf
from irostereo.classical.vocabularies import Products, Vocabularies
from irostereo.store import Array, Arrays
from irostereo.systems.base import Labelled
from irostereo.systems.linear.base import Features, Inputs, TfidfSystem, matrices
from irostereo.systems.linear.settings import NgramSettings
from irostereo.text.habits import habits
from irostereo.text.ngrams import Counts

# A short timeline's margins are smaller and shifted: one link would give them all the same class.
_SHORT_LENGTHS = (1, 4, 16, 64)
# A habit that hardly varied in training must not overrule everything else when it does.
_FURTHEST = 5.0
_LEAST_SPREAD = 0.01


def _standardised(values: Array, centre: Array, spread: Array) -> Array:
    return np.asarray(np.clip((values - centre) / spread, -_FURTHEST, _FURTHEST))


class _LinkedSvm:
    def __init__(self, arrays: Arrays, blocks: list[Tfidf]) -> None:
        edges = np.cumsum([len(block.hashes) for block in blocks])
        *self.weights, self._habit_weights = np.split(arrays["weights"].astype(np.float32), edges)
        self._arrays = arrays

    def probabilities(self, margins: list[Array], features: Features) -> Array:
        arrays, from_ngrams = self._arrays, sum(margins)
        from_habits = (
            _standardised(features.habits, arrays["centre"], arrays["spread"]) @ self._habit_weights
        )
        link = at_length(features.tweets, arrays["lengths"].tolist(), arrays["links"])
        return softmax(np.hstack([from_ngrams, from_habits, 1])[None] @ link)

    @cached_property
    def column_weights(self) -> list[Array]:
        slopes = self._arrays["links"][-1, : self._habit_weights.shape[1]].astype(np.float32)
        return [weights @ slopes for weights in self.weights]

    def habit_effects(self, habits: Array) -> Array:
        arrays, margins = self._arrays, self._habit_weights.shape[1]
        deviations = _standardised(habits, arrays["centre"], arrays["spread"]).std(axis=0)
        slopes = self._habit_weights @ arrays["links"][-1, margins:-1]
        return np.asarray(deviations[:, None] * slopes)


class NgramSystem(TfidfSystem[NgramSettings]):
    """N-grams and habits under one linear SVM for each fold."""

    def _habits(self, texts: Sequence[str], counts: list[Counts]) -> Array:
        return habits(texts, counts)

    def _fit_classifier(self, train: Labelled, blocks: list[Tfidf], seed: int) -> Arrays:
        # Imported here because prediction needs neither, and both are slow to import.
        from scipy import sparse

        from irostereo.classical.fitting import Fitter

        rng, settings = random.Random(seed), self._settings
        whole = [author.tweets for author in train.authors]
        lengths = [length for length in _SHORT_LENGTHS if 1.5 * length <= train.median_tweets]
        shortened = [
            [tuple(rng.sample(timeline, min(length, len(timeline)))) for timeline in whole]
            for length in lengths
        ]
        usual = np.array([self._features(timeline).habits for timeline in whole])
        centre, spread = usual.mean(axis=0), usual.std(axis=0) + _LEAST_SPREAD

        def matrix(timelines: list[tuple[str, ...]]) -> sparse.csr_array:
            rows = [self._features(timeline) for timeline in timelines]
            scaled = settings.habits * _standardised(
                np.array([row.habits for row in rows]), centre, spread
            )
            return sparse.hstack([*matrices(rows, blocks), sparse.csr_array(scaled)], format="csr")

        versions = [matrix(timelines) for timelines in (*shortened, whole)]
        fitter = Fitter(versions[-1], train.truth, self._context.task, seed)
        # Habits get a margin of their own, as they say little about a short timeline.
        weights, links = fitter.linked_linear_svm(settings.c, versions, apart=len(centre))
        weights[-len(centre) :] *= settings.habits
        return {
            "weights": weights.astype(np.float16),
            "links": links,
            "lengths": np.array([*lengths, train.median_tweets]),
            "centre": centre,
            "spread": spread,
        }

    def _load_classifier(self, arrays: Arrays, blocks: list[Tfidf]) -> _LinkedSvm:
        return _LinkedSvm(arrays, blocks)

    def _inputs(
        self, vocabularies: list[Vocabularies], classifiers: list[_LinkedSvm]
    ) -> list[Inputs]:
        by_block = zip(*(classifier.weights for classifier in classifiers), strict=True)
        return list(map(Products, vocabularies, by_block))
