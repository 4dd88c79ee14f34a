"""This machine's cores are used without being asked for, and safely."""

import os
import signal
import subprocess
import sys
import time
from contextlib import closing
from itertools import islice
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import irostereo
from irostereo.data.datasets import open_dataset
from irostereo.ensemble.prediction import Failure, Options
from irostereo.errors import WorkerError
from irostereo.inference.reading import batches
from irostereo.parallel import cores, local_workers
from irostereo.parallel.child import Child
from irostereo.parallel.local_workers import LocalWorkers
from irostereo.parallel.pools import spread
from irostereo.parallel.workers import ThisProcess
from irostereo.progress import unreported
from tests import jobs, planted

ROOT = Path(__file__).parent.parent
_MOST_JOBS = 1000
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


@pytest.fixture
def workers():
    with closing(LocalWorkers(os.getpid(), 3)) as started:
        yield started


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_children_join_in_order_without_reading_far_ahead_and_end_with_the_pool(workers):
    asked, pids = [], set()
    for at, (job, pid) in enumerate(workers.map(jobs.whose, jobs.endless(asked))):
        assert job == at < _MOST_JOBS
        assert len(asked) <= at + 16
        if len(pids := pids | {pid}) == 3:
            break
    workers.close()
    assert not any(map(is_running, pids - {os.getpid()}))


def test_a_small_job_starts_no_process(workers, monkeypatch):
    monkeypatch.setattr(local_workers, "Child", None)
    shares = []
    results = workers.map(lambda state, job, advance: -job, [(1, shares.append)] * 50)
    assert list(results) == [-1] * 50
    assert shares == [1] * 50


def test_a_child_that_dies_is_an_error(workers):
    with pytest.raises(WorkerError, match="died with status 9"):
        list(workers.map(jobs.die_in_a_child, islice(jobs.endless(), _MOST_JOBS)))


def test_a_job_that_fails_in_a_child_is_done_here(tmp_path):
    mark, after = tmp_path / "failed", 0
    with closing(LocalWorkers((os.getpid(), mark), 2)) as workers:
        for at, result in enumerate(workers.map(jobs.fail_in_a_child, jobs.endless())):
            assert result == (at, os.getpid())
            assert at < _MOST_JOBS
            if (after := after + mark.exists()) > 16:
                break


@pytest.mark.parametrize("fault", ["no interpreter", "no package", "a talkative start"])
def test_the_work_is_done_where_no_child_can_start(fault, workers, tmp_path, monkeypatch):
    if fault == "no interpreter":
        monkeypatch.setattr(sys, "executable", str(tmp_path / "python"))
    elif fault == "no package":
        monkeypatch.setattr("irostereo.parallel.child._START", "import missing_package")
    else:
        (tmp_path / "sitecustomize.py").write_text("print('hello', flush=True)")
        monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    results = workers.map(jobs.whose, islice(jobs.endless(), 25))
    assert list(results) == [(job, os.getpid()) for job in range(25)]


def test_a_frozen_program_is_not_started_again(monkeypatch):
    monkeypatch.setattr("irostereo.parallel.pools.usable_cores", lambda: 4)
    for name, kind in (("python3.11", LocalWorkers), ("qgis", ThisProcess)):
        monkeypatch.setattr(sys, "executable", f"/opt/{name}")
        with spread(None, None, device="cpu", cheap=True, short_jobs=True) as workers:
            assert isinstance(workers, kind)


@on_linux
@pytest.mark.parametrize("name", ["SIGKILL", "SIGINT"])
def test_a_busy_child_ends_with_a_script_that_has_no_main_guard(name, tmp_path):
    script, pid_file = tmp_path / "script.py", tmp_path / "pid"
    script.write_text(
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "print('started', flush=True); from tests import jobs; jobs.hang()"
    )
    with subprocess.Popen(
        [sys.executable, script],
        env={**os.environ, "PYTHONPATH": str(ROOT), "PID_FILE": str(pid_file)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    ) as parent:
        try:
            wait_until(lambda: pid_file.exists() and pid_file.read_text().endswith("\n"))
            os.killpg(parent.pid, getattr(signal, name))
            assert parent.communicate(timeout=30)[0] == b"started\n"
        finally:
            parent.kill()
    wait_until(lambda: not is_running(int(pid_file.read_text())))


@pytest.mark.parametrize(
    ("membership", "files", "threads", "expected"),
    [
        ("0::/", {"cpu.max": "max 100000\n"}, "", 16),
        ("0::/", {"cpu.max": "150000 100000\n"}, "", 2),
        ("0::/a/b", {"a/cpu.max": "300000 100000\n", "a/b/cpu.max": "max 100000\n"}, "", 3),
        ("2:cpu,cpuacct:/docker/1", {"cpu/cpu.cfs_quota_us": "50000\n"}, "", 1),
        ("2:cpu,cpuacct:/", {"cpu/cpu.cfs_quota_us": "-1\n"}, "4,2", 4),
        ("", {}, "0", 16),
    ],
)
def test_cores_are_limited(membership, files, threads, expected, tmp_path, monkeypatch):
    for name, text in {"cpu/cpu.cfs_period_us": "100000\n", "own": membership, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(cores, "_CGROUPS", tmp_path)
    monkeypatch.setattr(cores, "_MEMBERSHIPS", tmp_path / "own")
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: set(range(16)), raising=False)
    monkeypatch.setenv("OMP_NUM_THREADS", threads)
    assert cores.usable_cores() == expected


@given(
    st.lists(st.tuples(st.sampled_from([1, "1", 2, 3, 4]), st.integers(0, 9))), st.integers(1, 4)
)
def test_batches_keep_every_author_in_order_and_are_bounded(authors, size):
    entries = [open_dataset({key: ["a" * length]})[0].entries[0] for key, length in authors]
    made = list(batches(entries, size, characters=10))
    assert [item.id for batch in made for item in batch] == [entry.id for entry in entries]
    for batch in made:
        assert 0 < len({item.id for item in batch}) == len(batch) <= size
        readable = [item for item in batch[:-1] if not isinstance(item, Failure)]
        assert sum(len(item.read().tweets[0]) for item in readable) <= 10


@pytest.mark.parametrize("source", ["files", "memory"])
def test_a_child_gives_the_same_answers_and_failures(source, tmp_path, monkeypatch):
    folder = planted.write_dataset(tmp_path, authors=40, seed=3)
    entries = list(open_dataset(folder)[0].entries)
    if source == "memory":
        entries = list(open_dataset({it.id: it.read().tweets for it in entries})[0].entries)
    else:
        Path(entries[20].origin).write_text("<author>")
    model, options = irostereo.load("ngram"), Options(explain=True)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    alone = list(model.stream(entries, options, lang="en"))

    def all_in_a_child(self, work, jobs):
        with closing(Child()) as child:
            assert child.start(self._state)
            for job, _ in jobs:
                yield child.ask((work, job))[0]

    monkeypatch.setattr("irostereo.parallel.pools.usable_cores", lambda: 2)
    monkeypatch.setattr(LocalWorkers, "map", all_in_a_child)
    assert list(model.stream(entries, options, unreported, "en")) == alone
    assert isinstance(alone[20], Failure) == (source == "files")
