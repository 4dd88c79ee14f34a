"""Tests the evidence: does removing an author's top tweets move the score more than random ones?

Usage: python benchmarks/evidence.py MODEL LANGUAGE_FOLDER AUTHORS [FOLDS_FILE]

With a folds file, fold 0's members judge fold 0's authors. Without, give a dev set.
"""

import random
import sys
from pathlib import Path

import numpy as np

import irostereo
from irostereo.data.datasets import open_dataset
from irostereo.data.truth import read_truth


def main(name: str, dataset: str, count: str, folds_file: str | None = None) -> None:
    model, rng = irostereo.load(name), random.Random(0)
    entries = open_dataset(dataset)[0].entries
    if folds_file:
        folds = read_truth(Path(folds_file))
        entries = [entry for entry in entries if folds[entry.id] == ("0",)]
    shifts = []
    for author in (entry.read() for entry in rng.sample(entries, int(count))):
        (whole,) = model.predict({"whole": author.tweets}, lang=author.lang, fold=0, explain=True)
        # A repeated tweet goes with all its copies, so as many random ones go.
        top = {at for at, tweet in enumerate(author.tweets) if tweet in whole.tweets_for}
        against = {at for at, tweet in enumerate(author.tweets) if tweet in whole.tweets_against}
        chance = set(rng.sample(range(len(author.tweets)), len(top)))
        versions = {
            kind: [tweet for at, tweet in enumerate(author.tweets) if at not in gone]
            for kind, gone in (("for", top), ("random", chance), ("against", against))
        }
        if all(versions.values()):
            predictions = [whole, *model.predict(versions, lang=author.lang, fold=0)]
            shares = np.clip(
                [answer.probabilities[whole.label] for answer in predictions], 1e-9, 1 - 1e-9
            )
            log_odds = np.log(shares / (1 - shares))
            shifts.append(log_odds[1:] - log_odds[0])
    top_shift, random_shift, against_shift = np.transpose(shifts)
    print(
        f"{model.manifest.recipe}, {len(shifts)} authors. Mean change in the label's log-odds: "
        f"{top_shift.mean():+.3f} without the tweets for it, "
        f"{random_shift.mean():+.3f} (size {np.abs(random_shift).mean():.3f}) without random ones, "
        f"{against_shift.mean():+.3f} without those against. "
        f"The first is below the second for {np.mean(top_shift < random_shift):.0%} of authors."
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
