"""Re-segmentation: an author's tweets become overlapping windows that an encoder can read.

A *passage* is what the encoder reads in one go. A *segment* is what a member classifies. Either a
segment is one passage that runs across tweets, as in Yu et al., or every tweet is a passage and a
segment is a window of them, which lets a frozen encoder read each token just once.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate, chain, groupby
from operator import itemgetter
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from irostereo.data.settings import Settings

Tokenize = Callable[[list[str]], list[list[int]]]
"""Texts to token ids, without start and end tokens."""

MARKER_TOKENS = 2

_BLOCK_CHARACTERS = 120_000
_TWEET_OVERHEAD = 8


class Segments(Settings):
    """How a timeline is cut into windows."""

    encode: Literal["segment", "tweet"] = "segment"
    unit: Literal["words", "tokens"] = "words"
    length: PositiveInt = 500
    overlap: NonNegativeInt = 128
    max_tokens: Annotated[int, Field(ge=8)] = 500
    reshuffle: bool = False

    @model_validator(mode="after")
    def _windows_advance(self) -> Self:
        if self.overlap >= self.length:
            raise ValueError(f"overlap ({self.overlap}) must be less than length ({self.length})")
        if self.reshuffle and self.encode != "tweet":
            raise ValueError('reshuffle needs encode = "tweet"')
        return self


def windows(sizes: Sequence[int], length: int, overlap: int) -> list[range]:
    """Cover items of the given sizes with runs of at most `length` that share at most `overlap`.

    The last run reaches back to be full, so nothing is dropped and no window is a scrap.
    An item larger than `length` gets a window to itself.
    """
    edges = [0, *accumulate(sizes)]
    found: list[range] = []
    start = stop = 0
    while stop < len(sizes):
        # Give up overlap, if need be, to take in at least one new item.
        start = min(max(start, bisect_left(edges, edges[stop + 1] - length)), stop)
        stop = max(bisect_right(edges, edges[start] + length) - 1, stop + 1)
        if stop == len(sizes):
            start = min(start, bisect_left(edges, edges[stop] - length))
        found.append(range(start, stop))
        start = bisect_left(edges, edges[stop] - overlap)
    return found


def group_passages(
    sizes: Sequence[int], length: int, overlap: int, order: Sequence[int] | None = None
) -> list[list[int]]:
    """The passage numbers of each segment, with the passages taken in `order`."""
    order = range(len(sizes)) if order is None else order
    runs = windows([sizes[place] for place in order], length, overlap)
    return [list(order[run.start : run.stop]) for run in runs]


def blocks(texts: Sequence[str], characters: int = _BLOCK_CHARACTERS) -> list[Sequence[str]]:
    """An ordinary timeline whole, and a huge one in similar parts that each fit in memory."""
    sizes = [len(text) + _TWEET_OVERHEAD for text in texts]
    share = sum(sizes) / math.ceil(sum(sizes) / characters)
    parts = (int(before // share) for before in accumulate(sizes, initial=0))
    runs = groupby(zip(parts, texts, strict=False), key=itemgetter(0))
    return [[text for _, text in run] for _, run in runs]


class Passages(NamedTuple):
    """The token ids that the encoder reads in one go, for a whole document."""

    tokens: list[list[int]]
    sizes: list[int]
    """What each passage takes up of a segment's length."""
    parts: Sequence[int] = ()
    """Where each tweet is encoded alone, how many passages each became."""


def cut_passages(texts: Sequence[str], settings: Segments, tokenize: Tokenize) -> Passages:
    """`texts` are normalised tweets. Passages leave room for the start and end tokens."""
    room = settings.max_tokens - MARKER_TOKENS
    if settings.encode == "tweet":
        return _tweet_passages(texts, settings, tokenize, room)
    if settings.unit == "words":
        words = " ".join(texts).split()
        runs = windows([1] * len(words), settings.length, settings.overlap) or [range(0)]
        joined = [" ".join(words[run.start : run.stop]) for run in runs]
        tokens = [ids[:room] for ids in tokenize(joined)]
    else:
        spaced = [f" {text}" if place else text for place, text in enumerate(texts)]
        stream = list(chain.from_iterable(tokenize(spaced)))
        length = min(settings.length, room)
        runs = windows([1] * len(stream), length, min(settings.overlap, length - 1)) or [range(0)]
        tokens = [stream[run.start : run.stop] for run in runs]
    return Passages(tokens, [settings.length] * len(tokens))


def _tweet_passages(
    texts: Sequence[str], settings: Segments, tokenize: Tokenize, room: int
) -> Passages:
    tokens, sizes, counts = [], [], []
    for text, ids in zip(texts, tokenize(list(texts)), strict=True):
        parts = [ids[start : start + room] for start in range(0, len(ids), room)] or [[]]
        words_in_part = len(text.split()) // len(parts)
        tokens += parts
        counts.append(len(parts))
        sizes += [
            max(1, len(part) if settings.unit == "tokens" else words_in_part) for part in parts
        ]
    return Passages(tokens, sizes, counts)
