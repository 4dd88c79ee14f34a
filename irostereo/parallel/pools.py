"""Chooses where jobs run. Callers cannot tell this process from a Ray cluster."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from irostereo.parallel.child import can_start
from irostereo.parallel.cores import usable_cores
from irostereo.parallel.local_workers import LocalWorkers
from irostereo.parallel.workers import State, ThisProcess, Workers


@contextmanager
def spread(
    state: State, ray: str | None, *, device: str, cheap: bool, short_jobs: bool = False
) -> Iterator[Workers[State]]:
    """`ray` is an address or "local". `cheap` work wants one core for each worker, and no GPU.
    If it comes as many `short_jobs`, it gets this machine's cores without Ray too."""
    if ray is None:
        if cheap and short_jobs and can_start() and (cores := usable_cores()) > 1:
            with closing(LocalWorkers(state, cores)) as local:
                yield local
        else:
            yield ThisProcess(state)
        return
    from irostereo.parallel.cluster import connected

    with connected(ray):
        from irostereo.parallel.ray_workers import RayWorkers  # imports Ray, which is optional

        with closing(RayWorkers(state, device, cheap)) as workers:
            yield workers
