"""Notices when a model is asked about its own training authors, without being able to name one.

A digest for each author would let anyone confirm a guess at a timeline. So each sets one bit of a
table with eight bits an author, which one stranger in nine hits too: that says little of any one
timeline and nothing of its words, and only a run with far too many hits stands out.
"""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from irostereo.data.authors import Author, is_retweet
from irostereo.errors import ModelError
from irostereo.saved.manifest import HELD_OUT_FILE, Manifest
from irostereo.store import Array, Arrays, read_arrays
from irostereo.text.masking import mask

_BITS_PER_AUTHOR = 8
_FALSE_ALARMS = 1e-4
_KEY = "trained_on"


def trained_on(authors: Sequence[Author], fold_of: Array, refits: bool = False) -> Arrays:
    """The table, for the file of held-out votes. It has a row for each fold, then the refit's."""
    bits = np.zeros((fold_of.max() + 1 + refits, _BITS_PER_AUTHOR * len(authors)), dtype=bool)
    for author, fold in zip(authors, fold_of, strict=True):
        if (digest := _digest(author)) is not None:
            bits[np.arange(len(bits)) != fold, digest % bits.shape[1]] = True
    return {_KEY: bits}


class Overlap:
    """Counts the hits of one run. With `fold`, only that fold's members are answering."""

    def __init__(self, folder: Path, manifest: Manifest, fold: int | None) -> None:
        self._bits: dict[str, Array] = {}
        for lang in manifest.languages:
            try:
                rows = read_arrays(folder / lang / HELD_OUT_FILE)[_KEY]
            except (ModelError, KeyError):
                # A model is shared without this file.
                continue
            self._bits[lang] = rows.max(axis=0) if fold is None else rows[fold]
        self._digests: dict[str, set[int]] = {lang: set() for lang in self._bits}

    def add(self, author: Author) -> None:
        if author.lang in self._digests and (digest := _digest(author)) is not None:
            self._digests[author.lang].add(digest)

    def warnings(self) -> list[str]:
        found = []
        for lang, digests in self._digests.items():
            bits, count = self._bits[lang], len(digests)
            hits, chance = sum(bits[digest % len(bits)] for digest in digests), bits.mean()
            if hits > chance * count and _at_least(hits, count, chance) < _FALSE_ALARMS:
                share = (hits / count - chance) / (1 - chance)
                found.append(
                    f"{'all' if hits == count else f'about {share:.0%}'} of these {lang} authors "
                    "trained the model, so a score on them runs high and tests nothing; "
                    "`evaluate -m MODEL` and `train --scores` have their held-out answers"
                )
        return found


def _at_least(hits: int, trials: int, chance: float) -> float:
    """The binomial tail, without SciPy, whose import would double a short run."""
    counts = np.arange(1, trials + 1)
    steps = np.log((trials - counts + 1) / counts * chance / (1 - chance))
    return float(np.exp(trials * np.log1p(-chance) + steps.cumsum()[hits - 1 :]).sum())


def _digest(author: Author) -> int | None:
    """The same before and after a model masks a timeline or drops its retweets."""
    own = sorted({mask(tweet) for tweet in author.tweets if tweet and not is_retweet(tweet)})
    digest = hashlib.sha256("\0".join(own).encode(errors="replace")).digest()
    return int.from_bytes(digest[:8]) if own else None
