"""What the TF-IDF systems share: counting n-grams, the vocabulary, and evidence."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from irostereo.errors import DataError
from irostereo.learn.tfidf import Tfidf, Vector
from irostereo.pan.authors import Author
from irostereo.progress import Advance, Epoch
from irostereo.settings import TfidfSettings
from irostereo.store import Array, Arrays, nest, read_arrays, section, write_arrays
from irostereo.systems.base import Context, Facts, Judgement, Labelled, Slot, Split
from irostereo.text import ngrams
from irostereo.text.schemes import SCHEMES

Settings = TypeVar("Settings", bound=TfidfSettings)
Counted = list[ngrams.Counts]
"""A timeline's n-grams, for each of the `BLOCKS`."""

BLOCKS = ("words", "characters")


class Classifier(Protocol):
    def probabilities(self, vectors: list[Vector], tweets: int) -> Array:
        """One row of class probabilities from a vector for each block."""

    @property
    def column_weights(self) -> list[Array]:
        """For each block, how much each column speaks for each class."""


class _Member(NamedTuple):
    blocks: list[Tfidf]
    classifier: Classifier
    usual_tweets: int


class TfidfSystem(ABC, Generic[Settings]):
    hardware = "cpu, fp32"
    authors_per_pass = 1

    def __init__(self, settings: Settings, context: Context) -> None:
        self._settings = settings
        self._context = context
        self._prepared: dict[tuple[str, ...], Counted] = {}
        self._loaded: dict[Slot, _Member] = {}

    @abstractmethod
    def _fit_classifier(self, train: Labelled, blocks: list[Tfidf], seed: int) -> Arrays: ...

    @abstractmethod
    def _load_classifier(self, arrays: Arrays, blocks: list[Tfidf]) -> Classifier: ...

    def check(self) -> Facts:
        return {}

    def prepare(self, authors: Sequence[Author], advance: Advance) -> Facts:
        for author in authors:
            self._prepared[author.tweets] = self._counts(author.tweets)
            advance(1 / len(authors))
        return {}

    def fit(self, slot: Slot, split: Split, advance: Advance) -> list[Epoch]:
        settings, authors = self._settings, split.train.authors
        by_block = zip(*(self._counts(author.tweets) for author in authors), strict=True)
        blocks = [Tfidf.fit(one, settings.min_df, settings.max_features) for one in by_block]
        if not all(len(block.hashes) for block in blocks):
            raise DataError(
                f"fold {slot.fold}: no word occurs in {settings.min_df} training authors"
            )
        arrays = nest(
            "classifier", self._fit_classifier(split.train, blocks, self._context.seed_for(*slot))
        )
        for name, block in zip(BLOCKS, blocks, strict=True):
            arrays |= nest(name, vars(block))
        arrays["usual_tweets"] = np.array([split.train.median_tweets])
        write_arrays(self._context.file(slot), arrays)
        advance(1)
        return []

    def probabilities(
        self,
        authors: Sequence[Author],
        slots: Sequence[Slot],
        advance: Advance,
        explain: bool = False,
    ) -> list[Judgement]:
        judgements = []
        for author in authors:
            members = {slot: self._member(slot) for slot in slots}
            # TF-IDF vectors change with length, so a far longer timeline is judged in usual parts.
            count = max(1, len(author.tweets) // max(one.usual_tweets for one in members.values()))
            edges = [len(author.tweets) * part // count for part in range(count + 1)]
            parts = [
                self._judge(author.tweets[start:stop], members, explain)
                for start, stop in pairwise(edges)
            ]
            judgements.append(Judgement.join(parts))
            advance(1 / len(authors))
        return judgements

    def _judge(
        self, tweets: tuple[str, ...], members: dict[Slot, _Member], explain: bool
    ) -> Judgement:
        found = self._ngrams(tweets) if explain else None
        counted = self._count(found) if found else self._counts(tweets)
        vectors = {
            slot: [block.vector(one) for block, one in zip(member.blocks, counted, strict=True)]
            for slot, member in members.items()
        }
        segments = {
            slot: member.classifier.probabilities(vectors[slot], len(tweets))
            for slot, member in members.items()
        }
        if not found:
            return Judgement(segments)
        slot, member = next(iter(members.items()))
        by_block = zip(found, vectors[slot], member.classifier.column_weights, strict=True)
        return Judgement(segments, np.sum([_pushes(*one, len(tweets)) for one in by_block], axis=0))

    def _member(self, slot: Slot) -> _Member:
        if slot not in self._loaded:
            arrays = read_arrays(self._context.file(slot))
            blocks = [
                Tfidf(arrays[f"{name}.hashes"], arrays[f"{name}.idf"].astype(np.float32))
                for name in BLOCKS
            ]
            classifier = self._load_classifier(section(arrays, "classifier"), blocks)
            self._loaded[slot] = _Member(blocks, classifier, arrays["usual_tweets"].item())
        return self._loaded[slot]

    def _matrices(self, timelines: Sequence[tuple[str, ...]], blocks: list[Tfidf]) -> list[Any]:
        by_block = zip(*map(self._counts, timelines), strict=True)
        return [block.matrix(documents) for block, documents in zip(blocks, by_block, strict=True)]

    def _counts(self, tweets: tuple[str, ...]) -> Counted:
        return self._prepared.get(tweets) or self._count(self._ngrams(tweets))

    def _ngrams(self, tweets: Sequence[str]) -> list[ngrams.Symbols]:
        texts = list(map(SCHEMES[self._settings.scheme], tweets))
        return [
            ngrams.ngrams(ngrams.words(texts), *self._settings.word_ngrams),
            ngrams.ngrams(ngrams.characters(texts), *self._settings.char_ngrams),
        ]

    def _count(self, found: list[ngrams.Symbols]) -> Counted:
        counted = [ngrams.count(one) for one in found]
        if self._settings.term_frequency == "log":
            return [one.dampened() for one in counted]
        return counted


def _pushes(found: ngrams.Symbols, vector: Vector, weights: Array, tweets: int) -> Array:
    """Shares out each n-gram's part of the score among the tweets that it occurs in."""
    owners, occurrences = ngrams.owners_by_hash(found)
    parts = np.zeros((len(occurrences), weights.shape[1]), dtype=np.float32)
    parts[vector.known] = vector.values[:, None] * weights.take(vector.columns, axis=0)
    # Less the average, since the vector is scaled back to length one when a tweet goes.
    parts = parts / occurrences[:, None] - parts.sum(axis=0) / max(len(owners), 1)
    pushes = np.zeros((tweets, weights.shape[1]))
    for column in np.flatnonzero(parts.any(axis=0)):
        pushes[:, column] = np.bincount(owners, np.repeat(parts[:, column], occurrences), tweets)
    return pushes
