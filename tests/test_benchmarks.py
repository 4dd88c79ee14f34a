"""The benchmarks still run. No time is asserted."""

import re
import sys

import pytest

from benchmarks import plain, rate, speed, step
from benchmarks.harness import Bench
from tests import planted


def test_the_scikit_learn_baseline_labels_authors(dataset, unseen, tmp_path):
    plain.fit_tfidf(dataset / "en", tmp_path / "saved")
    plain.tfidf(unseen / "en", tmp_path, tmp_path / "saved")
    for name, label in planted.truth_of(unseen).items():
        assert f'type="{label}"' in (tmp_path / f"{name}.xml").read_text()


@pytest.mark.parametrize("procedure", ["once", "published"])
def test_the_transformer_baseline_answers_every_author(procedure, encoder, unseen, tmp_path):
    authors = Bench(unseen / "en", tmp_path).authors(3, tweets=2)
    plain.transformer(authors, tmp_path, encoder, procedure, "cpu")
    assert len(list(tmp_path.glob("*.xml"))) == 3


@pytest.mark.parametrize("side", ["plain", "ours"])
def test_both_sides_of_the_training_step_take_the_same_steps(side, encoder):
    import torch

    steps = []
    getattr(step, side)(encoder, "cpu", torch.randint(5, 99, (12, 20)), lambda: steps.append(1))
    assert len(steps) == 3


@pytest.mark.skipif(sys.platform == "win32", reason="needs wait4")
def test_a_benchmark_prints_its_row(dataset, tmp_path, capsys, monkeypatch):
    authors = Bench.authors
    monkeypatch.setattr(Bench, "authors", lambda self, count: authors(self, min(count, 30)))
    speed.ngram(Bench(dataset / "en", tmp_path))
    assert capsys.readouterr().out.splitlines()[-1].startswith("| `ngram` against scikit-learn |")


def test_the_rate_is_given_plain_and_packed(capsys):
    rate.main(rows=8)
    assert re.fullmatch(r"(float32|bfloat16) \d+ \d+\n", capsys.readouterr().out)
