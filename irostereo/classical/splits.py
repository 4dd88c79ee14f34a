"""Random splits that keep the share of each class."""

import numpy as np

from irostereo.store import Array


def stratified_parts(truth: Array, parts: int, seed: int) -> Array:
    """Deal each class out at random into `parts` parts of nearly equal size."""
    shuffled = np.random.default_rng(seed).permutation(len(truth))
    by_class = shuffled[np.argsort(truth[shuffled], kind="stable")]
    assigned = np.empty(len(truth), dtype=np.int64)
    assigned[by_class] = np.arange(len(truth)) % parts
    return assigned
