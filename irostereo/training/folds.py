"""Which fold holds out which author."""

from collections.abc import Sequence
from itertools import compress
from pathlib import Path

import numpy as np

from irostereo.classical.splits import stratified_parts
from irostereo.data.authors import Author
from irostereo.data.problems import some
from irostereo.data.task import Task
from irostereo.data.truth import read_truth, spelled_as
from irostereo.errors import DataError
from irostereo.progress import log
from irostereo.store import Array
from irostereo.training.copies import originals

ALWAYS_TRAINS = -1


def parts_with_copies(truth: Array, original: Array, parts: int, seed: int) -> Array:
    """Stratified parts. Near-copies are one author, and must not be on both sides of a split."""
    firsts, groups = np.unique(original, return_inverse=True)
    return np.asarray(stratified_parts(truth[firsts], parts, seed)[groups])


def deal_folds(
    authors: Sequence[Author], truth: Array, task: Task, folds: int, seed: int, origin: str
) -> Array:
    value, count = _rarest_value(task, truth)
    if count < folds:
        raise DataError(
            f"{origin}: {folds} folds need as many authors of each class, but {value} has {count}"
        )
    original = originals(authors)
    if copies := {authors[at].id for at, first in enumerate(original) if first != at}:
        log.info(
            "%s: %d authors are near-copies of others, and share their folds: %s",
            origin,
            len(copies),
            some(copies),
        )
    is_rare = np.isin(original, original[np.bincount(truth)[truth] < folds])
    if is_rare.any():
        log.warning(
            "%s: %d authors of combinations too rare for %d folds train in every fold, and the "
            "scores leave them out: %s",
            origin,
            is_rare.sum(),
            folds,
            some({task.class_names[label] for label in truth[is_rare]}),
        )
    fold_of = np.full(len(truth), ALWAYS_TRAINS)
    fold_of[~is_rare] = parts_with_copies(truth, original[~is_rare], folds, seed)
    if fold_of.max() + 1 < folds:
        raise DataError(
            f"{origin}: too few different timelines of common classes to fill {folds} folds"
        )
    return fold_of


def read_folds(path: Path, authors: Sequence[Author]) -> Array:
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


def warn_of_copies(authors: Sequence[Author], fold_of: Array, origin: str) -> None:
    is_apart = fold_of[originals(authors)] != fold_of
    if apart := {author.id for author in compress(authors, is_apart)}:
        log.warning(
            "%s: the given split separates %d authors from their near-copies, so the scores "
            "will run high: %s",
            origin,
            len(apart),
            some(apart),
        )


def check_folds(task: Task, truth: Array, fold_of: Array, origin: str) -> None:
    for fold in range(fold_of.max() + 1):
        trained = truth[fold_of != fold]
        name, count = _rarest_value(task, trained)
        if absent := set(range(len(task.classes))) - set(trained):
            name, count = task.class_names[min(absent)], 0
        if count < 2:
            raise DataError(
                f"{origin}: fold {fold} would train on {count} authors of the class {name}; "
                "it needs at least 2, and near-copies share a fold"
            )


def _rarest_value(task: Task, truth: Array) -> tuple[str, int]:
    """Over all label columns, with its number of authors."""
    counts = (
        (str(value), int(np.sum(values[truth] == value)))
        for values in np.array(task.classes).T
        for value in np.unique(values)
    )
    return min(counts, key=lambda pair: pair[1])
