"""Systems over TF-IDF of word and character n-grams: `ngram`, and Yu's SVM, LR and RF baselines."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

import numpy as np
from scipy import sparse

from irostereo.errors import DataError
from irostereo.learn.calibration import softmax
from irostereo.learn.classifiers import class_probabilities
from irostereo.learn.svd import Projection
from irostereo.learn.tfidf import Tfidf
from irostereo.pan.authors import Author
from irostereo.progress import Advance, Epoch
from irostereo.settings import BaselineSettings, NgramSettings, TfidfSettings
from irostereo.store import Array, Arrays, nest, read_arrays, section, write_arrays
from irostereo.systems.base import Context, Facts, Opinions, Slot, Split
from irostereo.text import ngrams
from irostereo.text.schemes import SCHEMES

Settings = TypeVar("Settings", bound=TfidfSettings)
Vector = tuple[Array, Array]
Classify = Callable[[list[Vector]], Array]
"""An author's word vector and character vector to class probabilities."""

_BLOCKS = ("words", "characters")


class _TfidfSystem(ABC, Generic[Settings]):
    hardware = "cpu, fp32"
    authors_per_pass = 1

    def __init__(self, settings: Settings, context: Context) -> None:
        self._settings = settings
        self._context = context
        self._prepared: dict[Author, list[ngrams.Counts]] = {}
        self._loaded: dict[Slot, tuple[list[Tfidf], Classify]] = {}

    @abstractmethod
    def _fit_classifier(
        self, matrices: list[sparse.csr_array], truth: Array, seed: int
    ) -> Arrays: ...

    @abstractmethod
    def _load_classifier(self, arrays: Arrays, blocks: list[Tfidf]) -> Classify: ...

    def check(self) -> Facts:
        return {}

    def prepare(self, authors: Sequence[Author], advance: Advance) -> Facts:
        for author in authors:
            self._prepared[author] = self._counts(author)
            advance(1 / len(authors))
        return {}

    def fit(self, slot: Slot, split: Split, advance: Advance) -> list[Epoch]:
        settings = self._settings
        arrays: Arrays = {}
        matrices = []
        by_block = zip(*map(self._counts, split.train.authors), strict=True)
        for name, documents in zip(_BLOCKS, by_block, strict=True):
            tfidf = Tfidf.fit(documents, settings.min_df, settings.max_features)
            arrays |= nest(name, vars(tfidf))
            matrices.append(tfidf.matrix(documents))
        if not any(matrix.nnz for matrix in matrices):
            raise DataError(
                f"fold {slot.fold}: no n-gram occurs in {settings.min_df} training authors"
            )
        classifier = self._fit_classifier(
            matrices, split.train.truth, self._context.seed_for(*slot)
        )
        write_arrays(self._context.file(slot), arrays | nest("classifier", classifier))
        advance(1)
        return []

    def probabilities(
        self, authors: Sequence[Author], slots: Sequence[Slot], advance: Advance
    ) -> list[Opinions]:
        opinions = []
        for author in authors:
            counts, opinion = self._counts(author), {}
            for slot in slots:
                blocks, classify = self._member(slot)
                opinion[slot] = classify(
                    [block.vector(one) for block, one in zip(blocks, counts, strict=True)]
                )
            opinions.append(opinion)
            advance(1 / len(authors))
        return opinions

    def _member(self, slot: Slot) -> tuple[list[Tfidf], Classify]:
        if slot not in self._loaded:
            arrays = read_arrays(self._context.file(slot))
            blocks = [
                Tfidf(arrays[f"{name}.hashes"], arrays[f"{name}.idf"].astype(np.float32))
                for name in _BLOCKS
            ]
            self._loaded[slot] = (
                blocks,
                self._load_classifier(section(arrays, "classifier"), blocks),
            )
        return self._loaded[slot]

    def _counts(self, author: Author) -> list[ngrams.Counts]:
        if self._prepared and author in self._prepared:
            return self._prepared[author]
        settings = self._settings
        texts = [SCHEMES[settings.scheme](tweet) for tweet in author.tweets]
        counted = [
            ngrams.count(ngrams.ngrams(ngrams.words(texts), *settings.word_ngrams)),
            ngrams.count(ngrams.ngrams(ngrams.characters(texts), *settings.char_ngrams)),
        ]
        if settings.term_frequency == "log":
            return [ngrams.Counts(hashes, 1 + np.log(counts)) for hashes, counts in counted]
        return counted


class NgramSystem(_TfidfSystem[NgramSettings]):
    def _fit_classifier(self, matrices: list[sparse.csr_array], truth: Array, seed: int) -> Arrays:
        from irostereo.learn.fitting import Fitter  # scikit-learn is slow to import

        fitter = Fitter(sparse.hstack(matrices, format="csr"), truth, self._context.task, seed)
        weights, bias = fitter.calibrated_linear_svm(self._settings.c).values()
        # Softmax sees only differences, so the first class needs no weights of its own.
        return {"weights": (weights[:, 1:] - weights[:, :1]).astype(np.float16), "bias": bias}

    def _load_classifier(self, arrays: Arrays, blocks: list[Tfidf]) -> Classify:
        weights = np.pad(arrays["weights"].astype(np.float32), ((0, 0), (1, 0)))
        by_block = np.split(weights, [len(blocks[0].hashes)])

        def classify(vectors: list[Vector]) -> Array:
            parts = (
                values @ block.take(columns, axis=0)
                for block, (columns, values) in zip(by_block, vectors, strict=True)
            )
            return softmax(sum(parts, arrays["bias"])[None])

        return classify


class BaselineSystem(_TfidfSystem[BaselineSettings]):
    def _fit_classifier(self, matrices: list[sparse.csr_array], truth: Array, seed: int) -> Arrays:
        from irostereo.learn.fitting import Fitter  # scikit-learn is slow to import

        settings = self._settings
        projections, reduced = zip(
            *(Projection.fit(one, settings.dimensions) for one in matrices), strict=True
        )
        fitter = Fitter(np.hstack(reduced), truth, self._context.task, seed)
        if settings.classifier == "rf":
            arrays = fitter.searched_forest(settings.forest_trials)
        else:
            arrays = (
                fitter.searched_svm()
                if settings.classifier == "svm"
                else fitter.searched_regression()
            )
        for name, projection in zip(_BLOCKS, projections, strict=True):
            arrays |= nest(name, projection.to_arrays())
        return arrays

    def _load_classifier(self, arrays: Arrays, blocks: list[Tfidf]) -> Classify:
        projections = [Projection.from_arrays(section(arrays, name)) for name in _BLOCKS]

        def classify(vectors: list[Vector]) -> Array:
            reduced = [
                one.project(*vector) for one, vector in zip(projections, vectors, strict=True)
            ]
            return class_probabilities(arrays, np.concatenate(reduced)[None])

        return classify
