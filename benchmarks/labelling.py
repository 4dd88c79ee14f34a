"""Does labelling in the order of `train --scores` beat a random order?

Usage: python -m benchmarks.labelling LANGUAGE_FOLDER [REPEATS]

Each repeat sets a third of the authors aside for testing, starts `ngram` from ten labels a class,
and adds twenty labels at a time in either order.
"""

import logging
import sys

import numpy as np
from scipy import stats

import irostereo
from irostereo.data.datasets import open_dataset
from irostereo.training.copies import originals
from irostereo.training.folds import parts_with_copies

FIRST_OF_EACH_CLASS = 10
STEP = 20
STEPS = 3


def main(dataset: str, repeats: str = "8") -> None:
    logging.getLogger("irostereo").setLevel(logging.ERROR)
    (group,) = open_dataset(dataset)
    authors = [entry.read() for entry in group.entries]
    timelines = {author.id: author.tweets for author in authors}
    labels = {key: ":::".join(label) for key, label in group.truth().labels.items()}
    ids, truth = np.array(list(timelines)), np.array([labels[key] for key in timelines])

    def train(labelled: list[str], test: set[str]) -> tuple[float, list[str]]:
        """The accuracy on `test`, and the other unlabelled authors in the order to label them."""
        known = {key: labels[key] for key in labelled}
        model = irostereo.train(timelines, labels=known, recipe="ngram", scores=True)
        rows = [row for row in model.author_scores if row.truth is None]
        accuracy = np.mean([row.label == labels[row.id] for row in rows if row.id in test])
        return accuracy, [row.id for row in rows if row.id not in test]

    curves = {"ranked": [], "random": []}
    for seed in range(int(repeats)):
        is_test = parts_with_copies(truth, originals(authors), 3, seed) == 0
        test, pool = set(ids[is_test]), np.random.default_rng(seed).permutation(ids[~is_test])
        first = [
            str(key)
            for label in np.unique(truth)
            for key in [key for key in pool if labels[key] == label][:FIRST_OF_EACH_CLASS]
        ]
        start = train(first, test)
        for order, curve in curves.items():
            labelled, (accuracy, ranked) = list(first), start
            curve.append([accuracy])
            for _ in range(STEPS):
                waiting = [str(key) for key in pool if key not in labelled]
                labelled += (ranked if order == "ranked" else waiting)[:STEP]
                accuracy, ranked = train(labelled, test)
                curve[-1].append(accuracy)

    print("labels", *(len(first) + STEP * step for step in range(STEPS + 1)), sep="\t")
    for order, curve in curves.items():
        print(order, *(f"{mean:.3f}" for mean in np.mean(curve, axis=0)), sep="\t")
    gains = np.subtract(curves["ranked"], curves["random"])[:, 1:].mean(axis=1)
    low, high = stats.ttest_1samp(gains, 0).confidence_interval()
    print(f"mean gain {gains.mean():+.3f} (95% interval over repeats {low:+.3f} to {high:+.3f})")


if __name__ == "__main__":
    main(*sys.argv[1:])
