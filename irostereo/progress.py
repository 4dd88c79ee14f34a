"""Progress as plain log lines, which read as well in TIRA's log window as in a terminal."""

import logging
import time
from collections.abc import Callable
from typing import NamedTuple

log = logging.getLogger("irostereo")

SECONDS_BETWEEN_LINES = 15.0

Advance = Callable[[float], None]
"""Told, again and again, which further share of a step has been done. The shares add up to 1."""


class Epoch(NamedTuple):
    """One point of a learning curve."""

    loss: float
    validation_score: float | None


def unreported(share: float) -> None:
    """The `Advance` of a step that nobody watches."""


def scaled(advance: Advance, weight: float) -> Advance:
    """The `Advance` of a part that makes up `weight` of the whole."""
    return lambda share: advance(share * weight)


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    if seconds < 90 * 60:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h"


class Progress:
    """An `Advance` that logs the share done and the time left."""

    def __init__(self, title: str) -> None:
        self.title = title
        self._done = 0.0
        self._last_line = time.monotonic()
        self._first: tuple[float, float] | None = None

    def __call__(self, share: float) -> None:
        self._done += share
        now = time.monotonic()
        # The pace is taken from the first report on, as one-off work may come before it.
        started, done_then = self._first = self._first or (now, self._done)
        if done_then < self._done < 0.995 and now - self._last_line >= SECONDS_BETWEEN_LINES:
            self._last_line = now
            left = (now - started) * (1 - self._done) / (self._done - done_then)
            log.info("%s: %.0f%%, about %s left", self.title, 100 * self._done, duration(left))
