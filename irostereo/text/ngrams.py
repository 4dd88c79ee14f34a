"""Word and character n-grams as 32-bit hashes.

Rolling the hashes in NumPy is what makes the linear systems fast, and a saved vocabulary of hashes
holds no readable text. Saved models depend on these exact values.
"""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from irostereo.store import Array

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class Symbols(NamedTuple):
    """An author's words or characters in order, as numbers."""

    codes: Array
    tweet: Array
    """The tweet that each symbol is in."""


class Counts(NamedTuple):
    """How often each hash occurs in one document."""

    hashes: Array
    """Ascending, without repeats."""
    counts: Array

    def dampened(self) -> "Counts":
        return Counts(self.hashes, 1 + np.log(self.counts))


def _code_points(texts: list[str]) -> Symbols:
    codes = np.frombuffer("".join(texts).encode("utf-32-le"), dtype="<u4")
    return Symbols(codes, np.repeat(np.arange(len(texts), dtype=np.int32), list(map(len, texts))))


def _kinds(letters: Array) -> tuple[Array, Array]:
    """Which code points can be part of a word, and which are not white space."""
    text = letters.view("<U1")
    return np.strings.isalnum(text) | (text == "_"), ~np.strings.isspace(text)


_LATIN_KINDS = _kinds(np.arange(256, dtype="<u4"))


def words(texts: Sequence[str]) -> Symbols:
    """Lower-cased words; each punctuation mark or emoji is a word too."""
    found, tweet = _split(texts)
    return Symbols(np.fromiter(map(zlib.crc32, found), np.uint32, len(found)), tweet)


def _split(texts: Sequence[str]) -> tuple[list[bytes], Array]:
    """The words in UTF-8, and the tweet that each is in."""
    letters, tweet = _code_points([f" {text.lower()}" for text in texts])
    in_word, visible = (kind.take(letters, mode="clip") for kind in _LATIN_KINDS)
    rare = np.flatnonzero(letters > 255)
    in_word[rare], visible[rare] = _kinds(letters.take(rare))
    starts = visible & ~(in_word & np.roll(in_word, 1))
    # With a space before every word, one split finds them all, sooner than a pattern would.
    spaced = np.full(len(letters) + starts.sum(), ord(" "), dtype="<u4")
    places = np.flatnonzero(visible)
    spaced[places + starts.cumsum(dtype=np.int32).take(places)] = letters.take(places)
    return spaced.tobytes().decode("utf-32-le").encode().split(), tweet[starts]


def characters(texts: Sequence[str]) -> Symbols:
    """Characters, between markers that let n-grams see how a tweet starts and ends."""
    return _code_points([f"\x02{text}\x03" for text in texts])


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


def spell(
    texts: Sequence[str], unit: str, shortest: int, longest: int, wanted: Array
) -> dict[int, str]:
    """The text of those `wanted` hashes that occur in `texts`, as n-grams of "words" or else of
    characters. These show a tweet's start and end as brackets, and a space as an open box."""
    if unit == "words":
        symbols, gap, parts = words(texts), " ", [word.decode() for word in _split(texts)[0]]
    else:
        symbols, gap = characters(texts), ""
        parts = [part for text in texts for part in ("⟦", *text.replace(" ", "␣"), "⟧")]
    spelt: dict[int, str] = {}
    for size in range(shortest, min(longest, len(parts)) + 1):
        starts = np.flatnonzero(symbols.tweet[: len(parts) - size + 1] == symbols.tweet[size - 1 :])
        hashes, first = np.unique(ngrams(symbols, size, size).codes, return_index=True)
        is_wanted = np.isin(hashes, wanted, assume_unique=True)
        places = zip(hashes[is_wanted].tolist(), starts[first[is_wanted]].tolist(), strict=True)
        spelt |= {code: gap.join(parts[start : start + size]) for code, start in places}
    return spelt


def count(symbols: Symbols) -> Counts:
    hashes = np.sort(symbols.codes)
    starts, counts = _runs(hashes)
    return Counts(hashes.take(starts), counts.astype(np.float32))


def added(first: Counts, second: Counts) -> Counts:
    """The counts of two texts together."""
    places = np.searchsorted(first.hashes, second.hashes)
    is_known = places < len(first.hashes)
    is_known[is_known] = first.hashes[places[is_known]] == second.hashes[is_known]
    counts = first.counts.copy()
    counts[places[is_known]] += second.counts[is_known]
    is_new = ~is_known
    return Counts(
        np.insert(first.hashes, places[is_new], second.hashes[is_new]),
        np.insert(counts, places[is_new], second.counts[is_new]),
    )


def owners_by_hash(symbols: Symbols) -> tuple[Array, Array]:
    """The tweet of every occurrence, grouped by ascending hash, and the size of each group."""
    # One sort of both in a single number is several times faster than an argsort.
    packed = np.sort(
        symbols.codes.astype(np.uint64) << np.uint64(32) | symbols.tweet.astype(np.uint64)
    )
    return packed.astype(np.int32), _runs(packed >> np.uint64(32))[1]


def _runs(ascending: Array) -> tuple[Array, Array]:
    """Where each run of equal values starts, and its length."""
    starts = np.flatnonzero(np.append(len(ascending) > 0, ascending[1:] != ascending[:-1]))
    return starts, np.diff(starts, append=len(ascending))
