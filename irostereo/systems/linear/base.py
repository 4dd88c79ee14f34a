"""What the TF-IDF systems share: counting n-grams, the vocabulary, and evidence."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from irostereo.classical.tfidf import Tfidf, Vector
from irostereo.classical.vocabularies import Vocabularies
from irostereo.data.authors import Author
from irostereo.errors import DataError
from irostereo.progress import Advance, Epoch
from irostereo.store import Array, Arrays, fingerprint, nest, read_arrays, section, write_arrays
from irostereo.systems.base import (
    Context,
    Cues,
    Labelled,
    Needs,
    Outputs,
    SingleAuthorSystem,
    Slot,
    Split,
)
from irostereo.systems.linear.cues import NgramTally
from irostereo.systems.linear.settings import TfidfSettings
from irostereo.text import ngrams
from irostereo.text.habits import HABIT_NAMES
from irostereo.text.schemes import SCHEMES
from irostereo.text.segments import blocks as split_by_size

AnyTfidf = TypeVar("AnyTfidf", bound=TfidfSettings)

BLOCKS = ("words", "characters")
# N-grams take about 90 bytes a character while they are counted. A timeline has some 30,000.
_CHARACTERS_AT_ONCE = 1_000_000
# Measured on 3,600 authors: the counts, their matrices and the solver's copies.
_BYTES_PER_COUNT = 25
_EMBEDDING_SIZE = 512
# The remainder by a prime depends on all of a hash's bits.
_EMBEDDING_PRIME = 1_000_003
_COUNTING = {"kind", "scheme", "word_ngrams", "char_ngrams", "term_frequency"}


class Features(NamedTuple):
    """All that is read from one timeline."""

    counts: list[ngrams.Counts]
    """For each of the `BLOCKS`."""
    habits: Array
    tweets: int


class Classifier(Protocol):
    """One fold's trained classifier."""

    def probabilities(self, inputs: list[Any], features: Features, /) -> Array:
        """One row of class probabilities, from what the system's `_inputs` give for each block."""

    @property
    def column_weights(self) -> list[Array]:
        """For each block, how much each column speaks for each class."""

    def habit_effects(self, habits: Array) -> Array | None:
        """From [authors, habits], how far a standard deviation of each moves each class's logit."""
        return None


Inputs = Callable[[ngrams.Counts], Any]
"""From one block's counts, what each of several folds' classifiers reads."""


class _FoldModel(NamedTuple):
    blocks: list[Tfidf]
    classifier: Classifier
    usual_tweets: int


class _Panel(NamedTuple):
    """Members that are asked together."""

    members: dict[Slot, _FoldModel]
    vocabularies: list[Vocabularies]
    """For each of the `BLOCKS`, as are the `inputs`."""
    inputs: list[Inputs]


class TfidfSystem(SingleAuthorSystem, Generic[AnyTfidf]):
    """A vocabulary and a classifier for each fold. Subclasses supply the classifier."""

    def __init__(self, settings: AnyTfidf, context: Context) -> None:
        self._settings = settings
        self._context = context
        # The shortest n-grams of each block, and the longest.
        self._sizes = list(zip(settings.word_ngrams, settings.char_ngrams, strict=True))
        self._counting = fingerprint(settings.model_dump(include=_COUNTING))
        self._prepared: dict[tuple[str, ...], Features] = context.shared.setdefault(
            self._counting, {}
        )
        self._loaded: dict[tuple[Slot, ...], _Panel] = {}

    @property
    def hardware(self) -> str:
        return "cpu, fp32"

    @abstractmethod
    def _fit_classifier(self, train: Labelled, blocks: list[Tfidf], seed: int) -> Arrays: ...

    @abstractmethod
    def _load_classifier(self, arrays: Arrays, blocks: list[Tfidf]) -> Classifier: ...

    def _inputs(self, vocabularies: list[Vocabularies], classifiers: list[Any]) -> list[Inputs]:
        return [block.vectors for block in vocabularies]

    def needs(self, sample: Sequence[Author], authors: int) -> Needs:
        blocks = (block for author in sample for block in self._features(author.tweets).counts)
        counts = sum(len(block.hashes) for block in blocks) * authors / len(sample)
        return Needs(_BYTES_PER_COUNT * counts, 0)

    def prepare(self, authors: Sequence[Author], advance: Advance) -> None:
        for author in authors:
            self._prepared[author.tweets] = self._cached_features(author.tweets)
            advance(1 / len(authors))

    def fit(self, slot: Slot, split: Split, advance: Advance) -> list[Epoch]:
        settings = self._settings
        # A timeline counts once, or a copy would get all of its wording past `min_df`.
        timelines = dict.fromkeys(author.tweets for author in split.train.authors)
        by_block = zip(*(self._features(tweets).counts for tweets in timelines), strict=True)
        blocks = [
            Tfidf.fit(documents, settings.min_df, settings.max_features) for documents in by_block
        ]
        if not all(len(block.hashes) for block in blocks):
            raise DataError(
                f"fold {slot.fold}: no word occurs in {settings.min_df} training authors"
            )
        if settings.weighting == "class_ratio":
            columns = np.array(self._context.task.classes)[split.train.truth].T
            counts = [self._features(author.tweets).counts for author in split.train.authors]
            blocks = [
                block.by_class_ratio(documents, columns)
                for block, documents in zip(blocks, zip(*counts, strict=True), strict=True)
            ]
        arrays = nest(
            "classifier", self._fit_classifier(split.train, blocks, self._context.seed_for(*slot))
        )
        for name, block in zip(BLOCKS, blocks, strict=True):
            arrays |= nest(name, vars(block))
        arrays["usual_tweets"] = np.array([split.train.median_tweets])
        write_arrays(self._context.file(slot), arrays)
        advance(1)
        return []

    def outputs(self, author: Author, slots: Sequence[Slot], explain: bool) -> Outputs:
        panel = self._panel(tuple(slots))
        usual_tweets = max(member.usual_tweets for member in panel.members.values())
        # TF-IDF vectors change with length, so a far longer timeline is judged in usual parts.
        count = max(1, len(author.tweets) // usual_tweets)
        edges = [len(author.tweets) * part // count for part in range(count + 1)]
        parts = [
            self._judge(tuple(tweets), panel, explain)
            for start, stop in pairwise(edges)
            for tweets in _parts(author.tweets[start:stop])
        ]
        return Outputs.join(parts)

    def cues(
        self, authors: Sequence[Author], slots: Sequence[Slot], advance: Advance
    ) -> list[Cues]:
        settings, panel = self._settings, self._panel(tuple(slots))
        classifiers = [member.classifier for member in panel.members.values()]
        spans = settings.word_ngrams, settings.char_ngrams
        tallies = list(map(NgramTally, BLOCKS, spans, panel.vocabularies))
        habits = []
        for author in authors:
            features = self._features(author.tweets)
            texts = list(map(SCHEMES[settings.scheme], author.tweets))
            for tally, counts in zip(tallies, features.counts, strict=True):
                tally.add(counts, _parts(texts))
            habits.append(features.habits)
            advance(1 / len(authors))
        weights = zip(*(classifier.column_weights for classifier in classifiers), strict=True)
        cues = list(map(NgramTally.cues, tallies, weights))
        by_member = (classifier.habit_effects(np.array(habits)) for classifier in classifiers)
        if effects := [effect for effect in by_member if effect is not None]:
            shown = np.count_nonzero(habits, axis=0)
            cues.append(Cues("habits", HABIT_NAMES, np.mean(effects, axis=0), shown))
        return cues

    def embed(self, authors: Sequence[Author], slot: Slot, advance: Advance) -> Array:
        """The TF-IDF vectors folded by their hashes, with signs, which roughly keeps distances."""
        blocks = self._panel((slot,)).members[slot].blocks
        vectors = np.zeros((len(authors), _EMBEDDING_SIZE))
        for row, author in zip(vectors, authors, strict=True):
            for block, counts in zip(blocks, self._features(author.tweets).counts, strict=True):
                columns, values, _ = block.vector(counts)
                places = (block.hashes[columns] % _EMBEDDING_PRIME).astype(np.int64)
                signed = np.where(places // _EMBEDDING_SIZE % 2, values, -values)
                row += np.bincount(places % _EMBEDDING_SIZE, signed, _EMBEDDING_SIZE)
            advance(1 / len(authors))
        return vectors

    def _judge(self, tweets: tuple[str, ...], panel: _Panel, explain: bool) -> Outputs:
        features, found = self._read(tweets) if explain else (self._cached_features(tweets), None)
        inputs = [read(counts) for read, counts in zip(panel.inputs, features.counts, strict=True)]
        segments = {
            slot: member.classifier.probabilities([block[at] for block in inputs], features)
            for at, (slot, member) in enumerate(panel.members.items())
        }
        if not found:
            return Outputs(segments)
        member = next(iter(panel.members.values()))
        each = map(ngrams.ngrams, found, *self._sizes)
        vectors = map(Tfidf.vector, member.blocks, features.counts)
        by_block = zip(each, vectors, member.classifier.column_weights, strict=True)
        return Outputs(
            segments, np.sum([_attributions(*block, len(tweets)) for block in by_block], axis=0)
        )

    def _panel(self, slots: tuple[Slot, ...]) -> _Panel:
        if slots not in self._loaded:
            members = {slot: self._member(slot) for slot in slots}
            by_block = zip(*(member.blocks for member in members.values()), strict=True)
            vocabularies = list(map(Vocabularies, by_block))
            inputs = self._inputs(vocabularies, [member.classifier for member in members.values()])
            self._loaded = {slots: _Panel(members, vocabularies, inputs)}
        return self._loaded[slots]

    def _member(self, slot: Slot) -> _FoldModel:
        arrays = read_arrays(self._context.file(slot))
        blocks = [
            Tfidf(arrays[f"{name}.hashes"], arrays[f"{name}.idf"].astype(np.float32))
            for name in BLOCKS
        ]
        classifier = self._load_classifier(section(arrays, "classifier"), blocks)
        return _FoldModel(blocks, classifier, arrays["usual_tweets"].item())

    def _features(self, tweets: tuple[str, ...]) -> Features:
        return self._prepared.get(tweets) or self._read(tweets, in_parts=True)[0]

    def _cached_features(self, tweets: tuple[str, ...]) -> Features:
        cache = self._context.cache
        if not (cache and self._context.shares_cache):
            return self._features(tweets)
        name = fingerprint(self._counting, tweets)
        if not (path := cache / f"{name}-counts.safetensors").exists():
            features = self._features(tweets)
            arrays = {"habits": features.habits}
            for block, counts in zip(BLOCKS, features.counts, strict=True):
                arrays |= nest(block, counts._asdict())
            write_arrays(path, arrays)
            return features
        arrays = read_arrays(path)
        by_block = [ngrams.Counts(**section(arrays, block)) for block in BLOCKS]
        return Features(by_block, arrays["habits"], len(tweets))

    def _read(
        self, tweets: Sequence[str], in_parts: bool = False
    ) -> tuple[Features, list[ngrams.Symbols]]:
        """The features, and the symbols behind them unless those are counted `in_parts`."""
        settings = self._settings
        texts = list(map(SCHEMES[settings.scheme], tweets))
        counts: list[ngrams.Counts] = []
        for part in _parts(texts) if in_parts else [texts]:
            found = [ngrams.words(part), ngrams.characters(part)]
            counted = list(map(ngrams.count_ngrams, found, *self._sizes))
            counts = list(map(ngrams.added, counts, counted)) if counts else counted
        timeline_habits = self._habits(texts, counts)
        if settings.term_frequency == "log":
            counts = [block.dampened() for block in counts]
        return Features(counts, timeline_habits, len(tweets)), found

    def _habits(self, texts: Sequence[str], counts: list[ngrams.Counts]) -> Array:
        return np.zeros(0)


def _parts(texts: Sequence[str]) -> list[Sequence[str]]:
    # Sharing out takes a thirtieth of an ordinary author's time, only to give one part.
    is_small = 10 * (sum(map(len, texts)) + len(texts)) < _CHARACTERS_AT_ONCE
    return [texts] if is_small else split_by_size(texts, _CHARACTERS_AT_ONCE)


def matrices(rows: Sequence[Features], blocks: list[Tfidf]) -> list[Any]:
    """A sparse matrix for each block."""
    return [block.matrix([row.counts[at] for row in rows]) for at, block in enumerate(blocks)]


def _attributions(found: ngrams.Symbols, vector: Vector, weights: Array, tweets: int) -> Array:
    """Shares out each n-gram's part of the score among the tweets that it occurs in."""
    owners, occurrences = ngrams.owners_by_hash(found)
    parts = np.zeros((len(occurrences), weights.shape[1]), dtype=np.float32)
    parts[vector.known] = vector.values[:, None] * weights.take(vector.columns, axis=0)
    # Less the average, since the vector is scaled back to length one when a tweet goes.
    parts = parts / occurrences[:, None] - parts.sum(axis=0) / max(len(owners), 1)
    attributions = np.zeros((tweets, weights.shape[1]))
    for column in np.flatnonzero(parts.any(axis=0)):
        attributions[:, column] = np.bincount(
            owners, np.repeat(parts[:, column], occurrences), tweets
        )
    return attributions
