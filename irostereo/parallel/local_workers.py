"""Workers on this machine's cores: the caller, joined by child processes once that pays."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Any, Generic

from irostereo.errors import WorkerError
from irostereo.parallel.child import Child
from irostereo.parallel.workers import Job, Result, State
from irostereo.progress import Advance, unreported

# Somewhat more than a child takes to start.
SECONDS_WORTH_A_CHILD = 0.3
# Beyond this, the caller's own part, such as writing the results, sets the pace.
_MOST_WORKERS = 8
_JOBS_AHEAD = 4


@dataclass
class _Task:
    work: Callable[[Any, Any, Advance], Any]
    job: Any
    advance: Advance
    is_over: threading.Event = field(default_factory=threading.Event)
    result: list[Any] = field(default_factory=list)
    """As `Child.ask` gives it."""
    fatal_status: int | None = None
    """The exit status of the child that died on it."""


class LocalWorkers(Generic[State]):
    """`Workers` that never wait for a child to start, so a small job loses nothing.

    A job that raises an exception in a child is run again here, where it raises the real one.
    """

    def __init__(self, state: State, cores: int) -> None:
        self.count = min(cores, _MOST_WORKERS)
        self._state = state
        self._waiting: SimpleQueue[_Task | None] = SimpleQueue()
        self._children: dict[Child, threading.Thread] = {}
        self._seconds_here: float | None = None

    def map(
        self, work: Callable[[State, Job, Advance], Result], jobs: Iterable[tuple[Job, Advance]]
    ) -> Iterator[Result]:
        unread = (_Task(work, job, advance) for job, advance in jobs)
        undelivered: deque[_Task] = deque()
        while True:
            # Bounded, so that one slow job cannot make the whole dataset pile up behind it.
            room = _JOBS_AHEAD * (len(self._children) + 2) - len(undelivered)
            for task in islice(unread, room):
                undelivered.append(task)
                self._waiting.put(task)
            if not undelivered:
                return
            if undelivered[0].is_over.is_set() or not self._run_one_here():
                yield self._result(undelivered.popleft())

    def close(self) -> None:
        for child in self._children:
            child.kill()
            self._waiting.put(None)
        for child, thread in self._children.items():
            thread.join()
            child.close()

    def _result(self, task: _Task) -> Any:
        # With a timeout, since Windows lets no Ctrl-C through an endless wait.
        while not task.is_over.wait(0.2):
            pass
        if task.fatal_status is not None:
            raise WorkerError(
                f"a worker process died with status {task.fatal_status}, perhaps for want of "
                "memory; with OMP_NUM_THREADS=1, none is started"
            )
        task.advance(1)
        return task.result[0] if task.result else task.work(self._state, task.job, unreported)

    def _run_one_here(self) -> bool:
        try:
            task = self._waiting.get_nowait()
        except Empty:
            return False
        assert task
        started = time.perf_counter()
        task.result = [task.work(self._state, task.job, unreported)]
        task.is_over.set()
        self._grow(time.perf_counter() - started)
        return True

    def _grow(self, seconds: float) -> None:
        """By the work that is done and that is in sight. The first job pays for loading."""
        if self._seconds_here is None:
            self._seconds_here = 0
            return
        self._seconds_here += seconds
        in_sight = seconds * self._waiting.qsize()
        while in_sight and len(self._children) + 1 < self.count:
            if self._seconds_here + in_sight < SECONDS_WORTH_A_CHILD * (len(self._children) + 1):
                return
            try:
                child = Child()
            except OSError:
                # Such as a limit on processes. Those that there are do the work.
                self.count = len(self._children) + 1
                return
            thread = threading.Thread(target=self._feed, args=(child,), daemon=True)
            thread.start()
            self._children[child] = thread

    def _feed(self, child: Child) -> None:
        """A child that cannot start, or cannot do a job, leaves the rest to the others."""
        with suppress(Exception):
            is_fit = child.start(self._state)
            while is_fit and (task := self._waiting.get()):
                try:
                    task.result = child.ask((task.work, task.job))
                except (EOFError, OSError):
                    task.fatal_status = child.close()
                finally:
                    task.is_over.set()
                is_fit = bool(task.result)
        child.kill()
