"""Progress as a bar in a terminal or a notebook, and as plain lines in a log."""

import logging
import os
import sys
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

log = logging.getLogger("irostereo")

SECONDS_BETWEEN_LINES = 15.0
SECONDS_BEFORE_BAR = 1.0
# Shares add up to 1 only roughly.
_FINISHED = 0.999999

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


def is_watched() -> bool:
    """Whether stderr can redraw a line. tqdm draws nothing in a terminal that has no size."""
    try:
        return "ipykernel" in sys.modules or all(os.get_terminal_size(sys.stderr.fileno()))
    except (OSError, AttributeError, ValueError):
        return False


def above_bars() -> AbstractContextManager[object]:
    """For writing a line to stderr without tearing a bar."""
    if not is_watched():
        return nullcontext()
    from tqdm import tqdm

    cleared: AbstractContextManager[object] = tqdm.external_write_mode(sys.stderr)
    return cleared


class Progress:
    """An `Advance` that shows the share done and the time left."""

    def __init__(self, title: str) -> None:
        self.title = title
        self._done = 0.0
        self._last_line = time.monotonic()
        self._first: tuple[float, float] | None = None
        self._is_watched = is_watched()
        self._bar: Any = None

    def __call__(self, share: float) -> None:
        self._done += share
        now = time.monotonic()
        # The pace is taken from the first report on, as one-off work may come before it.
        started, done_then = self._first = self._first or (now, self._done)
        if self._is_watched:
            self._draw(now - started)
        elif done_then < self._done < 0.995 and now - self._last_line >= SECONDS_BETWEEN_LINES:
            self._last_line = now
            left = (now - started) * (1 - self._done) / (self._done - done_then)
            log.info("%s: %.0f%%, about %s left", self.title, 100 * self._done, duration(left))

    def _draw(self, seconds: float) -> None:
        if self._bar is None and seconds >= SECONDS_BEFORE_BAR and self._done < _FINISHED:
            from tqdm import tqdm  # slow to import, and a quick step needs no bar

            shape = "{l_bar}{bar}| {remaining} left"
            self._bar = tqdm(
                desc=self.title, total=1, initial=self._done, bar_format=shape, leave=False
            )
        if self._bar is not None:
            self._bar.update(min(self._done, _FINISHED) - self._bar.n)
            if self._done >= _FINISHED:
                self._bar.close()
