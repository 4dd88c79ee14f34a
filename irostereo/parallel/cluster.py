"""Joins a Ray cluster, or starts one that is private to this machine."""

import logging
import os
import secrets
import site
import socket
import sys
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from importlib.util import find_spec
from pathlib import Path

import joblib

from irostereo.errors import ClusterError, RecipeError
from irostereo.progress import log

_PRIVATE = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Some ways of starting Ray report even that reports are off. This is no address.
    "RAY_USAGE_STATS_REPORT_URL": "nowhere",
    # Despite its name, this keeps Ray on the loopback address on every system.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(32),
    "RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "0",
}


def require_ray() -> None:
    if find_spec("ray") is None:
        raise RecipeError("this needs Ray; in the project's folder, run: pip install '.[ray]'")


@contextmanager
def _environment(values: dict[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            os.environ.pop(name, None)
        os.environ.update(before)


@contextmanager
def private_start() -> Iterator[Path]:
    """Ray nodes that start inside stay on loopback. Yields a scratch folder."""
    require_ray()
    with (
        tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as scratch,
        _environment(_PRIVATE),
    ):
        # Even with usage reports off, Ray asks cloud metadata services where it runs, unless it
        # finds this file in its home folder.
        Path(scratch, "ray_bootstrap_config.yaml").write_text("{}")
        yield Path(scratch)


def scratch_home(scratch: Path) -> AbstractContextManager[None]:
    home = str(scratch)
    return _environment({"HOME": home, "USERPROFILE": home, "PYTHONUSERBASE": site.getuserbase()})


@contextmanager
def local_ray() -> Iterator[Path]:
    """Yields a scratch folder that lasts as long as the instance."""
    home = str(Path.home())
    with private_start() as scratch:
        import ray

        with scratch_home(scratch):
            ray.init(
                address="local",
                num_cpus=joblib.cpu_count(),
                include_dashboard=False,
                logging_level=logging.ERROR,
                log_to_driver=False,
                object_store_memory=500_000_000,
                # The workers get the real home back, with its cache of encoders.
                runtime_env={"env_vars": {"HOME": home, "USERPROFILE": home}},
            )
        try:
            yield scratch
        finally:
            ray.shutdown()


@contextmanager
def connected(address: str) -> Iterator[None]:
    """`address` is HOST:PORT, "auto" for the cluster that this machine is in, or "local"."""
    require_ray()
    if "ray" in sys.modules and sys.modules["ray"].is_initialized():
        log.info("using the Ray cluster that this program is already connected to")
        yield
    elif address == "local":
        with local_ray():
            yield
    else:
        _knock(address)
        import ray

        try:
            ray.init(address=address, logging_level=logging.ERROR, log_to_driver=False)
        except (OSError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise ClusterError(f"{address}: cannot join the Ray cluster: {cause}") from error
        try:
            yield
        finally:
            ray.shutdown()


def _knock(address: str) -> None:
    """Ray retries a mistyped address for minutes."""
    if address == "auto":
        return
    host, _, port = address.rpartition(":")
    if not host or "/" in host or not port.isdecimal() or int(port) > 65535:
        raise ClusterError(f"{address}: a Ray address is HOST:PORT, auto or local")
    try:
        socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
    except OSError as error:
        raise ClusterError(f"{address}: no Ray cluster answers: {error}") from error
