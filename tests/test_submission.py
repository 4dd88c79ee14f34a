"""Staging a model for the image. No image is built: the Dockerfile's check is run by itself."""

import re
import shutil
import subprocess

import pytest

from tests import planted

pytestmark = pytest.mark.skipif(
    not all(map(shutil.which, ("sh", "git", "make"))), reason="needs sh, git and make"
)


def shell(command, folder):
    return subprocess.run(command, shell=True, cwd=folder, capture_output=True, text=True)


def image_check(folder):
    dockerfile = (planted.ROOT / "Dockerfile").read_text().replace("\\\n", "")
    (command,) = re.findall(r"^RUN (.*submission\.json.*)", dockerfile, re.M)
    return shell(command, folder)


@pytest.fixture
def checkout(tmp_path):
    root = tmp_path / "checkout"
    shutil.copytree(planted.ROOT / "docker", root / "docker")
    for name in (".gitignore", "Makefile"):
        shutil.copy(planted.ROOT / name, root)
    (root / "models" / "mine").mkdir(parents=True)
    (root / "models" / "mine" / "manifest.json").write_text("{}")
    return root


@pytest.mark.parametrize("name", ["mine", "submission"])
def test_a_rebuild_from_tracked_files_fails_without_the_staged_model(name, checkout, tmp_path):
    (checkout / "models" / "mine").rename(checkout / "models" / name)
    assert shell(f"make submission MODEL=models/{name}", checkout).returncode == 0
    assert image_check(checkout).returncode == 0
    shell("git init -q && git add -A && git checkout-index -a --prefix=../tracked/", checkout)
    rebuilt = image_check(tmp_path / "tracked")
    assert rebuilt.returncode == 1
    assert "models/submission is missing" in rebuilt.stderr
    assert "!models/submission.json" in (planted.ROOT / ".dockerignore").read_text().split()


def test_going_back_to_the_shipped_models_is_said(checkout):
    shell("make submission MODEL=models/mine", checkout)
    assert "shipped models" in shell("make submission", checkout).stdout
    assert [path.name for path in (checkout / "models").iterdir()] == ["mine"]
    assert image_check(checkout).returncode == 0


@pytest.mark.parametrize("target", ["docker", "docker-cpu"])
def test_an_arm_machine_builds_for_tiras(target, checkout):
    command = shell(f"make --dry-run {target} MACHINE=arm64", checkout).stdout
    assert "build --platform linux/amd64" in command
