"""How an author posts, whatever about. Saved models depend on the order and meaning of these."""

from collections.abc import Sequence

import numpy as np

from irostereo.store import Array
from irostereo.text.masking import mask
from irostereo.text.ngrams import Counts

_REPEATS = (2, 4, 16, 64)
_KINDS = (
    "that are retweets",
    "that are replies",
    "that start in lower case",
    "in plain ASCII",
    "with a link",
    "with a hashtag",
    "with a mention",
    "with a line break",
)
_OCCURRENCES = ("once", "2 or 3 times", "4 to 15 times", "16 to 63 times", "64 times or more")

HABIT_NAMES = (
    *(f"share of tweets {kind}" for kind in _KINDS),
    *(f"even mix of tweets {kind} and others" for kind in _KINDS),
    "length of tweets",
    "variation in the length of tweets",
    "variety of tweets",
    "variety of first words",
    "variety of last words",
    *(
        name
        for unit in ("word n-grams", "character n-grams")
        for name in (
            f"variety of {unit}",
            *(f"share of {unit} used {often}" for often in _OCCURRENCES),
        )
    ),
)


def habits(tweets: Sequence[str], counted: Sequence[Counts]) -> Array:
    """Kinds of tweet, their lengths, and how much the timeline repeats itself."""
    texts = list(map(mask, tweets))
    kinds = np.array(list(map(sum, _kinds(texts)))) / len(texts)
    lengths = np.fromiter(map(len, tweets), np.int64, len(tweets)) + 1
    openings = {(text.split(None, 1) or [""])[0] for text in texts}
    endings = {(text.rsplit(None, 1) or [""])[-1] for text in texts}
    variety = [len(set(texts)), len(openings), len(endings)]
    return np.hstack(
        [
            kinds,
            np.sqrt(kinds * (1 - kinds)),
            np.log(lengths.mean()),
            lengths.std() / lengths.mean(),
            np.divide(variety, len(texts)),
            *(_repetition(block.counts) for block in counted),
        ]
    )


def _kinds(texts: list[str]) -> list[list[bool]]:
    return [
        *([text.startswith(start) for text in texts] for start in ("RT ", "#USER#")),
        [text[:1].islower() for text in texts],
        list(map(str.isascii, texts)),
        *([part in text for text in texts] for part in ("#URL#", "#HASHTAG#", "#USER#", "\n")),
    ]


def _repetition(counts: Array) -> list[float]:
    """The variety of n-grams, and the share of them that occur once, a few times, and so on."""
    total = counts.sum() + 1
    below = np.array([0, *(counts @ (counts < limit) for limit in _REPEATS), total])
    return [np.log((len(counts) + 1) / total), *np.diff(below) / total]
