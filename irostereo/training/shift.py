"""How well a second set of authors can be told from the training set."""

import random
from collections.abc import Sequence

import numpy as np
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.svm import LinearSVC

from irostereo.classical.tfidf import Tfidf
from irostereo.data.authors import Author
from irostereo.data.measures import roc_auc
from irostereo.text import ngrams

_AUTHORS_OF_EACH = 600
_FOLDS = 4


def shift_auc(first: Sequence[Author], second: Sequence[Author], seed: int) -> float | None:
    """The cross-validated ROC-AUC of character n-grams: a half for one distribution."""
    if min(len(first), len(second)) < _FOLDS:
        return None
    rng = random.Random(seed)
    samples = [
        rng.sample(authors, min(len(authors), _AUTHORS_OF_EACH)) for authors in (first, second)
    ]
    counted = (
        ngrams.count(ngrams.ngrams(ngrams.characters(author.tweets), 1, 4))
        for sample in samples
        for author in sample
    )
    documents = [counts.dampened() for counts in counted]
    is_second = np.arange(len(documents)) >= len(samples[0])
    margins = cross_val_predict(
        LinearSVC(class_weight="balanced", dual=True, tol=1e-2, random_state=seed),
        Tfidf.fit(documents, 2, 50_000).matrix(documents),
        is_second,
        cv=StratifiedKFold(_FOLDS, shuffle=True, random_state=seed),
        method="decision_function",
    )
    return roc_auc(is_second, margins)
