"""How many cores this process may keep busy.

joblib knows too, but it is slow to import, and without /dev/shm it warns and answers 1.
"""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

_CGROUPS = Path("/sys/fs/cgroup")
_MEMBERSHIPS = Path("/proc/self/cgroup")


def usable_cores() -> int:
    """The least that the affinity, a container's quota and OMP_NUM_THREADS allow.

    Schedulers, joblib and Ray set that variable to a job's share of the machine.
    """
    has_affinity = hasattr(os, "sched_getaffinity")
    limits = [len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1, *_quotas()]
    with suppress(ValueError):
        limits.append(int(os.environ.get("OMP_NUM_THREADS", "").partition(",")[0]))
    return min(limit for limit in limits if limit > 0)


def _quotas() -> Iterator[int]:
    """Of this process's control group and of those above it, in either version."""
    try:
        memberships = [line.split(":", 2) for line in _MEMBERSHIPS.read_text().splitlines()]
    except OSError:
        return
    for _, controllers, name in memberships:
        if controllers and "cpu" not in controllers.split(","):
            continue
        root = _CGROUPS / "cpu" if controllers else _CGROUPS
        files = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)
        group = PurePosixPath(name.lstrip("/"))
        for level in (group, *group.parents):
            # No quota is a missing file, "max" or -1.
            with suppress(OSError, ValueError):
                quota, period = " ".join((root / level / it).read_text() for it in files).split()
                yield math.ceil(int(quota) / int(period))
