"""Finds timelines that are copies or near-copies of each other."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from irostereo.data.authors import Author
from irostereo.store import Array
from irostereo.text.masking import mask

# Fewer may be stock phrases, and count only if they are three quarters of both timelines.
_TELLING_TWEETS = 5
_AUTHORS_AT_ONCE = 256


def originals(authors: Sequence[Author]) -> Array:
    """For each author, the first one that a chain of near-copies leads to: mostly itself.

    Timelines are near-copies if over half of the shorter one's distinct tweets are in the other,
    whatever their links, mentions and letter case.
    """
    distinct = [
        np.array(list({hash(mask(tweet, ("USER", "URL")).lower()) for tweet in author.tweets}))
        for author in authors
    ]
    sizes = np.array(list(map(len, distinct)))
    _, tweets = np.unique(np.concatenate(distinct), return_inverse=True)
    has = sparse.csr_array((np.ones(len(tweets), np.int32), tweets, np.r_[0, sizes.cumsum()]))
    by_tweet = has.T.tocsr()
    links = []
    for start in range(0, len(authors), _AUTHORS_AT_ONCE):
        pairs = (has[start : start + _AUTHORS_AT_ONCE] @ by_tweet).tocoo()
        shorter, longer = np.sort([sizes[start + pairs.row], sizes[pairs.col]], axis=0)
        shared = pairs.data
        pairs.data = np.where(
            shared >= _TELLING_TWEETS, 2 * shared > shorter, 4 * shared >= 3 * longer
        )
        pairs.eliminate_zeros()
        links.append(pairs)
    _, groups = connected_components(sparse.vstack(links), directed=False)
    return np.asarray(np.unique(groups, return_index=True)[1][groups])
