"""`ngram`: a linear SVM, and a link from its margins to probabilities for each timeline length."""

import random
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from irostereo.classical.calibration import linked
from irostereo.classical.privacy import coarse
from irostereo.classical.tfidf import Tfidf
from irostereo.classical.vocabularies import Products, Vocabularies
from irostereo.store import Array, Arrays
from irostereo.systems.base import Labelled
from irostereo.systems.linear.base import Features, Inputs, TfidfSystem, matrices
from irostereo.systems.linear.settings import NgramSettings
from irostereo.text.habits import habits
from irostereo.text.ngrams import Counts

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
        return linked(np.hstack([from_ngrams, from_habits]), features.tweets, arrays)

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
    """N-grams and habits under linear SVMs."""

    def _habits(self, texts: Sequence[str], counts: list[Counts]) -> Array:
        return habits(texts, counts)

    def _fit_classifier(self, train: Labelled, blocks: list[Tfidf], seed: int) -> Arrays:
        # Imported here because prediction needs neither, and both are slow to import.
        from scipy import sparse

        from irostereo.classical.linked_svm import fit_linked_svm

        rng, settings = random.Random(seed), self._settings
        whole = [author.tweets for author in train.authors]
        usual = np.array([self._features(timeline).habits for timeline in whole])
        centre, spread = usual.mean(axis=0), usual.std(axis=0) + _LEAST_SPREAD

        def matrix(timelines: list[tuple[str, ...]]) -> sparse.csr_array:
            rows = [self._features(timeline) for timeline in timelines]
            scaled = settings.habits * _standardised(
                np.array([row.habits for row in rows]), centre, spread
            )
            return sparse.hstack([*matrices(rows, blocks), sparse.csr_array(scaled)], format="csr")

        def shortened(places: Array, length: int) -> sparse.csr_array:
            timelines = (whole[at] for at in places)
            return matrix([tuple(rng.sample(own, min(length, len(own)))) for own in timelines])

        rows, apart = matrix(whole), len(centre)
        svm = fit_linked_svm(
            rows,
            train.truth,
            self._context.task,
            c=settings.c,
            seed=seed,
            usual_tweets=train.median_tweets,
            shortened=shortened,
            # Habits say little about a short timeline.
            apart=apart,
        )
        weights = svm["weights"]
        weights[:-apart] = np.multiply(*coarse(weights[:-apart], rows[:, :-apart]))
        weights[-apart:] *= settings.habits
        return {**svm, "weights": weights.astype(np.float16), "centre": centre, "spread": spread}

    def _load_classifier(self, arrays: Arrays, blocks: list[Tfidf]) -> _LinkedSvm:
        return _LinkedSvm(arrays, blocks)

    def _inputs(
        self, vocabularies: list[Vocabularies], classifiers: list[_LinkedSvm]
    ) -> list[Inputs]:
        by_block = zip(*(classifier.weights for classifier in classifiers), strict=True)
        return list(map(Products, vocabularies, by_block))
