"""Labelled authors for a recipe that has only everyday timelines and single labelled texts.

Some timelines are set aside, and each becomes two authors: itself, as sincere, and itself with a
share of its tweets replaced by ironic texts. What is set aside or planted never tunes the encoder.
"""

import math
import random
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from irostereo.data.authors import Author
from irostereo.data.datasets import Source, open_dataset
from irostereo.data.external import ExternalData, LabelledText
from irostereo.data.problems import some
from irostereo.data.task import Task
from irostereo.errors import DataError
from irostereo.recipes.schema import Planting, Recipe
from irostereo.systems.base import Labelled
from irostereo.text.timelines import has_words, without_retweets
from irostereo.training.copies import originals
from irostereo.training.corpus import Corpus, assumed_language, read_all

TASK = Task(columns=("type",), classes=(("I",), ("NI",)), measure="accuracy")
_IRONIC, _SINCERE = range(2)
# One in this many of each file's ironic texts is kept for planting.
_KEPT_FOR_PLANTING = 12


def plant(
    dataset: Source, texts: ExternalData, recipe: Recipe, settings: Planting
) -> tuple[dict[str, Corpus], ExternalData]:
    """The corpus, and what is left to tune on."""
    rng = random.Random(recipe.seed)
    lang, authors = _everyday_authors(dataset, settings, rng)
    long_enough = [author for author in authors if len(author.tweets) >= settings.fewest_tweets]
    hosts = rng.sample(long_enough, min(settings.timelines, len(long_enough) // 2))
    if len(hosts) < 2 * recipe.folds:
        raise DataError(
            f"{dataset}: {recipe.folds} folds need {4 * recipe.folds} authors with at least "
            f"{settings.fewest_tweets} tweets of their own, but there are {len(long_enough)}"
        )
    pools = [
        pool for _, source in texts.sources if len(pool := _to_plant(source, rng)) >= recipe.folds
    ]
    if not pools:
        needed = _KEPT_FOR_PLANTING * recipe.folds
        raise DataError(f"--external: one of the files needs at least {needed} ironic texts")

    # A timeline and its planted twin share a fold, and each fold has texts of its own.
    fold_of = np.unique(originals(hosts), return_inverse=True)[1] % recipe.folds
    planted = [
        _planted(host, rng.choice(pools)[fold :: recipe.folds], rng.uniform(*settings.shares), rng)
        for host, fold in zip(hosts, fold_of, strict=True)
    ]
    data = Labelled([*planted, *hosts], np.repeat([_IRONIC, _SINCERE], len(hosts)))
    corpus = Corpus(TASK, data, np.tile(fold_of, 2), masked=False, retweets=recipe.retweets)

    unseen = {tweet for host in hosts for tweet in host.tweets}.union(*pools)
    left = ExternalData(
        [
            (name, [text for text in source if text.text not in unseen])
            for name, source in texts.sources
        ],
        texts.test,
        [tweet for author in authors for tweet in author.tweets if tweet not in unseen],
    )
    return {lang: corpus}, left


def _everyday_authors(
    dataset: Source, settings: Planting, rng: random.Random
) -> tuple[str, list[Author]]:
    groups = open_dataset(dataset)
    for group in groups:
        if group.truth():
            raise DataError(
                f"{group.origin}: has labels, which this recipe would ignore. It takes everyday "
                "timelines, and counts them all as sincere"
            )
    authors = sorted(
        (author for group in groups for author in read_all(group)), key=lambda author: author.id
    )
    assumed = assumed_language(authors)
    if len(languages := {author.lang or assumed for author in authors}) > 1:
        raise DataError(f"{dataset}: the timelines must be in one language, not {some(languages)}")
    trimmed = []
    for author in authors:
        own = list(
            dict.fromkeys(filter(has_words, without_retweets(author.tweets, keep_masked=False)))
        )
        trimmed.append(
            replace(author, tweets=tuple(rng.sample(own, min(len(own), settings.most_tweets))))
        )
    return languages.pop(), trimmed


def _to_plant(source: Sequence[LabelledText], rng: random.Random) -> list[str]:
    ironic = list(dict.fromkeys(text for text, is_ironic in source if is_ironic))
    return rng.sample(ironic, len(ironic) // _KEPT_FOR_PLANTING)


def _planted(host: Author, pool: Sequence[str], share: float, rng: random.Random) -> Author:
    """Where the pool is small the timeline is shortened, so that the share holds."""
    ironic = rng.sample(pool, min(len(pool), math.ceil(share * len(host.tweets))))
    tweets = [*ironic, *host.tweets[: round(len(ironic) * (1 - share) / max(share, 0.01))]]
    return replace(host, id=f"{host.id} (planted)", tweets=tuple(rng.sample(tweets, len(tweets))))
