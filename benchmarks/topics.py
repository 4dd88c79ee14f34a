"""Prints a folds file that holds out whole topics, for `irostereo train --folds-file`.

Usage: python benchmarks/topics.py LANGUAGE_FOLDER > topic-folds.txt

Authors are clustered by their content words, without their labels, and no cluster is split.
"""

import sys

import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer

from irostereo.data.datasets import open_dataset
from irostereo.text.schemes import scheme3

_TOPICS = 16
_FOLDS = 4


def main(folder: str) -> None:
    (group,) = open_dataset(folder)
    authors = [entry.read() for entry in group.entries]
    truth = group.truth().labels
    labels = np.array([":::".join(truth[author.id]) for author in authors])
    topics = make_pipeline(
        TfidfVectorizer(min_df=5, max_df=0.5, sublinear_tf=True),
        TruncatedSVD(50, random_state=0),
        Normalizer(),
        KMeans(_TOPICS, n_init=10, random_state=0),
    ).fit_predict([" ".join(map(scheme3, author.tweets)) for author in authors])
    for fold, (_, held_out) in enumerate(
        StratifiedGroupKFold(_FOLDS).split(labels, labels, topics)
    ):
        for at in held_out:
            print(f"{authors[at].id}:::{fold}")
    commonest = sum(
        np.unique(labels[topics == topic], return_counts=True)[1].max() for topic in set(topics)
    )
    print(
        f"{commonest / len(labels):.3f} of authors have their topic's commonest label",
        file=sys.stderr,
    )


if __name__ == "__main__":
    main(sys.argv[1])
