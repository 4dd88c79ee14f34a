"""Scores an irony model on data that it was not trained on.

Usage: python -m benchmarks.irony MODEL CORPORA PREPARED

CORPORA holds known-tone/ and pan19-bots-gender/. PREPARED is the output of `irony_data`.
"""

import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

import irostereo
from benchmarks.irony_data import humans, rows, texts
from irostereo.data.authors import is_retweet
from irostereo.data.measures import class_figures, roc_auc

_PAIRS = Path(__file__).parent.parent / "tests" / "timelines" / "pairs.csv"
_LENGTHS = (5, 20, None)

Timelines = Mapping[str, Sequence[str]]


def labelled(path: Path) -> tuple[Timelines, np.ndarray]:
    timelines, labels = defaultdict(list), {}
    for row in rows(path):
        timelines[row["author"]].append(row["text"])
        labels[row["author"]] = row["label"] == "I"
    return timelines, np.array(list(labels.values()))


def ironic(model: irostereo.Model, timelines: Timelines, length: int | None = None) -> np.ndarray:
    """Each author's probability, from the first `length` tweets that are its own."""
    cut = {
        author: [tweet for tweet in tweets if not is_retweet(tweet)][:length] or tweets
        for author, tweets in timelines.items()
    }
    return np.array([answer.probabilities["I"] for answer in model.predict(cut, lang="en")])


def called(scores: np.ndarray) -> str:
    return f"{np.sum(scores > 0.5)} of {len(scores)}"


def main(name: str, corpora: Path, prepared: Path) -> None:
    model = irostereo.load(name)
    for file in ("semeval-test.csv", "isarcasmeval-test.csv"):
        tweets, truth = zip(*texts(prepared / file), strict=True)
        answers = model.predict(
            {str(at): [tweet] for at, tweet in enumerate(tweets)}, lang="en", tweet_scores=True
        )
        # A retweet is not read, and counts as not found.
        scores = np.array(
            [sum(shares["I"] for _, shares in answer.tweet_scores) for answer in answers]
        )
        f1 = class_figures(np.array(truth), scores > 0.5, 1).f1
        auc = roc_auc(np.array(truth) == 1, scores)
        print(f"{file}: {len(scores)} tweets, F1 {f1:.3f}, ROC-AUC {auc:.3f}")

    pairs, truth = labelled(_PAIRS)
    right = np.sum((ironic(model, pairs) > 0.5) == truth)
    print(f"model-written pairs: {right} of {len(truth)} right")

    accounts, truth = labelled(corpora / "known-tone" / "accounts.csv")
    people = humans(corpora / "pan19-bots-gender" / "dev" / "en")
    for length in _LENGTHS:
        scores, ordinary = ironic(model, accounts, length), ironic(model, people, length)
        print(
            f"{length or 'all'} tweets: ROC-AUC {roc_auc(truth, scores):.3f}; called ironic: "
            f"{called(scores[truth])} ironic accounts, {called(scores[~truth])} sincere ones, "
            f"{called(ordinary)} people",
            flush=True,
        )
    kinds = np.array([author.rpartition("-")[0] for author in accounts])
    for kind in np.unique(kinds):
        print(f"{kind}: {called(scores[kinds == kind])} called ironic")
    is_news = np.isin(kinds, ("news", "satire-news"))
    print(f"satire against news: ROC-AUC {roc_auc(truth[is_news], scores[is_news]):.3f}")
    jokes = scores[truth & ~is_news]
    both = np.concatenate([jokes, ordinary])
    auc = roc_auc(np.arange(len(both)) < len(jokes), both)
    print(f"joke accounts against people: ROC-AUC {auc:.3f}")


if __name__ == "__main__":
    main(sys.argv[1], *map(Path, sys.argv[2:4]))
