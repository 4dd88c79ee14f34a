"""A trained model: authors in, labels with probabilities out."""

import math
import os
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import Unpack

import numpy as np

from irostereo.data.authors import Author, Entry, log_choices
from irostereo.data.datasets import Source, open_dataset
from irostereo.data.languages import language_code
from irostereo.data.options import TableKeywords, TableOptions
from irostereo.data.problems import printable, some
from irostereo.ensemble.early_exit import FEWEST_AUTHORS
from irostereo.ensemble.overlap import Overlap
from irostereo.ensemble.prediction import Failure, Options, Prediction, ScoredAuthor
from irostereo.ensemble.voting import VOTES, Vote, choose_members, member_name, member_weights
from irostereo.errors import DataError, RecipeError
from irostereo.inference.batch import BatchPredictor
from irostereo.inference.reading import Namesakes, admit, admit_all, batches
from irostereo.parallel.pools import spread
from irostereo.progress import Advance, Progress, log, scaled, unreported
from irostereo.recipes.schema import Recipe
from irostereo.report.card import with_interval
from irostereo.saved.manifest import read_manifest, verify_files
from irostereo.saved.workspace import copy_model
from irostereo.store import Array

_CHARACTERS_PER_PASS = 20_000_000
# Enough work to be worth sending to another process.
_AUTHORS_PER_MESSAGE = 16
_CHARACTERS_PER_MESSAGE = 1_000_000


class Model:
    """A saved model, ready to predict. Threads may share one."""

    def __init__(self, folder: Path, device: str = "auto") -> None:
        self.folder = folder
        self.manifest = read_manifest(folder)
        verify_files(folder, self.manifest)
        self._device = device
        self._predictor = BatchPredictor(folder.absolute(), self.manifest, device)
        self._author_scores: list[ScoredAuthor] | None = None

    def __repr__(self) -> str:
        languages = (
            f"  {lang}: {', '.join(part.task.class_names)}; {part.authors} authors; "
            + "; ".join(
                f"held-out accuracy for {column} {with_interval(share, part.scores.authors)}"
                for column, share in part.scores.column_accuracy.items()
            )
            for lang, part in self.manifest.languages.items()
        )
        title = f"Model {self.folder.name} ({self.manifest.recipe}): {self.manifest.about.question}"
        return "\n".join(map(printable, [title, *languages]))

    @property
    def author_scores(self) -> list[ScoredAuthor]:
        """The rows of `train --scores`. They hold ids, so they are never saved with the model."""
        if self._author_scores is None:
            raise RecipeError("only the model that `train(..., scores=True)` returns has these")
        return self._author_scores

    @author_scores.setter
    def author_scores(self, rows: list[ScoredAuthor]) -> None:
        self._author_scores = rows

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Copy the model into a new or empty folder, or with `overwrite` over another model."""
        copy_model(self.folder, Path(folder), overwrite)

    @property
    def hardware(self) -> str:
        """The device and precision."""
        return max((part.hardware for part in self._predictor.ensembles.values()), key=len)

    def predict(
        self,
        authors: Source,
        *,
        lang: str | None = None,
        vote: Vote = "soft",
        fold: int | None = None,
        members: str | Sequence[str] | None = None,
        explain: bool = False,
        early_exit: bool = False,
        tweet_scores: bool = False,
        ray: str | None = None,
        **table: Unpack[TableKeywords],
    ) -> list[Prediction]:
        """One prediction for each author, in order. Raises `DataError` for one that is unusable.

        `authors` is a dataset's path, a data frame, records, or a mapping of author id to tweets.
        `lang` is the language of authors that do not state one. `explain` adds the most telling
        tweets. `early_exit` keeps the full vote for close calls. `tweet_scores` adds each tweet's
        probabilities. `ray` is a cluster's address, or "local". `table` says how to read tables;
        see `TableOptions`. A table's bad rows are logged as errors and left out.
        """
        entries = _entries(authors, TableOptions(**table), lang)
        members = members.split(",") if isinstance(members, str) else members
        options = Options(vote, fold, members, explain, early_exit, tweet_scores)
        model, predictions = self.for_dataset(entries), []
        model.check(options)
        overlap = Overlap(model.folder, model.manifest, fold)
        results = model.stream(entries, options, Progress("predicting"), lang, ray, overlap)
        with closing(results):
            for result in results:
                if isinstance(result, Failure):
                    raise DataError(result.message)
                predictions.append(result)
        for message in overlap.warnings():
            log.warning("%s", message)
        return predictions

    def embed(
        self, authors: Source, *, lang: str | None = None, **table: Unpack[TableKeywords]
    ) -> Array:
        """A vector of length one for each author, in the order of `predict`'s answers."""
        entries, lang = _entries(authors, TableOptions(**table), lang), language_code(lang, "lang")
        model, progress = self.for_dataset(entries), Progress("embedding")
        languages: set[str] = set()
        rows = []
        namesakes, unread = Namesakes(), iter(entries)
        for batch in batches(entries, _AUTHORS_PER_MESSAGE, _CHARACTERS_PER_PASS):
            read = []
            for item in admit_all(batch, model.manifest.languages, lang):
                if isinstance(author := namesakes.checked(next(unread), item), Failure):
                    raise DataError(author.message)
                read.append(author)
            if len(languages := languages | {str(author.lang) for author in read}) > 1:
                raise DataError(
                    f"each language has vectors of its own, so embed {some(languages)} apart"
                )
            advance = scaled(progress, len(read) / len(entries))
            rows.append(model._predictor.embed(read, min(languages), advance))
        vectors = np.concatenate(rows, dtype=np.float32) if rows else np.zeros((0, 0), np.float32)
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12))

    def for_dataset(self, entries: Sequence[Entry]) -> "Model":
        """The model that answers these authors: this one, unless it is `DefaultModel`."""
        return self

    def check(self, options: Options) -> None:
        if options.vote not in VOTES:
            raise RecipeError(f"vote must be soft or hard, not {options.vote!r}")
        members = options.members or ()
        if not isinstance(members, Iterable) or not all(isinstance(name, str) for name in members):
            raise RecipeError(f"members must be a list of names, not {members!r}")
        if options.early_exit and not options.is_calibrated:
            raise RecipeError(
                "early exits stand for the model's own soft vote, so they cannot be combined "
                "with a hard vote or a choice of members"
            )
        if options.tweet_scores and options.early_exit:
            raise RecipeError("early exits leave tweets unread, so they give no tweet scores")
        for part in self.manifest.languages.values():
            if options.tweet_scores and not _scores_tweets(part.recipe, options.members):
                raise RecipeError(
                    f"{self.folder.name}: no member of this vote has probabilities for single "
                    "tweets; irony and the transformer recipes do"
                )
            choose_members(member_weights(part.recipe), options.members)
            if options.fold is not None and options.fold not in range(part.folds):
                raise RecipeError(f"no fold {options.fold}; there are folds 0 to {part.folds - 1}")

    def stream(
        self,
        entries: Sequence[Entry],
        options: Options,
        advance: Advance = unreported,
        lang: str | None = None,
        ray: str | None = None,
        overlap: Overlap | None = None,
    ) -> Generator[Prediction | Failure]:
        """Answer authors as they are read, holding only a few in memory. `overlap` sees each."""
        self.check(options)
        lang = language_code(lang, "lang")
        for code, part in self.manifest.languages.items():
            if options.early_exit and not part.early_exit:
                log.warning(
                    "every %s author gets the full vote: only a neural model with at least %d "
                    "held-out authors has early exits",
                    code,
                    FEWEST_AUTHORS,
                )
        recipes = [part.recipe for part in self.manifest.languages.values()]
        cheap = all(recipe.is_cheap for recipe in recipes)
        size = max(
            system.authors_per_pass() for recipe in recipes for system in recipe.systems.values()
        )
        size = max(size, _AUTHORS_PER_MESSAGE) if cheap or ray else size
        characters = _CHARACTERS_PER_MESSAGE if cheap else _CHARACTERS_PER_PASS
        with spread(
            self._predictor, ray, device=self._device, cheap=cheap, short_jobs=True
        ) as workers:
            size = min(size, math.ceil(len(entries) / workers.count)) if ray else size
            jobs = (
                ((batch, lang, options), scaled(advance, len(batch) / len(entries)))
                for batch in batches(entries, size, characters, shares_files=not ray)
            )
            answered = chain.from_iterable(workers.map(BatchPredictor.read_and_answer, jobs))
            namesakes = Namesakes()
            for entry, (read, result) in zip(entries, answered, strict=True):
                author = namesakes.checked(entry, read)
                if overlap and isinstance(author, Author):
                    overlap.add(author)
                yield author if isinstance(author, Failure) else result

    def admit(self, entry: Entry, assumed_lang: str | None) -> Author:
        """Reads an author and settles its language. Raises `DataError` if the model lacks it."""
        return admit(entry, self.manifest.languages, assumed_lang)


def _entries(authors: Source, options: TableOptions, lang: str | None) -> list[Entry]:
    groups = open_dataset(authors, options, lang)
    log_choices(groups)
    return [entry for group in groups for entry in group.entries]


def _scores_tweets(recipe: Recipe, members: Sequence[str] | None) -> bool:
    voters = choose_members(member_weights(recipe), members)
    return any(
        system.scores_tweets and member_name(recipe, name, member) in voters
        for name, system in recipe.systems.items()
        for member in system.members
    )
