"""Reads labelled data for training, checks it, and deals it into folds."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from irostereo.classical.splits import stratified_parts
from irostereo.data.authors import Author, Group, is_retweet
from irostereo.data.datasets import Source, open_dataset
from irostereo.data.problems import Problems, some
from irostereo.data.task import Task, infer_task, unify_spelling
from irostereo.data.truth import SEPARATOR, Label, no_truth_error, read_truth, spelled_as
from irostereo.ensemble.members import masked
from irostereo.errors import DataError
from irostereo.progress import log
from irostereo.recipes.schema import Recipe
from irostereo.store import Array, fingerprint
from irostereo.systems.base import Labelled, Split
from irostereo.text.language import plain_language
from irostereo.text.masking import looks_masked
from irostereo.text.timelines import without_retweets

ALWAYS_TRAINS = -1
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

    @property
    def folds(self) -> int:
        return int(self.fold_of.max()) + 1

    @property
    def has_dev(self) -> bool:
        return ALWAYS_TRAINS in self.fold_of

    def split(self, fold: int) -> Split:
        held_out = self.fold_of == fold
        return Split(self.data.where(~held_out), self.data.where(held_out), self.unlabelled)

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
        counts = Counter(unify_spelling([example.label for example in examples]))
        if sum(count >= folds for count in counts.values()) < 2:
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
    sample = unstated[:: math.ceil(len(unstated) / _AUTHORS_IDENTIFIED) or 1]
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
            if not group.columns:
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
    is_dev = np.array([example.is_dev for example in examples])
    training_labels = [label for label, dev in zip(labels, is_dev, strict=True) if not dev]
    task = infer_task(training_labels, recipe.columns, recipe.measure, origin)
    task = task.model_copy(update={"by_column": not recipe.flattens_probabilities()})
    for label in set(labels) - set(task.classes):
        raise DataError(f"{origin}: the dev set has {SEPARATOR.join(label)}, which training lacks")
    truth = np.array([task.classes.index(label) for label in labels])
    if is_dev.any():
        fold_of = np.where(is_dev, 0, ALWAYS_TRAINS)
    elif folds_file:
        fold_of = _read_folds(folds_file, authors)
    else:
        for name, count in zip(task.class_names, np.bincount(truth), strict=True):
            if count < recipe.folds:
                raise DataError(
                    f"{origin}: {recipe.folds} folds need as many authors of each class, "
                    f"but {name} has {count}"
                )
        fold_of = stratified_parts(truth, recipe.folds, recipe.seed)
        fold_of = with_copies_together(authors, fold_of)
    _check_folds(task, truth, fold_of, str(folds_file or origin))
    _warn_of_copies(authors, fold_of, origin)
    is_masked = looks_masked(
        tweet for example in examples if not example.is_dev for tweet in example.author.tweets
    )
    tweets = [tweet for author in authors for tweet in author.tweets]
    retweets = recipe.retweets and sum(map(is_retweet, tweets)) >= _LEAST_RETWEETS * len(tweets)
    if not retweets:
        authors = [
            replace(author, tweets=without_retweets(author.tweets, is_masked) or ("",))
            for author in authors
        ]
    data = Labelled(list(map(masked, authors)) if is_masked else authors, truth)
    return Corpus(task, data, fold_of, is_masked, retweets)


def _read_folds(path: Path, authors: list[Author]) -> Array:
    ids = {author.id for author in authors}
    listed = spelled_as(read_truth(path), ids)
    if missing := ids - listed.keys():
        raise DataError(f"{path}: no fold for {some(missing)}")
    for author_id, value in listed.items():
        if len(value) > 1 or not value[0].isdecimal() or len(value[0]) > 6:
            raise DataError(
                f"{path}: the fold of {author_id} must be a number, not {value[0][:20]!r}"
            )
    fold_of = np.array([int(listed[author.id][0]) for author in authors])
    numbers = np.unique(fold_of).tolist()
    if len(numbers) < 2 or numbers != list(range(len(numbers))):
        raise DataError(
            f"{path}: expected two or more folds numbered 0, 1, …, but found {numbers[:10]}"
        )
    return fold_of


def with_copies_together(authors: list[Author], fold_of: Array) -> Array:
    """One timeline under two ids is one author, and must not be on both sides of a fold."""
    first: dict[frozenset[str], int] = {}
    return np.array(
        [
            first.setdefault(frozenset(author.tweets), fold)
            for author, fold in zip(authors, fold_of, strict=True)
        ]
    )


def _warn_of_copies(authors: list[Author], fold_of: Array, origin: str) -> None:
    if moved := int(np.sum(with_copies_together(authors, fold_of) != fold_of)):
        log.warning(
            "%s: the given split separates %d authors from their exact copies", origin, moved
        )


def _check_folds(task: Task, truth: Array, fold_of: Array, origin: str) -> None:
    for fold in range(fold_of.max() + 1):
        if not np.any(fold_of == fold):
            raise DataError(f"{origin}: too few different timelines to fill fold {fold}")
        counts = np.bincount(truth[fold_of != fold], minlength=len(task.classes))
        if counts.min() < 2:
            raise DataError(
                f"{origin}: fold {fold} would train on {counts.min()} authors of the class "
                f"{task.class_names[counts.argmin()]}; it needs at least 2"
            )
