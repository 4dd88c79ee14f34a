"""Runs the docs' quick examples: `sh`, `python` and `toml` blocks. `bash` marks the slow ones."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from irostereo.recipes.loader import load_recipe, recipe_names
from tests import planted

PAGES = [planted.ROOT / "README.md", *sorted((planted.ROOT / "docs").glob("*.md"))]
STUDY = planted.ROOT / "docs" / "study.md"


def blocks(page):
    return re.findall(r"^```(sh|python|toml)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


EXAMPLES = [
    pytest.param(kind, code, id=f"{page.stem}-{kind}")
    for page in PAGES
    if page != STUDY
    for kind, code in blocks(page)
]


@pytest.mark.parametrize(("kind", "code"), EXAMPLES)
def test_example(kind, code, tmp_path):
    if kind == "toml":
        (tmp_path / "example.toml").write_text(code)
        assert load_recipe(tmp_path / "example.toml").systems
        return
    (tmp_path / "tests").symlink_to(planted.ROOT / "tests")
    output_of(kind, code, tmp_path)


def test_the_study_runs_from_top_to_bottom(tmp_path):
    (tmp_path / "tests").symlink_to(planted.ROOT / "tests")
    notebook, commands = (
        output_of(wanted, "".join(code for kind, code in blocks(STUDY) if kind == wanted), tmp_path)
        for wanted in ("python", "sh")
    )
    assert all(text in notebook for text in ("16 authors", "settings__c", "birdwatcher"))
    assert all(text in commands for text in ("majority", "svm", "effect"))


def output_of(kind, code, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = ["sh", "-ec", code] if kind == "sh" else [sys.executable, "-c", code]
    result = subprocess.run(
        command, cwd=folder, env={**os.environ, "PATH": path}, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    assert result.stdout
    return result.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_recipe_is_listed(run):
    for text in (
        (planted.ROOT / "docs" / "recipes.md").read_text("utf-8"),
        run("train", "--help").stdout,
    ):
        assert set(recipe_names()) <= set(re.findall(r"[\w-]+", re.sub(r"-\s+", "-", text)))
