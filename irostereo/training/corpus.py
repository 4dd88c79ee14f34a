"""Reads labelled data for training, checks it, and deals it into folds."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from pathlib import Path
from typing import Literal, NamedTuple, Self

import numpy as np

from irostereo.data.authors import Author, Entry, Group, is_retweet
from irostereo.data.datasets import Source, open_dataset
from irostereo.data.label_columns import LabelColumns
from irostereo.data.problems import Problems, some
from irostereo.data.sampling import evenly_spaced
from irostereo.data.task import Task, infer_task, unify_spelling
from irostereo.data.truth import SEPARATOR, Label, no_truth_error, spelled_as
from irostereo.ensemble.members import masked
from irostereo.errors import DataError
from irostereo.progress import log
from irostereo.recipes.schema import Recipe
from irostereo.store import Array, fingerprint
from irostereo.systems.base import Labelled, Split
from irostereo.text.language import plain_language
from irostereo.text.masking import looks_masked
from irostereo.text.timelines import without_retweets
from irostereo.training.folds import (
    ALWAYS_TRAINS,
    check_folds,
    deal_folds,
    read_folds,
    warn_of_copies,
)

# With fewer, retweets are strays that teach a model nothing about them.
_LEAST_RETWEETS = 0.01
_AUTHORS_IDENTIFIED = 100


class _LabelledAuthor(NamedTuple):
    author: Author
    label: Label
    is_dev: bool


@dataclass(frozen=True)
class Corpus:
    """One language's labelled authors, each with the fold that holds it out."""

    task: Task
    data: Labelled
    fold_of: Array
    masked: bool
    retweets: bool = True
    unlabelled: list[Author] = field(default_factory=list)
    """A second distribution, whose text a system may adapt to."""
    unlabelled_from: Literal["dev", "other", None] = None

    @classmethod
    def as_read(
        cls, task: Task, authors: Sequence[Author], truth: Array, fold_of: Array, recipe: Recipe
    ) -> Self:
        """With the timelines as the model will read them. A dev set has no say in masking."""
        is_dev = (fold_of == 0) & (fold_of.max() == 0)
        is_masked = looks_masked(
            tweet for author in compress(authors, ~is_dev) for tweet in author.tweets
        )
        tweets = [tweet for author in authors for tweet in author.tweets]
        retweets = recipe.retweets and sum(map(is_retweet, tweets)) >= _LEAST_RETWEETS * len(tweets)
        if not retweets:
            authors = [
                replace(author, tweets=without_retweets(author.tweets, is_masked) or ("",))
                for author in authors
            ]
        data = Labelled(list(map(masked, authors) if is_masked else authors), truth)
        return cls(task, data, fold_of, is_masked, retweets)

    @property
    def folds(self) -> int:
        """How many times each member is trained: once, even if no author is held out."""
        return max(int(self.fold_of.max()) + 1, 1)

    @property
    def has_dev(self) -> bool:
        return int(self.fold_of.max()) == 0

    def split(self, fold: int) -> Split:
        held_out = self.fold_of == fold
        train = self.data.where(~held_out)
        # Systems validate within their training authors, which takes two of each class.
        lone = train.where(np.bincount(train.truth)[train.truth] == 1)
        train = Labelled([*train.authors, *lone.authors], np.r_[train.truth, lone.truth])
        return Split(train, self.data.where(held_out), self.unlabelled)

    def fingerprint(self) -> str:
        texts = [fingerprint(author.tweets) for author in (*self.data.authors, *self.unlabelled)]
        return fingerprint(
            self.task.model_dump(), texts, self.data.truth.tolist(), self.fold_of.tolist()
        )


def load_corpora(
    dataset: Source,
    recipe: Recipe,
    folds_file: Path | None = None,
    dev: Source | None = None,
    adapt: Source | None = None,
) -> dict[str, Corpus]:
    if dev is not None and adapt is None and not any(group.truth() for group in open_dataset(dev)):
        log.info("%s has no truth, so it is only adapted to, and the scores come from folds", dev)
        dev, adapt = None, dev
    by_language: dict[str, list[_LabelledAuthor]] = defaultdict(list)
    found = list(_examples(dataset))
    assumed = assumed_language([example.author for example in found])
    for example in found:
        # A dev set that is named replaces the one that truth-dev.txt marks.
        is_dev = example.is_dev and dev is None and folds_file is None
        by_language[example.author.lang or assumed].append(example._replace(is_dev=is_dev))
    _drop_stray_languages(by_language, 2 if dev or folds_file else recipe.folds)
    if dev is not None:
        if folds_file:
            raise DataError("a dev set takes the place of folds, so give either it or a folds file")
        for example in _examples(dev):
            if (lang := example.author.lang or assumed) in by_language:
                by_language[lang].append(example._replace(is_dev=True))
        for lang, examples in by_language.items():
            if not examples[-1].is_dev:
                raise DataError(f"{dev}: no authors in {lang!r}, a language of the training set")
    corpora = {
        lang: _corpus(examples, recipe, folds_file, f"{dataset} ({lang})")
        for lang, examples in sorted(by_language.items())
    }
    others = (
        []
        if adapt is None
        else [author for group in open_dataset(adapt) for author in read_all(group)]
    )
    if others and not any((author.lang or assumed) in corpora for author in others):
        raise DataError(f"{adapt}: no authors in a language of the training set")
    return {
        lang: _with_second_set(
            corpus, [author for author in others if (author.lang or assumed) == lang]
        )
        for lang, corpus in corpora.items()
    }


def _drop_stray_languages(by_language: dict[str, list[_LabelledAuthor]], folds: int) -> None:
    """Leave out a language that cannot fill the folds of two classes, if another one can."""
    strays = []
    for lang, examples in by_language.items():
        labels = unify_spelling([example.label for example in examples])
        columns = map(Counter, zip(*labels, strict=False))
        if all(sum(count >= folds for count in counts.values()) < 2 for counts in columns):
            strays.append(lang)
    for lang in strays if len(strays) < len(by_language) else ():
        ids = {example.author.id for example in by_language.pop(lang)}
        log.warning(
            "%r has too few authors of two classes to train on, so its %d are left out: %s",
            lang,
            len(ids),
            some(ids),
        )


def assumed_language(authors: Sequence[Author]) -> str:
    """For the authors that state no language: the one that most of them write, else English."""
    unstated = sorted(
        (author for author in authors if not author.lang), key=lambda author: author.id
    )
    sample = evenly_spaced(unstated, _AUTHORS_IDENTIFIED)
    written = Counter(plain_language(author.tweets) for author in sample)
    return next((lang for lang, count in written.items() if lang and 2 * count > len(sample)), "en")


def _with_second_set(corpus: Corpus, others: list[Author]) -> Corpus:
    if others:
        others = list(map(masked, others)) if corpus.masked else others
        return replace(corpus, unlabelled=others, unlabelled_from="other")
    if corpus.has_dev:
        return replace(corpus, unlabelled=corpus.split(0).held_out.authors, unlabelled_from="dev")
    return corpus


def _examples(source: Source) -> Iterator[_LabelledAuthor]:
    for group in open_dataset(source):
        truth = group.truth()
        if truth is None:
            raise no_truth_error(group.origin, group.columns)
        ids = {entry.id for entry in group.entries}
        labels = spelled_as(truth.labels, ids)
        if missing := ids - labels.keys():
            if truth.lists_all:
                raise DataError(f"{truth.origin}: no label for {some(missing)}")
            log.warning(
                "%s: %d of %d authors have no label and are left out: %s",
                group.origin,
                len(missing),
                len(ids),
                some(missing),
            )
            group = replace(group, entries=[entry for entry in group.entries if entry.id in labels])
        if unknown := labels.keys() - ids:
            raise DataError(f"{truth.origin}: lists {some(unknown)}, not found in {group.origin}")
        dev_ids = {
            key for key, listed in zip(labels, truth.labels, strict=True) if listed in truth.dev_ids
        }
        for author in read_all(group):
            yield _LabelledAuthor(author, labels[author.id], author.id in dev_ids)


def without_label(source: Source) -> list[Entry]:
    """The authors that training leaves out for want of a label."""
    entries = []
    for group in open_dataset(source):
        if truth := group.truth():
            labels = spelled_as(truth.labels, {entry.id for entry in group.entries})
            entries += [entry for entry in group.entries if entry.id not in labels]
    return entries


def read_all(group: Group) -> list[Author]:
    """Every author, or an error that names all the files to mend."""
    authors, problems = [], Problems()
    for entry in group.entries:
        try:
            authors.append(entry.read())
        except DataError as error:
            problems.add_message(entry.origin, str(error))
    if problems:
        raise DataError("\n".join(problems.messages()))
    return authors


def _corpus(
    examples: list[_LabelledAuthor], recipe: Recipe, folds_file: Path | None, origin: str
) -> Corpus:
    # Sorted, so that the same authors give the same model from a folder, an archive or a table.
    examples = sorted(examples, key=lambda example: example.author.id)
    authors = [example.author for example in examples]
    if twice := {
        key for key, count in Counter(author.id for author in authors).items() if count > 1
    }:
        raise DataError(
            f"{origin}: {some(twice)} found twice; training and dev sets must share no author"
        )
    labels = unify_spelling([example.label for example in examples])
    columns = LabelColumns.choose(labels, recipe.columns, origin)
    if (width := len(labels[0])) > 1:
        taken = ", ".join(f"{at + 1} as {name}" for name, at in columns.places.items())
        log.info("%s: of %d label columns, training takes %s", origin, width, taken)
    labels = list(map(columns.pick, labels))
    is_dev = np.array([example.is_dev for example in examples])
    training_labels = [label for label, dev in zip(labels, is_dev, strict=True) if not dev]
    task = infer_task(training_labels, columns.names, recipe.measure, origin)
    by_column = recipe.weights == "fitted" or not recipe.flattens_probabilities()
    task = task.model_copy(update={"by_column": by_column})
    for label in set(labels) - set(task.classes):
        raise DataError(f"{origin}: the dev set has {SEPARATOR.join(label)}, which training lacks")
    truth = np.array([task.classes.index(label) for label in labels])
    if is_dev.any() or folds_file:
        fold_of = (
            read_folds(folds_file, authors) if folds_file else np.where(is_dev, 0, ALWAYS_TRAINS)
        )
        warn_of_copies(authors, fold_of, origin)
    else:
        fold_of = deal_folds(authors, truth, task, recipe.folds, recipe.seed, origin)
    check_folds(task, truth, fold_of, str(folds_file or origin))
    return Corpus.as_read(task, authors, truth, fold_of, recipe)
