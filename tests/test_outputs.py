"""A run destroys nothing, leaves nothing misleading, and says each thing once."""

import errno
import random
import shutil
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import irostereo
from irostereo.data.answers import AnswerFolder
from irostereo.systems.linear import base
from irostereo.text import ngrams
from tests import planted


@pytest.fixture
def data(unseen, tmp_path):
    return shutil.copytree(unseen, tmp_path / "data")


@pytest.fixture
def predict(run, trained, data):
    return lambda *options: run("predict", "-i", data, "-m", trained("ngram"), *options)


@pytest.mark.parametrize(
    ("option", "name"), [("--scores", "s.csv"), ("--report", "r.html"), ("--tweet-scores", "t.csv")]
)
def test_a_side_file_replaces_only_its_like(run, trained, data, tmp_path, option, name):
    path = tmp_path / name
    words = ["predict", "-i", data, "-m", trained("irony"), option, path]
    assert [run(*words).exit_code for _ in range(2)] == [0, 0]
    assert {child.name for child in tmp_path.iterdir()} == {"data", name}
    for content in [
        b"author,text,label\na,x,I\n",
        b"id,text,label\na,x,I\n",
        b"id,lang,label\na,en,I\n",
        (trained("ngram") / "report.html").read_bytes(),
    ]:
        path.write_bytes(content)
        result = run(*words)
        assert (result.exit_code, "did not write" in result.stderr) == (2, True)
        assert path.read_bytes() == content


def test_side_files_of_the_first_release_are_replaced(predict, tmp_path):
    scores, report = tmp_path / "s.csv", tmp_path / "r.html"
    scores.write_text("id,lang,label,p_I,p_NI,agreement,tweets,too_short,decided_by\n")
    report.write_text("<!doctype html>\n<head>\n<title>8 authors, labelled by ngram</title>")
    assert predict("--scores", scores, "--report", report).exit_code == 0
    assert len(scores.read_text().splitlines()) == 13


def test_a_run_needs_somewhere_to_write(predict):
    result = predict()
    assert (result.exit_code, "give -o" in result.stderr) == (2, True)


def test_an_author_who_fails_loses_the_earlier_answer(predict, data, tmp_path):
    predict("-o", tmp_path / "out")
    first, second, *_ = sorted((data / "en").glob("*.xml"))
    first.write_text("<author>")
    second.unlink()
    assert predict("-o", tmp_path / "out").exit_code == 1
    answers = planted.files_of(tmp_path / "out")
    assert (f"en/{first.name}" in answers, f"en/{second.name}" in answers) == (False, True)


def test_two_runs_cannot_share_an_output_folder(predict, tmp_path):
    with AnswerFolder(tmp_path / "out", ["en"], []).reserved():
        result = predict("-o", tmp_path / "out")
    assert (result.exit_code, "another run" in result.stderr) == (2, True)
    assert predict("-o", tmp_path / "out").exit_code == 0


def test_a_language_folder_on_another_disk(predict, tmp_path, monkeypatch):
    (tmp_path / "disk").mkdir()
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "en").symlink_to(tmp_path / "disk")
    rename = Path.replace

    def within_a_disk(source, target):
        if source.parent.resolve() != target.parent.resolve():
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        return rename(source, target)

    monkeypatch.setattr(Path, "replace", within_a_disk)
    assert predict("-o", tmp_path / "out").exit_code == 0
    assert [path.suffix for path in (tmp_path / "disk").iterdir()] == [".xml"] * 12


def test_one_cause_gives_one_message(predict, data, tmp_path):
    for number in range(30):
        (data / "en" / f"empty{number:02}.xml").write_text("<author/>")
    result = predict("-o", tmp_path / "out")
    (error,) = [line for line in result.stderr.splitlines() if line.startswith("error")]
    assert "empty00.xml: no tweets" in error
    assert "and 27 more" in error


def test_a_repeated_option_is_refused(predict, tmp_path):
    result = predict("-o", tmp_path / "out", "--model", "compact")
    assert (result.exit_code, "-m / --model can be given only once" in result.stderr) == (2, True)


def test_training_goes_past_what_it_cannot_use(run, tmp_path):
    rng = random.Random(0)
    rows = [
        f"a{at},{rng.choice(['rain', 'sun'])} word{at % 2} {n},{at % 2}{'.0' * (at % 3 == 0)},en"
        for at in range(8)
        for n in range(3)
    ]
    rows += ["stray,kumusta,1,tl", "unlabelled,words,NaN,en", ",orphan,1,en"]
    (tmp_path / "t.csv").write_text("author,text,label,lang\n" + "\n".join(rows))
    options = ["-o", tmp_path / "m", "--recipe", "ngram", "--set", "folds=2"]
    result = run("train", "-i", tmp_path / "t.csv", *options)
    assert result.exit_code == 1
    for message in ("line 28: the row has no author", "left out: stray", "1 of 10 authors have no"):
        assert message in result.stderr
    (part,) = irostereo.load(tmp_path / "m").manifest.languages.values()
    assert part.task.class_names == ["0", "1"]


def test_pythons_arguments(trained, dataset, unseen, tmp_path):
    model = irostereo.load(trained("ngram"))
    assert model.predict(unseen, members="ngram") == model.predict(unseen, members=["ngram"])
    for call, message in [
        (lambda: model.predict(None), "not NoneType"),
        (lambda: model.predict(unseen, members=5), "members must be"),
        (lambda: model.predict(unseen, lang=5), "language code"),
        (lambda: model.predict(unseen, text_column=["a"]), "text_column must be"),
        (lambda: irostereo.load(5), "model must be"),
        (lambda: irostereo.train(None, tmp_path), "dataset must be"),
        (lambda: irostereo.train(dataset, tmp_path, external="a.csv"), r"^a\.csv: cannot be read"),
    ]:
        with pytest.raises(irostereo.IrostereoError, match=message):
            call()


@given(*[st.lists(st.integers(0, 9), max_size=20)] * 2)
def test_counts_of_parts_add_up(first, second):
    def counted(codes):
        return ngrams.count(ngrams.Symbols(np.array(codes, np.uint32), np.zeros(len(codes))))

    together = ngrams.added(counted(first), counted(second))
    assert np.array_equal(together, counted(first + second))


def test_a_few_huge_tweets_are_read_in_parts(trained, monkeypatch):
    monkeypatch.setattr(base, "_CHARACTERS_AT_ONCE", 20_000)
    model = irostereo.load(trained("ngram"))
    tweets = [f"{at} " + "rain again " * 5_000 for at in range(10)]
    tracemalloc.start()
    model.predict({"a": tweets}, lang="en", explain=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30 * sum(map(len, tweets))
