"""Finds hashes in a vocabulary."""

import numpy as np

from irostereo.store import Array


def look_up(vocabulary: Array, hashes: Array) -> tuple[Array, Array]:
    """Which `hashes` the ascending `vocabulary` has, and where it has those."""
    places = np.searchsorted(vocabulary, hashes)
    known = places < len(vocabulary)
    if len(vocabulary):
        known &= vocabulary.take(places, mode="clip") == hashes
    return known, places[known]
