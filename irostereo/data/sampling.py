"""Samples that need no seed."""

import math
from collections.abc import Sequence
from typing import TypeVar

Item = TypeVar("Item")


def evenly_spaced(items: Sequence[Item], most: int) -> Sequence[Item]:
    """At most so many of `items`, from the first on, spread over all of them."""
    return items[:: math.ceil(len(items) / most) or 1]
