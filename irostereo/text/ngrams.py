"""Word and character n-grams as 32-bit hashes.

Rolling the hashes in NumPy is what makes the linear systems fast, and a saved vocabulary of hashes
holds no readable text. Saved models depend on these exact values.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from irostereo.store import Array
from irostereo.text.words import Words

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


def words(texts: Sequence[str]) -> Symbols:
    """Lower-cased words; each punctuation mark or emoji is a word too."""
    found = Words.find(texts)
    return Symbols(found.checksums(), found.tweet)


def characters(texts: Sequence[str]) -> Symbols:
    """Characters, between markers that let n-grams see how a tweet starts and ends."""
    marked = "".join([f"\x02{text}\x03" for text in texts])
    sizes = np.fromiter(map(len, texts), np.intp, len(texts)) + 2
    tweet = np.repeat(np.arange(len(texts), dtype=np.int32), sizes)
    return Symbols(np.frombuffer(marked.encode("utf-32-le"), dtype="<u4"), tweet)


def _rolled(symbols: Symbols, shortest: int, longest: int) -> Iterator[tuple[Array, Array]]:
    """For each size, the hash that starts at each symbol, and whether it lies within one tweet."""
    codes, tweet = symbols.codes.astype(np.uint64), symbols.tweet
    state = np.ones(len(codes) + 1, dtype=np.uint64)
    for size in range(1, longest + 1):
        state = state[:-1]
        state += codes[size - 1 :]
        state *= _MULTIPLIER
        state ^= state >> np.uint64(29)
        if size >= shortest:
            hashes = (state >> np.uint64(32)).astype(np.uint32)
            yield hashes, tweet[: len(state)] == tweet[size - 1 :]


def ngrams(symbols: Symbols, shortest: int, longest: int) -> Symbols:
    """Every n-gram that lies within one tweet."""
    by_size = [
        (hashes[inside], symbols.tweet[: len(inside)][inside])
        for hashes, inside in _rolled(symbols, shortest, longest)
    ]
    return Symbols(*map(np.concatenate, zip(*by_size, strict=True)))


def count_ngrams(symbols: Symbols, shortest: int, longest: int) -> Counts:
    """The `count` of the `ngrams`, sooner for not noting their tweets."""
    by_size = [hashes[inside] for hashes, inside in _rolled(symbols, shortest, longest)]
    return _count_in_place(np.concatenate(by_size))


def spell(
    texts: Sequence[str], unit: str, shortest: int, longest: int, wanted: Array
) -> dict[int, str]:
    """The text of those `wanted` hashes that occur in `texts`, as n-grams of "words" or else of
    characters. These show a tweet's start and end as brackets, and a space as an open box."""
    parts: Sequence[str]
    if unit == "words":
        found = Words.find(texts)
        symbols, gap, parts = Symbols(found.checksums(), found.tweet), " ", found.texts()
    else:
        symbols, gap = characters(texts), ""
        parts = "".join(f"⟦{text}⟧" for text in texts).replace(" ", "␣")
    # Few are wanted, so their leading bits rule out most of the others.
    may_be_wanted = np.zeros(2**16, dtype=bool)
    may_be_wanted[wanted >> 16] = True
    spelt: dict[int, str] = {}
    for size, (rolled, inside) in enumerate(_rolled(symbols, shortest, longest), shortest):
        starts = np.flatnonzero(inside & may_be_wanted.take(rolled >> 16))
        hashes, first = np.unique(rolled[starts], return_index=True)
        is_wanted = np.isin(hashes, wanted, assume_unique=True)
        places = zip(hashes[is_wanted].tolist(), starts[first[is_wanted]].tolist(), strict=True)
        spelt |= {code: gap.join(parts[start : start + size]) for code, start in places}
    return spelt


def count(symbols: Symbols) -> Counts:
    return _count_in_place(symbols.codes.copy())


def distinct(hashes: Array) -> Array:
    """As `np.unique`, which takes ten times as long, since it hashes before it sorts."""
    return _count_in_place(hashes.copy()).hashes


def _count_in_place(hashes: Array) -> Counts:
    hashes.sort()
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
    is_edge = np.ones(len(ascending) + 1, dtype=bool)
    np.not_equal(ascending[1:], ascending[:-1], out=is_edge[1:-1])
    edges = np.flatnonzero(is_edge)
    return edges[:-1], edges[1:] - edges[:-1]
