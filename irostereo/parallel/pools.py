"""Chooses where jobs run. Callers cannot tell this process from a Ray cluster."""

from collections.abc import Iterator
from contextlib import contextmanager

from irostereo.parallel.workers import State, ThisProcess, Workers


@contextmanager
def spread(state: State, ray: str | None, *, device: str, cheap: bool) -> Iterator[Workers[State]]:
    """`ray` is an address or "local". `cheap` work wants one core for each worker, and no GPU."""
    if ray is None:
        yield ThisProcess(state)
        return
    from irostereo.parallel.cluster import connected

    with connected(ray):
        from irostereo.parallel.ray_workers import RayWorkers  # imports Ray, which is optional

        workers = RayWorkers(state, device, cheap)
        try:
            yield workers
        finally:
            workers.close()
