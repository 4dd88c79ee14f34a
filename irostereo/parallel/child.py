"""A worker process, and the two pipes that lead to it.

multiprocessing and loky need /dev/shm for their locks, and the first runs the caller's script
again. This starts a plain interpreter, which ends as soon as its input does, however the parent
went away.
"""

import os
import pickle
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import IO, Any, cast

from irostereo.progress import unreported

_START = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
_LENGTH_BYTES = 8


def can_start() -> bool:
    """In a frozen or an embedding program, `sys.executable` is that program."""
    return Path(sys.executable or "").name.lower().startswith("python")


class Child:
    """The parent's end. Once the process is gone, `ask` raises `EOFError` or `OSError`."""

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-c", _START, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**os.environ, **_ONE_THREAD},
            # Ctrl-C is for the parent alone. The first is POSIX's way, the other Windows's.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self._input = cast(IO[bytes], self._process.stdin)
        self._output = cast(IO[bytes], self._process.stdout)

    def start(self, state: object) -> bool:
        """Whether it runs this very copy of the package, and has nothing else on its output."""
        greeting = _greeting()
        return self._output.read(len(greeting)) == greeting and bool(self.ask(state))

    def ask(self, message: object) -> list[Any]:
        """The result alone in a list, which is empty if the work raised an exception."""
        _send(self._input, pickle.dumps(message))
        return cast(list[Any], pickle.loads(_receive(self._output)))

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> int:
        """Returns the exit status."""
        self.kill()
        for pipe in (self._input, self._output):
            with suppress(OSError):
                pipe.close()
        return self._process.wait()


def serve() -> None:
    """The child's end. Its first message is the state, and each other one is work and a job."""
    # Moved out of the way, so that nothing that the work prints or reads can touch them.
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for number in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), number)
    messages: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=(requests, messages), daemon=True).start()
    answers.write(_greeting())
    answers.flush()
    state = pickle.loads(messages.get())
    _send(answers, pickle.dumps([True]))
    while True:
        try:
            work, job = pickle.loads(messages.get())
            answer = pickle.dumps([work(state, job, unreported)])
        except Exception:
            answer = pickle.dumps([])
        _send(answers, answer)


def _listen(requests: IO[bytes], messages: SimpleQueue[bytes]) -> None:
    """In a thread, so that the parent's end is noticed in the middle of a job too."""
    try:
        while True:
            messages.put(_receive(requests))
    finally:
        os._exit(0)


def _greeting() -> bytes:
    return os.fsencode(__file__)


def _send(pipe: IO[bytes], content: bytes) -> None:
    pipe.write(len(content).to_bytes(_LENGTH_BYTES))
    pipe.write(content)
    pipe.flush()


def _receive(pipe: IO[bytes]) -> bytes:
    size = int.from_bytes(pipe.read(_LENGTH_BYTES))
    content = pipe.read(size)
    if not 0 < size == len(content):
        raise EOFError
    return content
