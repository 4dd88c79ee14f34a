"""Finds a timeline's words, and the CRC-32 of each, in NumPy.

That is over twice as fast as splitting the text and calling zlib for each word.
"""

import zlib
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple, Self

import numpy as np

from irostereo.store import Array

_SPACE, _MARK, _LETTER, _TAIL = range(4)
_LONGEST_IN_TABLE = 32


def _kinds(text: str) -> Array:
    characters = np.frombuffer(text.encode("utf-32-le"), dtype="<U1")
    in_word = np.strings.isalnum(characters) | (characters == "_")
    return np.where(in_word, _LETTER, np.where(np.strings.isspace(characters), _SPACE, _MARK))


_ASCII_KINDS = bytes(_kinds(bytes(range(128)).decode()).tolist()).ljust(256)


@cache
def _checksum_tables() -> tuple[Array, Array]:
    """A CRC is linear: that of as many zero bytes, XOR a term for each byte and how many follow."""
    of_zeros = np.array([zlib.crc32(bytes(size)) for size in range(_LONGEST_IN_TABLE + 1)])
    terms = [np.array([zlib.crc32(bytes([byte])) for byte in range(256)]) ^ of_zeros[1]]
    while len(terms) < _LONGEST_IN_TABLE:
        terms.append(terms[-1] >> 8 ^ terms[0][terms[-1] & 255])
    return of_zeros.astype(np.uint32), np.concatenate(terms).astype(np.uint32)


class Words(NamedTuple):
    """Lower-cased words, as places in UTF-8. Each punctuation mark or emoji is a word too."""

    content: bytes
    starts: Array
    stops: Array
    tweet: Array
    """The tweet that each word is in."""

    @classmethod
    def find(cls, texts: Sequence[str]) -> Self:
        encoded = [text.lower().encode() for text in texts]
        content = b" ".join([b"", *encoded, b""])
        kinds = np.frombuffer(bytearray(content).translate(_ASCII_KINDS), np.uint8)
        if not content.isascii():
            values = np.frombuffer(content, np.uint8)
            wide = np.flatnonzero(values > 127)
            is_first = values[wide] >= 0b11000000
            own = _kinds(values[wide].tobytes().decode())[is_first.cumsum() - 1]
            kinds[wide] = np.where((own == _MARK) & ~is_first, _TAIL, own)
        before, here = kinds[:-1], kinds[1:]
        is_edge = (here != _TAIL) & ((here != _LETTER) | (before != _LETTER))
        starts = np.flatnonzero(is_edge & (here != _SPACE)) + 1
        stops = np.flatnonzero(is_edge & (before != _SPACE)) + 1
        edges = np.searchsorted(starts, np.cumsum([0, *(len(text) + 1 for text in encoded)]))
        tweet = np.repeat(np.arange(len(texts), dtype=np.int32), np.diff(edges))
        return cls(content, starts, stops, tweet)

    def texts(self) -> list[str]:
        places = zip(self.starts.tolist(), self.stops.tolist(), strict=True)
        return [self.content[start:stop].decode() for start, stop in places]

    def checksums(self) -> Array:
        of_zeros, terms = _checksum_tables()
        values, sizes = np.frombuffer(self.content, np.uint8), self.stops - self.starts
        # The spaces before a word are counted as if they were in it, and then left out.
        following = np.repeat(self.stops - 1, np.diff(self.stops, prepend=0))
        following -= np.arange(len(following))
        following <<= 8
        following += values[: len(following)]
        running = np.bitwise_xor.accumulate(terms.take(following, mode="clip"))
        checksums: Array = running.take(self.stops - 1) ^ running.take(self.starts - 1)
        checksums ^= of_zeros.take(sizes, mode="clip")
        for at in np.flatnonzero(sizes > _LONGEST_IN_TABLE):
            checksums[at] = zlib.crc32(self.content[self.starts[at] : self.stops[at]])
        return checksums
