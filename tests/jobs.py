"""Work for the tests of local workers. It imports little, so that they start quickly."""

import os
import sys
import time
from itertools import count

from irostereo.parallel.local_workers import LocalWorkers
from irostereo.progress import unreported


def endless(asked=None):
    for number in count():
        if asked is not None:
            asked.append(number)
        yield number, unreported


def whose(parent, job, advance):
    print("noise" if os.getpid() != parent else "", end="", flush=True)
    time.sleep(0.03)
    return job, os.getpid()


def die_in_a_child(parent, job, advance):
    return whose(parent, job, advance) if os.getpid() == parent else os._exit(9)


def fail_in_a_child(state, job, advance):
    parent, mark = state
    if os.getpid() != parent:
        mark.touch()
        raise RuntimeError
    return whose(parent, job, advance)


def hang_in_a_child(parent, job, advance):
    if os.getpid() != parent:
        with open(os.environ["PID_FILE"], "w") as file:  # noqa: PTH123
            print(os.getpid(), file=file)
        time.sleep(600)
    return whose(parent, job, advance)


def hang():
    workers = LocalWorkers(os.getpid(), 2)
    try:
        list(workers.map(hang_in_a_child, endless()))
    except KeyboardInterrupt:
        workers.close()
        sys.exit(130)
