"""What runs jobs, and the simplest such thing: this process."""

from collections.abc import Callable, Iterable, Iterator
from typing import Generic, Protocol, TypeVar

from irostereo.progress import Advance

State = TypeVar("State")
State_co = TypeVar("State_co", covariant=True)
Job = TypeVar("Job")
Result = TypeVar("Result")


class Workers(Protocol[State_co]):
    """Each worker has a copy of some state, in which it keeps what it has loaded."""

    @property
    def count(self) -> int: ...

    def map(
        self, work: Callable[[State_co, Job, Advance], Result], jobs: Iterable[tuple[Job, Advance]]
    ) -> Iterator[Result]:
        """The results, in order. A job may be run again after its worker has died."""


class ThisProcess(Generic[State]):
    """`Workers` with the caller as the only one."""

    count = 1

    def __init__(self, state: State) -> None:
        self._state = state

    def map(
        self, work: Callable[[State, Job, Advance], Result], jobs: Iterable[tuple[Job, Advance]]
    ) -> Iterator[Result]:
        return (work(self._state, job, advance) for job, advance in jobs)
