"""Starts a Ray instance that is private to this machine."""

import logging
import os
import secrets
import site
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

import joblib

from irostereo.errors import RecipeError

_PRIVATE = {
    "RAY_USAGE_STATS_ENABLED": "0",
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
def local_ray() -> Iterator[Path]:
    """Yields a scratch folder that lasts as long as the instance."""
    require_ray()
    home = str(Path.home())
    with (
        tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as scratch,
        _environment(_PRIVATE),
    ):
        import ray

        # Even with usage reports off, Ray asks cloud metadata services where it runs, unless it
        # finds this file in its home folder. Its workers get the real home back.
        Path(scratch, "ray_bootstrap_config.yaml").write_text("{}")
        with _environment(
            {"HOME": scratch, "USERPROFILE": scratch, "PYTHONUSERBASE": site.getuserbase()}
        ):
            ray.init(
                address="local",
                num_cpus=joblib.cpu_count(),
                include_dashboard=False,
                logging_level=logging.ERROR,
                log_to_driver=False,
                object_store_memory=500_000_000,
                runtime_env={"env_vars": {"HOME": home, "USERPROFILE": home}},
            )
        try:
            yield Path(scratch)
        finally:
            ray.shutdown()
