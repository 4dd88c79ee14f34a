"""Finds hashes in a vocabulary."""

import numpy as np

from irostereo.store import Array

_BUCKETS_PER_HASH = 4


def look_up(vocabulary: Array, hashes: Array) -> tuple[Array, Array]:
    """Which `hashes` the ascending `vocabulary` has, and where it has those."""
    places = np.searchsorted(vocabulary, hashes)
    known = places < len(vocabulary)
    if len(vocabulary):
        known &= vocabulary.take(places, mode="clip") == hashes
    return known, places[known]


class HashIndex:
    """For an ascending vocabulary that is asked often. Hashes are spread evenly, so their leading
    bits give the place of most, in half the time that `look_up` takes."""

    def __init__(self, vocabulary: Array) -> None:
        bits = (_BUCKETS_PER_HASH * len(vocabulary)).bit_length()
        self._vocabulary, self._shift = vocabulary, 32 - bits
        sizes = np.bincount(vocabulary >> self._shift, minlength=2**bits)
        self._firsts = (sizes.cumsum() - sizes).astype(np.int32)

    def find(self, hashes: Array) -> tuple[Array, Array]:
        """The numbers of the `hashes` that the vocabulary has, and where it has those."""
        places = self._firsts.take(hashes >> self._shift).astype(np.intp)
        found = self._vocabulary.take(places, mode="clip")
        further = np.flatnonzero(found < hashes)
        places[further] = searched = np.searchsorted(self._vocabulary, hashes.take(further))
        found[further] = self._vocabulary.take(searched, mode="clip")
        known = np.flatnonzero(found == hashes)
        return known, places.take(known)
