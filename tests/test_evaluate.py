import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

from irostereo.data import measures
from irostereo.saved.manifest import read_manifest


def answers(folder, given, lang="en"):
    (folder / lang).mkdir(parents=True)
    for name, label in given.items():
        (folder / lang / f"{name}.xml").write_text(
            f'<author id="{name}" lang="{lang}" type="{label}"/>'
        )
    return folder


@pytest.fixture
def truth(tmp_path):
    (tmp_path / "truth").mkdir()
    (tmp_path / "truth" / "en.txt").write_text("a:::I\nb:::I\nc:::NI\nd:::NI\n")
    return tmp_path / "truth"


def test_missing_authors_are_wrong_and_unknown_ones_ignored(run, truth, tmp_path):
    out = answers(tmp_path / "out", {"a": "I", "b": "NI", "c": "NI", "stranger": "I"})
    (out / "tira.log").write_text("ignored")
    result = json.loads(
        run("evaluate", "-p", out, "-t", truth, "--json", "--prototext", tmp_path).stdout
    )
    english = result["languages"]["en"]
    assert (result["accuracy"], english["missing"], english["unknown"]) == (
        0.5,
        ["d"],
        ["stranger"],
    )
    assert result["macro_f1"] == pytest.approx((2 / 3 + 1 / 2) / 2)
    assert english["columns"]["type"]["confusion"] == {
        "I": {"I": 1, "NI": 1, "(none)": 0},
        "NI": {"I": 0, "NI": 1, "(none)": 1},
    }
    assert (tmp_path / "evaluation.prototext").read_text().split() == [
        "measure{",
        'key:"type"',
        'value:"0.5000"',
        "}",
    ]
    assert "1 missing en authors" in run("evaluate", "-p", out, "-t", truth / "en.txt").stdout


@pytest.mark.parametrize("stray", [".DS_Store", "a.xml.tmp", "copy.xml"])
def test_what_would_break_the_official_evaluator_is_an_error(run, truth, tmp_path, stray):
    out = answers(tmp_path / "out", {"a": "I"})
    (out / "en" / stray).write_text('<author id="a" lang="en" type="I"/>')
    result = run("evaluate", "-p", out, "-t", truth)
    assert (result.exit_code, stray in result.stderr) == (2, True)


def test_answers_outside_a_language_folder_get_no_score(run, truth, tmp_path):
    result = run("evaluate", "-p", answers(tmp_path / "out", {"a": "I"}) / "en", "-t", truth)
    assert (result.exit_code, "no language folder" in result.stderr) == (2, True)


def test_two_runs_are_compared_author_by_author(run, truth, tmp_path):
    good = answers(tmp_path / "good", {"a": "I", "b": "I", "c": "NI", "d": "NI"})
    bad = answers(tmp_path / "bad", {"a": "I", "b": "NI", "c": "I"})
    text = run("evaluate", "-p", good, "-t", truth, "--against", bad).stdout
    assert "right on 3 authors, only the other on 0: p = 0.25" in text
    assert "no answer for 1 of the 4 authors, who count as wrong: d." in text
    assert "3 authors that both runs answered, only this run is right on 2 authors" in text
    assert run("evaluate", "-p", good, "-t", truth, *["--against", bad] * 2).exit_code == 2


def test_runs_with_different_language_folders(run, tmp_path):
    (tmp_path / "labels.csv").write_text("who,kind\n1.0,1.0\n2,0\n")
    first = answers(tmp_path / "first", {"1": "1", "2": "0.0"})
    second = answers(answers(tmp_path / "second", {"1": "0"}), {"2": "0"}, "es")
    options = ["--author-column", "who", "--label-column", "kind", "--against", second, "--json"]
    result = json.loads(
        run("evaluate", "-p", first, "-t", tmp_path / "labels.csv", *options).stdout
    )
    against = result["languages"]["en"]["columns"]["type"]["against"]
    assert (result["accuracy"], against["accuracy"]) == (1, 0.5)


def test_a_model_is_no_folder_of_answers(run, trained, truth):
    result = run("evaluate", "-p", trained("ngram"), "-t", truth)
    assert (result.exit_code, "is a model" in result.stderr) == (2, True)
    assert "remove" not in result.stderr


@pytest.mark.parametrize(
    ("options", "row"),
    [([], "ensemble"), (["--vote", "hard"], "hard_vote"), (["--members", "conv"], None)],
)
def test_members_are_scored_from_saved_votes(run, trained, options, row):
    scores = read_manifest(trained("compact")).languages["en"].scores
    result = json.loads(run("evaluate", "-m", trained("compact"), "--json", *options).stdout)
    assert (
        result["accuracy"]
        == (getattr(scores, row) if row else scores.members["transformer.conv"]).accuracy
    )
    assert result["languages"]["en"]["authors"] == 24


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2)), max_size=30))
def test_measures_equal_scikit_learns(pairs):
    truth, given = np.array([(0, 0), (1, 2), (2, 1), *pairs]).T
    assert measures.macro_f1(truth, given) == pytest.approx(
        metrics.f1_score(truth, given, average="macro")
    )
    assert measures.roc_auc(truth == 1, given) == pytest.approx(
        metrics.roc_auc_score(truth == 1, given)
    )


@given(st.integers(0, 200), st.integers(1, 200))
def test_interval_and_significance_equal_scipys(hits, misses):
    test = stats.binomtest(hits, hits + misses)
    assert measures.mcnemar_p(hits, misses) == pytest.approx(test.pvalue)
    interval = measures.wilson_interval(hits / (hits + misses), hits + misses)
    assert interval == pytest.approx(tuple(test.proportion_ci(method="wilson")), abs=1e-6)


def test_calibration_error():
    confidence = np.array([0.95] * 4 + [0.55] * 4)
    assert measures.calibration_error(confidence, np.arange(8) % 2 == 0) == pytest.approx(0.25)
