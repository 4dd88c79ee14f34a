import io
import logging
import os
import pty
import sys
import termios
from functools import partial

import pytest

from irostereo import progress


@pytest.mark.parametrize("place", ["terminal", "notebook", "log", "no size"])
def test_a_bar_where_it_can_be_redrawn_and_lines_elsewhere(place, monkeypatch, caplog, request):
    stderr = io.StringIO()
    if place in ("terminal", "no size"):
        ends = pty.openpty()
        for end in ends:
            request.addfinalizer(partial(os.close, end))
        termios.tcsetwinsize(ends[1], (24, 80) if place == "terminal" else (0, 0))
        stderr.fileno = lambda: ends[1]
    monkeypatch.setattr(sys, "stderr", stderr)
    if place == "notebook":
        monkeypatch.setitem(sys.modules, "ipykernel", sys)
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", 0)
    monkeypatch.setattr(progress, "SECONDS_BEFORE_BAR", 0)
    caplog.set_level(logging.INFO, "irostereo")
    advance = progress.Progress("reading")
    for _ in range(10):
        advance(0.1)
    if place in ("log", "no size"):
        assert (stderr.getvalue(), caplog.messages[0]) == ("", "reading: 20%, about 0 s left")
    else:
        first, *_, last = stderr.getvalue().strip("\r").split("\r")
        assert first.startswith("reading:  10%|")
        assert (last.strip(), caplog.messages) == ("", [])
