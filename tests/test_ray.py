"""Runs on a real Ray cluster of two nodes, on loopback."""

import logging
import os
import shutil
import signal
import socket
from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np
import pytest

import irostereo
from irostereo.data.datasets import open_dataset
from irostereo.ensemble.prediction import Options
from irostereo.errors import ClusterError, DeviceError, ModelError
from irostereo.parallel.cluster import private_start, scratch_home
from irostereo.parallel.pools import spread
from irostereo.progress import unreported
from tests import planted


@pytest.fixture(scope="module")
def crowd(tmp_path_factory):
    return planted.write_dataset(tmp_path_factory.mktemp("crowd"), authors=330, seed=3)


@pytest.fixture(scope="module")
def cluster():
    with private_start() as scratch:
        from ray.cluster_utils import Cluster

        node = {"num_cpus": 1, "num_gpus": 0, "object_store_memory": 100_000_000}
        with scratch_home(scratch):
            nodes = Cluster(True, head_node_args={**node, "include_dashboard": False})
            nodes.add_node(**node)
        try:
            assert nodes.address.startswith("127.0.0.1:")
            yield nodes
        finally:
            nodes.shutdown()


def worker_pids():
    import ray

    actors = ray._private.state.actors().values()
    return [actor["Pid"] for actor in actors if actor["State"] == "ALIVE"]


def assert_same(ours, expected):
    assert [(answer.id, answer.label) for answer in ours] == [
        (answer.id, answer.label) for answer in expected
    ]
    shares, wanted = (
        np.array([answer.probabilities["I"] for answer in answers]) for answers in (ours, expected)
    )
    assert shares == pytest.approx(wanted, abs=1e-3)


def whereabouts(state, job, advance):
    import ray

    return job, ray.get_runtime_context().get_node_id(), os.getpid()


def die(state, job, advance):
    os.kill(os.getpid(), signal.SIGKILL)


def test_the_command_on_a_private_instance_answers_past_a_bad_file(run, trained, unseen, tmp_path):
    data = shutil.copytree(unseen, tmp_path / "data")
    (data / "en" / "broken.xml").write_text("<author>")
    written = []
    for options in ([], ["--ray", "local"]):
        out = tmp_path / f"out{len(options)}"
        side_files = ["--scores", out / "scores.csv", "--report", out / "report.html"]
        result = run(
            "predict", "-i", data, "-o", out, "-m", trained("ngram"), *side_files, *options
        )
        assert (result.exit_code, "broken.xml" in result.stderr) == (1, True)
        written.append(planted.files_of(out))
    assert written[0] == written[1]


def test_a_wrong_address_fails_at_once(trained, unseen):
    model = irostereo.load(trained("ngram"))
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        with pytest.raises(ClusterError, match="no Ray cluster answers"):
            model.predict(unseen, ray=f"127.0.0.1:{ours.getsockname()[1]}")
    with pytest.raises(ClusterError, match="HOST:PORT"):
        model.predict(unseen, ray="locl")


def test_workers_killed_midway_change_no_answer(cluster, trained, crowd, caplog):
    model = irostereo.load(trained("compact"))
    results = model.stream(open_dataset(crowd)[0].entries, Options(), ray=cluster.address)
    answers = [next(results) for _ in range(40)]
    # Both, because one alone might never be given another job.
    for pid in worker_pids():
        os.kill(pid, signal.SIGKILL)
    answers += results
    assert "a Ray worker died" in caplog.text
    assert_same(answers, model.predict(crowd))


def test_training_survives_a_killed_worker(cluster, trained, dataset, encoder, tmp_path, caplog):
    def kill_one(record):
        if "member 1 of" in record.getMessage():
            os.kill(worker_pids()[0], signal.SIGKILL)
        return True

    alone = irostereo.load(trained("compact"))
    with caplog.at_level(logging.INFO, "irostereo"):
        caplog.handler.addFilter(kill_one)
        settings = planted.toy("compact", encoder)
        model = irostereo.train(
            dataset, tmp_path, recipe="compact", settings=settings, ray=cluster.address
        )
        caplog.handler.removeFilter(kill_one)
    assert "a Ray worker died" in caplog.text
    assert_same(model.predict(dataset), alone.predict(dataset))


def test_a_workers_error_is_the_plain_one(cluster, trained, unseen, tmp_path):
    model = irostereo.load(shutil.copytree(trained("ngram"), tmp_path / "model"))
    next(Path(model.folder).rglob("fold0*")).unlink()
    with pytest.raises(ModelError, match=r"^\S+fold0-model.safetensors: No such file"):
        model.predict(unseen, ray=cluster.address)


def test_a_job_that_kills_every_worker_ends_the_run(cluster):
    with (
        spread(None, cluster.address, device="cpu", cheap=True) as workers,
        pytest.raises(ClusterError, match="keep dying"),
    ):
        list(workers.map(die, [(0, unreported)]))


def test_both_nodes_work_and_one_can_be_lost(cluster):
    (doomed,) = cluster.worker_nodes
    with spread(None, cluster.address, device="cpu", cheap=True) as workers:
        results = workers.map(whereabouts, ((job, unreported) for job in range(200_000)))
        pids = {}
        while len(pids) < 2:
            last, node, pid = next(results)
            pids[node] = pid
        cluster.remove_node(doomed, allow_graceful=False)
        # A worker outlives its raylet for a moment, but would not outlive its machine.
        with suppress(ProcessLookupError):
            os.kill(pids[doomed.node_id], signal.SIGKILL)
        jobs, nodes, _ = zip(*islice(results, 100), strict=True)
    assert list(jobs) == list(range(last + 1, last + 101))
    assert nodes[-1] == cluster.head_node.node_id


@pytest.mark.parametrize(
    ("nodes", "device", "cheap", "expected"),
    [
        ([{"CPU": 16, "GPU": 2}, {"CPU": 4}], "auto", False, [(8, 1)] * 2),
        ([{"CPU": 8, "GPU": 2}, {"CPU": 4}], "cpu", False, [(4, 0)] * 3),
        ([{"CPU": 2, "GPU": 1}, {}], "auto", True, [(1, 0)] * 2),
        ([{"CPU": 2}, {"CPU": 5}], "auto", False, [(2, 0)] * 3),
    ],
)
def test_workers_share_out_gpus_or_cores(nodes, device, cheap, expected):
    with private_start():
        from irostereo.parallel.ray_workers import shares

    assert shares(nodes, device, cheap) == expected
    with pytest.raises(DeviceError, match="has none"):
        shares([{"CPU": 2}], "cuda", False)
