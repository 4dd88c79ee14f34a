"""Whose label to check, and whom to label next."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from irostereo.data.authors import Author
from irostereo.ensemble.held_out import HeldOut
from irostereo.ensemble.prediction import Prediction, ScoredAuthor
from irostereo.ensemble.voting import choose_members, member_weights
from irostereo.saved.manifest import Language
from irostereo.text.timelines import worded
from irostereo.training.corpus import Corpus


def held_out_answers(
    folder: Path, lang: str, part: Language, corpus: Corpus
) -> Iterator[ScoredAuthor]:
    """The answers behind the model's score. The saved votes have no ids, but the corpus's order."""
    held_out, task = HeldOut.read(folder / lang), part.task
    voters = choose_members(member_weights(part.recipe), None)
    probabilities = held_out.cross_calibrated(held_out.own_shares(part.recipe))
    answers = task.decide(probabilities)
    plain = part.recipe.for_plain_votes(task)
    agrees = [plain.decide(held_out.ballots["soft"][name]) == answers for name in voters]
    authors: list[Author] = [
        author for fold in range(corpus.folds) for author in corpus.split(fold).held_out.authors
    ]
    for at, (author, agreement) in enumerate(zip(authors, np.mean(agrees, axis=0), strict=True)):
        length = len(worded(author.tweets))
        yield ScoredAuthor(
            id=author.id,
            lang=lang,
            labels=dict(zip(task.columns, task.classes[answers[at]], strict=True)),
            probabilities=dict(zip(task.class_names, probabilities[at].tolist(), strict=True)),
            agreement=float(agreement),
            tweets=len(author.tweets),
            too_short=length < part.enough_tweets,
            distinct_tweets=length,
            truth=task.class_names[held_out.truth[at]],
            fold=int(held_out.fold[at]),
        )


def in_review_order(
    labelled: Iterable[ScoredAuthor], unlabelled: Iterable[Prediction]
) -> list[ScoredAuthor]:
    """The least likely label first; then the unlabelled, from the closest call on."""
    return [
        *sorted(labelled, key=lambda author: author.probabilities[str(author.truth)]),
        *(ScoredAuthor(**vars(author)) for author in sorted(unlabelled, key=_clearness)),
    ]


def _clearness(prediction: Prediction) -> tuple[bool, float, str]:
    """An author without words is the closest call of all, and nobody could label it."""
    *_, second, first = sorted(prediction.probabilities.values())
    return not prediction.distinct_tweets, first - second, prediction.id
