import csv
import io
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import f1_score

from irostereo.evaluation.comparing import holm, macro_f1_interval
from irostereo.saved.manifest import read_manifest
from tests import planted

TRUTH = {f"a{at}": "I" if at < 25 else "NI" for at in range(40)}
OTHER = {"I": "NI", "NI": "I"}


@pytest.fixture
def truth(tmp_path):
    return write_truth(tmp_path / "truth.txt", TRUTH)


def write_truth(path, labels):
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(f"{author}:::{label}\n" for author, label in labels.items()))
    return path


def scores(path, wrong=()):
    rows = [
        (author, "en", OTHER[label] if at in wrong else label)
        for at, (author, label) in enumerate(TRUTH.items())
    ]
    path.parent.mkdir(exist_ok=True)
    return planted.write_table(path, "id,lang,label", rows)


@pytest.fixture
def table(run):
    def compare(*words):
        result = run("compare", "--format", "csv", *words)
        assert result.exit_code == 0, result.stderr
        return list(csv.DictReader(io.StringIO(result.stdout)))

    return compare


def test_the_figures_are_scipys_and_the_tests_are_corrected(table, truth, tmp_path):
    good, poor = scores(tmp_path / "good.csv", [0]), scores(tmp_path / "poor.csv", range(1, 11))
    majority, first, second = rows = table("-t", truth, good, poor)
    assert [(row["run"], row["accuracy"]) for row in rows] == [
        ("majority class", "0.6250"),
        ("good", "0.9750"),
        ("poor", "0.7500"),
    ]
    interval = stats.binomtest(30, 40).proportion_ci(method="wilson")
    assert [second["accuracy low"], second["accuracy high"]] == [f"{end:.3f}" for end in interval]
    assert majority["macro-F1"] == f"{25 / 65:.4f}"
    tests = [first["p vs majority class"], second["p vs good"], second["p vs majority class"]]
    plain = [stats.binomtest(*counts).pvalue for counts in ((1, 16), (1, 11), (10, 25))]
    assert list(map(float, tests)) == pytest.approx(np.multiply(plain, [3, 2, 1]), rel=5e-3)


def test_predicts_scores_equal_its_answers(table, run, trained, tmp_path):
    file, folder = tmp_path / "file.csv", tmp_path / "folder"
    run("predict", "-m", "ngram", "-i", planted.SAMPLE, "-o", folder, "--scores", file)
    _, first, second = table("-t", planted.SAMPLE, file, folder)
    evaluated = run("evaluate", "-p", folder, "-t", planted.SAMPLE).stdout
    assert f"accuracy {first['accuracy']}" in evaluated
    assert second == {**first, "run": "folder", "p vs file": "1"}


def test_an_out_of_fold_file_is_scored_by_its_label_and_without_the_unlabelled(
    table, truth, tmp_path
):
    rows = [(author, "en", "I", 0.9, 0.1, 0, label) for author, label in TRUTH.items()]
    rows.append(("unlabelled", "en", "NI", 0.4, 0.6, "", ""))
    path = planted.write_table(tmp_path / "a.csv", "id,lang,label,p_I,p_NI,fold,truth", rows[::-1])
    row = table("-t", truth, path)[1]
    assert (row["authors"], row["accuracy"]) == ("40", "0.6250")


def test_missing_authors_are_wrong_counted_and_named(run, table, truth, tmp_path):
    short = planted.write_table(tmp_path / "short.csv", "id,label", list(TRUTH.items())[2:])
    row = table("-t", truth, short)[1]
    assert (row["missing"], row["accuracy"]) == ("2", "0.9500")
    assert "2 authors, who count as wrong: a0, a1" in run("compare", "-t", truth, short).stderr


def test_each_language_and_column_has_its_rows(table, tmp_path):
    labels = {"a": "bot:::bot", "b": "human:::male", "c": "human:::female"}
    for lang in ("en", "es"):
        write_truth(tmp_path / "truth" / f"{lang}.txt", labels)
    rows = [(author, "en", label) for author, label in labels.items()]
    rows += [(author, "es", "human:::male") for author in labels]
    path = planted.write_table(tmp_path / "run.csv", "id,lang,label", rows)
    found = table("-t", tmp_path / "truth", path)[1::2]
    assert [(row["lang"], row["column"], row["accuracy"]) for row in found] == [
        ("en", "type", "1.0000"),
        ("en", "gender", "1.0000"),
        ("es", "type", "0.6667"),
        ("es", "gender", "0.3333"),
    ]


def test_ids_and_labels_that_look_like_formulas_are_read_back(run, table, tmp_path):
    tweets = {"+1": "obviously", "=no": "thanks"}
    rows = [
        (f"{start}{at}", f"{tweets[label]} {planted.FILLER[at]}", label)
        for start, label in zip("@=", tweets, strict=True)
        for at in range(4)
    ]
    dataset = planted.write_table(tmp_path / "in.csv", "author,text,label", rows)
    run("train", "-i", dataset, "-o", tmp_path / "m", "--recipe", "ngram", "--set", "folds=2")
    run("predict", "-i", dataset, "-m", tmp_path / "m", "--scores", tmp_path / "=a.csv")
    assert "'=0,en,'=no" in (tmp_path / "=a.csv").read_text()
    row = table("-t", dataset, tmp_path / "=a.csv")[1]
    assert (row["run"], row["accuracy"]) == ("'=a", "1.0000")


def test_names_stay_text_and_stay_apart(run, table, truth, tmp_path):
    odd = scores(tmp_path / "[a|b]_50%&.csv")
    markdown, latex = (
        run("compare", "-t", truth, odd, "--format", kind).stdout for kind in ("markdown", "latex")
    )
    assert r"| \[a\|b\]\_50%\& |" in markdown
    assert "\n{[}a\\textbar{}b]\\_50\\%\\& & 40 & 1.0000 &" in latex
    (alignment,) = re.findall(r"\\begin\{tabular\}\{(\w+)\}", latex)
    widths = {line.count(" & ") + 1 for line in latex.splitlines() if line.endswith(r"\\")}
    assert widths == {len(alignment)}
    alike = [scores(tmp_path / folder / "scores.csv") for folder in "ab"]
    assert [row["run"] for row in table("-t", truth, *alike)[1:]] == list(map(str, alike))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("id,label\n", "holds no scores"),
        ("id,text,p_I,p_NI\na0,hello,0.5,0.5\n", "line 2: no label.*has id, text, p_I"),
        ("id,label\na0,I\na0,NI\n", "line 3: a second row for a0"),
        ("id,label\na0,I\na1,NI,0.5\n", "line 3: more cells"),
        ("id,label\n1.23E+17,I\n", "line 2: a spreadsheet has rounded"),
        ("id,label\na0,I:::male\n", "line 2: .*--columns"),
        ("id,label\nstranger,I\n", "answers none of the truth's authors"),
    ],
)
def test_an_unusable_file_is_named_with_the_cause(content, cause, run, truth, tmp_path):
    (tmp_path / "bad.csv").write_text(content)
    result = run("compare", "-t", truth, scores(tmp_path / "good.csv"), tmp_path / "bad.csv")
    assert (result.exit_code, result.stdout) == (2, "")
    assert re.search(rf"bad\.csv.*{cause}", result.stderr)


@given(st.lists(st.sampled_from([0.001, 0.01, 0.013, 0.02, 0.04, 0.3, 1]), min_size=1, max_size=6))
def test_holms_values_reject_what_his_procedure_does(p_values):
    rejected = 0
    for p in sorted(p_values):
        if p * (len(p_values) - rejected) > 0.055:
            break
        rejected += 1
    kept = [p for p, corrected in zip(p_values, holm(p_values), strict=True) if corrected <= 0.055]
    assert sorted(kept) == sorted(p_values)[:rejected]


def test_the_macro_f1_interval_is_that_of_resampled_authors():
    rng = np.random.default_rng(0)
    truth = rng.choice(list("abc"), 150, p=[0.6, 0.3, 0.1])
    answers = np.where(rng.random(150) < 0.7, truth, rng.choice(list("abcd"), 150))
    drawn = [
        f1_score(truth[chosen], answers[chosen], labels=list("abc"), average="macro")
        for chosen in rng.integers(150, size=(400, 150))
    ]
    expected = np.quantile(drawn, [0.025, 0.975])
    assert macro_f1_interval(truth, answers) == pytest.approx(expected, abs=0.015)


def test_a_perfect_score_on_a_few_authors_is_not_certain():
    truth = np.array(list("aaaabbbb"))
    low, high = macro_f1_interval(truth, truth)
    assert low < 0.75 and high == 1


def test_trains_scores_give_the_cards_accuracy(run, table, tmp_path):
    model, file = tmp_path / "model", tmp_path / "held-out.csv"
    options = "--recipe", "rf", *planted.as_options(planted.toy("rf", None))
    run("train", "-i", planted.SAMPLE, "-o", model, "--scores", file, *options)
    expected = read_manifest(model).languages["en"].scores.ensemble.accuracy
    assert table("-t", planted.SAMPLE, file)[1]["accuracy"] == f"{expected:.4f}"
