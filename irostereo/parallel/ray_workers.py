"""Workers as Ray actors, which are replaced when they die."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, Generic

import ray
from ray.exceptions import RayActorError, RayError, RayTaskError

from irostereo.errors import ClusterError, DeviceError, IrostereoError
from irostereo.parallel.workers import Job, Result, State
from irostereo.progress import Advance, log, unreported

_ATTEMPTS = 3
_JOBS_AHEAD = 8
_SECONDS_TO_START = 180
# The matrices are small, so torch does more with several workers than with one on many cores.
_CORES_FOR_TORCH = 4


def shares(nodes: Sequence[Mapping[str, float]], device: str, cheap: bool) -> list[tuple[int, int]]:
    """The cores and GPUs of each worker, given each node's resources."""
    sizes = [(int(node.get("CPU", 0)), int(node.get("GPU", 0))) for node in nodes]
    if not cheap and device != "cpu":
        if found := [(cores // gpus, 1) for cores, gpus in sizes for _ in range(gpus)]:
            return [min(found)] * len(found)
        if device == "cuda":
            raise DeviceError("cannot use the GPU: the Ray cluster has none")
    # All alike, so that Ray can put any worker on any node.
    each = 1 if cheap else min([_CORES_FOR_TORCH, *(cores for cores, _ in sizes if cores)])
    if not (count := sum(cores // each for cores, _ in sizes)):
        raise ClusterError("the Ray cluster has no CPUs")
    return [(each, 0)] * count


class _Actor:
    def start(self, state: Any, folder: str, variables: dict[str, str]) -> None:
        os.environ.update(variables)
        with suppress(OSError):
            os.chdir(folder)
        self._state = state

    def run(self, work: Callable[[Any, Any, Advance], Any], job: Any) -> Any:
        return work(self._state, job, unreported)


class RayWorkers(Generic[State]):
    """`Workers` on all of a cluster's GPUs or cores."""

    def __init__(self, state: State, device: str, cheap: bool) -> None:
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        wanted = shares(nodes, device, cheap)
        self.count = len(wanted)
        self._cores, self._gpus = wanted[0]
        self._state = ray.put(state)
        self._idle: list[Any] = []
        # By the reference that is awaited: the actor, and its job's number unless it is starting.
        self._busy: dict[Any, tuple[Any, int | None]] = {}
        self._failed_starts = 0
        for _ in wanted:
            self._hire()
        log.info("Ray workers: %d; nodes: %d", self.count, len(nodes))

    def map(
        self, work: Callable[[State, Job, Advance], Result], jobs: Iterable[tuple[Job, Advance]]
    ) -> Iterator[Result]:
        unread = enumerate(jobs)
        unfinished: dict[int, tuple[Job, Advance]] = {}
        results: dict[int, Result] = {}
        deaths: Counter[int] = Counter()
        delivered = 0
        while True:
            # Bounded, so that one slow job cannot make the whole dataset pile up behind it.
            room = _JOBS_AHEAD * self.count - len(unfinished) - len(results)
            unfinished.update(islice(unread, min(room, 2 * self.count - len(unfinished))))
            running = {number for _, number in self._busy.values()}
            for number in sorted(unfinished.keys() - running)[: len(self._idle)]:
                actor = self._idle.pop()
                self._busy[actor.run.remote(work, unfinished[number][0])] = actor, number
            if delivered in results:
                yield results.pop(delivered)
                delivered += 1
                continue
            if not unfinished:
                return
            reference = self._next_finished()
            actor, finished = self._busy.pop(reference)
            try:
                result = _fetch(reference)
            except RayActorError as error:
                self._replace(actor, error, deaths, finished)
                continue
            self._idle.append(actor)
            if finished is not None:
                results[finished] = result
                unfinished.pop(finished)[1](1)

    def close(self) -> None:
        for actor in (*self._idle, *(actor for actor, _ in self._busy.values())):
            ray.kill(actor)

    def _hire(self) -> None:
        actor: Any = ray.remote(num_cpus=self._cores, num_gpus=self._gpus)(_Actor).remote()
        ours = {name: value for name, value in os.environ.items() if name.startswith("IROSTEREO_")}
        self._busy[actor.start.remote(self._state, os.path.realpath("."), ours)] = actor, None

    def _replace(self, actor: Any, error: Exception, deaths: Counter[int], job: int | None) -> None:
        ray.kill(actor)
        if job is None:
            self._failed_starts += 1
        else:
            deaths[job] += 1
        if _ATTEMPTS in deaths.values() or self._failed_starts >= _ATTEMPTS * self.count:
            raise ClusterError(
                "Ray workers keep dying; each node needs enough memory and this release of "
                f"irostereo. Ray says: {_last_line(error)}"
            ) from error
        log.warning("a Ray worker died; another takes over its work")
        # It gets work only once it has started, so a lost node holds nothing up.
        self._hire()

    def _next_finished(self) -> Any:
        all_starting = all(number is None for _, number in self._busy.values())
        timeout = _SECONDS_TO_START if all_starting else None
        finished, _ = ray.wait(list(self._busy), timeout=timeout)
        if not finished:
            raise ClusterError(
                f"no Ray worker started in {_SECONDS_TO_START} s; the cluster is busy or has lost "
                "its nodes"
            )
        return finished[0]


def _fetch(reference: Any) -> Any:
    """Our own errors are raised as they would be in this process."""
    try:
        return ray.get(reference)
    except RayTaskError as error:
        if isinstance(error.cause, IrostereoError | OSError):
            raise error.cause from None
        raise
    except RayActorError:
        raise
    except RayError as error:
        # Such as a worker that Ray killed to free memory.
        raise RayActorError(error_msg=str(error)) from error


def _last_line(error: Exception) -> str:
    return str(error).strip().splitlines()[-1]
