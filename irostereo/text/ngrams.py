"""Word and character n-grams as 32-bit hashes.

Rolling the hashes in NumPy is what makes the linear systems fast, and a saved vocabulary of hashes
holds no readable text. Saved models depend on these exact values.
"""

import re
import zlib
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from irostereo.store import Array

_WORD = re.compile(r"\w+|[^\w\s]")
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class Symbols(NamedTuple):
    """An author's words or characters in order, as numbers."""

    codes: Array
    tweet: Array
    """The tweet that each symbol is in."""


class Counts(NamedTuple):
    hashes: Array
    """Ascending, without repeats."""
    counts: Array

    def dampened(self) -> "Counts":
        return Counts(self.hashes, 1 + np.log(self.counts))


def _symbols(codes: Array, lengths: list[int]) -> Symbols:
    return Symbols(codes, np.repeat(np.arange(len(lengths), dtype=np.int32), lengths))


def words(texts: Sequence[str]) -> Symbols:
    """Lower-cased words; each punctuation mark or emoji is a word too."""
    found = [_WORD.findall(text.lower()) for text in texts]
    codes = map(zlib.crc32, " ".join(chain.from_iterable(found)).encode().split())
    return _symbols(np.fromiter(codes, dtype=np.uint32), [len(tweet) for tweet in found])


def characters(texts: Sequence[str]) -> Symbols:
    """Characters, between markers that let n-grams see how a tweet starts and ends."""
    joined = "".join(f"\x02{text}\x03" for text in texts)
    codes = np.frombuffer(joined.encode("utf-32-le"), dtype="<u4")
    return _symbols(codes, [len(text) + 2 for text in texts])


def ngrams(symbols: Symbols, shortest: int, longest: int) -> Symbols:
    """Every n-gram that lies within one tweet."""
    codes, tweet = symbols
    state = np.ones(len(codes) + 1, dtype=np.uint64)
    hashes, owners = [], []
    for size in range(1, longest + 1):
        state = state[:-1]
        state += codes[size - 1 :]
        state *= _MULTIPLIER
        state ^= state >> np.uint64(29)
        if size >= shortest:
            first_tweet = tweet[: len(state)]
            inside = first_tweet == tweet[size - 1 :]
            hashes.append((state >> np.uint64(32)).astype(np.uint32)[inside])
            owners.append(first_tweet[inside])
    return Symbols(np.concatenate(hashes), np.concatenate(owners))


def count(symbols: Symbols) -> Counts:
    hashes, counts = np.unique(symbols.codes, return_counts=True)
    return Counts(hashes, counts.astype(np.float32))


def owners_by_hash(symbols: Symbols) -> tuple[Array, Array]:
    """The tweet of every occurrence, grouped by ascending hash, and the size of each group."""
    # One sort of both in a single number is several times faster than an argsort.
    packed = np.sort(
        symbols.codes.astype(np.uint64) << np.uint64(32) | symbols.tweet.astype(np.uint64)
    )
    hashes = packed >> np.uint64(32)
    starts = np.flatnonzero(np.append(len(hashes) > 0, hashes[1:] != hashes[:-1]))
    return packed.astype(np.int32), np.diff(starts, append=len(hashes))
