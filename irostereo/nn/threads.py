"""Gives each core a job of its own, where torch would split every operation among them all."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import torch

Item = TypeVar("Item")
Result = TypeVar("Result")

_worker = threading.local()


def on_each_core(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """Like `map`. Each item runs on a single thread, so its result is the same in any company.

    `work` may call this again: its items then go to whichever cores have nothing else to do.
    """
    cores = torch.get_num_threads()
    if pool := getattr(_worker, "pool", None):
        futures = [pool.submit(work, item) for item in items]
        own = {at: work(items[at]) for at, future in enumerate(futures) if future.cancel()}
        yield from (own[at] if at in own else future.result() for at, future in enumerate(futures))
    elif cores == 1:
        yield from map(work, items)
    else:

        def start() -> None:
            _worker.pool = new_pool
            # The first call gives a new thread torch's default, which would undo the second.
            torch.get_num_threads()
            torch.set_num_threads(1)

        new_pool = ThreadPoolExecutor(cores, initializer=start)
        try:
            yield from new_pool.map(work, items)
        finally:
            new_pool.shutdown(cancel_futures=True)
            # The workers also changed the default for threads to come.
            torch.set_num_threads(cores)
