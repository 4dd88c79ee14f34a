"""`train --scores`, and the warning for a model that is asked about its own training authors."""

import csv
import random
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom

import irostereo
from irostereo.data.authors import Author
from irostereo.ensemble.held_out import HeldOut
from irostereo.ensemble.overlap import _at_least, trained_on
from irostereo.errors import OutputError, RecipeError
from tests import planted

WARNING = "authors trained the model"


def test_the_wrong_label_leads_and_the_unlabelled_follow_by_doubt(run, dataset, tmp_path):
    rows = [
        (row["author"], row["text"], "I" if row["author"] == "s1-05" else row["label"])
        for row in planted.rows_of(dataset)
    ]
    rng = random.Random(0)
    clear, other = (planted.timeline(rng, signal) for signal in planted.SIGNALS[:2])
    new = {"=clear": clear, "wordless": ["#URL#"], "mixed": clear[:6] + other[:6]}
    rows += [(name, text, "") for name, tweets in new.items() for text in tweets]
    table = planted.write_table(tmp_path / "t.csv", "author,text,label", rows)
    options = ["-o", tmp_path / "m", "--recipe", "ngram", "--scores", tmp_path / "s.csv"]
    assert run("train", "-i", table, *options).exit_code == 0
    with (tmp_path / "s.csv").open() as file:
        *labelled, first, second, third = csv.DictReader(file)
    assert [labelled[0][key] for key in ("id", "truth", "label")] == ["s1-05", "I", "NI"]
    assert [row["id"] for row in (first, second, third)] == ["mixed", "'=clear", "wordless"]
    assert (first["truth"], first["fold"]) == ("", "")
    of_truth = [float(row[f"p_{row['truth']}"]) for row in labelled]
    assert (len(labelled), of_truth) == (24, sorted(of_truth))
    score = irostereo.load(tmp_path / "m").manifest.languages["en"].scores.ensemble.accuracy
    assert np.mean([row["label"] == row["truth"] for row in labelled]) == score
    assert not any(b"s1-05" in content for content in planted.files_of(tmp_path / "m").values())


@pytest.mark.parametrize("has_dev", [False, True])
def test_each_row_is_that_authors_answer_from_the_fold_that_held_it_out(has_dev, dataset, unseen):
    model = irostereo.train(dataset, recipe="ngram", scores=True, dev=unseen if has_dev else None)
    frame = irostereo.to_frame(model.author_scores)
    scored = unseen if has_dev else dataset
    assert dict(zip(frame["id"], frame["truth"], strict=True)) == planted.truth_of(scored)
    # Each fold has a temperature of its own, and so has each half of a dev set.
    frame = frame.sort_values(["fold", "id"])
    for part in HeldOut.read(model.folder / "en").parts():
        rows = frame[part]
        (fold,) = set(rows["fold"])
        again = irostereo.to_frame(model.predict(scored, fold=fold)).set_index("id")
        assert rows.sort_values("p_I")["id"].tolist() == list(
            again.loc[rows["id"]].sort_values("p_I").index
        )


def test_the_scores_file_is_checked_before_training(dataset, trained, tmp_path):
    (tmp_path / "mine.csv").write_text("precious")
    for path, message in (
        (tmp_path / "m" / "s.csv", "holds ids"),
        (tmp_path / "mine.csv", "overw"),
    ):
        with pytest.raises(OutputError, match=message):
            irostereo.train(dataset, tmp_path / "m", recipe="ngram", scores=path)
    assert not (tmp_path / "m").exists()
    with pytest.raises(RecipeError, match="scores=True"):
        irostereo.load(trained("ngram")).author_scores  # noqa: B018


def test_predict_and_evaluate_both_say_that_the_authors_trained_the_model(
    run, trained, dataset, unseen, tmp_path
):
    def messages(data, model):
        predicted = run("predict", "-i", data, "-o", tmp_path / "out", "-m", model)
        evaluated = run("evaluate", "-p", tmp_path / "out", "-t", data)
        assert predicted.exit_code == evaluated.exit_code == 0
        return [f"all of these en {WARNING}" in result.stderr for result in (predicted, evaluated)]

    assert messages(dataset, trained("ngram")) == [True, True]
    shared = shutil.copytree(trained("ngram"), tmp_path / "shared")
    (shared / "en" / "held_out.safetensors").unlink()
    assert messages(dataset, shared) == [False, False]
    assert messages(unseen, trained("ngram")) == [False, False]


def test_a_part_is_noticed_under_other_ids_and_held_out_authors_are_not(dataset, unseen, caplog):
    def is_noticed(model, timelines, **options):
        caplog.clear()
        model.predict(dict(enumerate(timelines)), **options)
        return WARNING in caplog.text

    model = irostereo.train(dataset, recipe="ngram", scores=True)
    own, new = {}, {}
    for timelines, data in ((own, dataset), (new, unseen)):
        for row in planted.rows_of(data):
            timelines.setdefault(row["author"], []).insert(0, row["text"].replace("#USER#", "@a"))
    own_list, new_list = list(own.values()), list(new.values())
    assert is_noticed(model, own_list[:12] + new_list)
    assert not is_noticed(model, own_list[:1] * 20)
    held_out = [own[author.id] for author in model.author_scores if author.fold == 0]
    assert is_noticed(model, held_out, fold=1)
    assert not is_noticed(model, held_out, fold=0)
    assert not is_noticed(irostereo.train(dataset, recipe="ngram", dev=unseen), new_list)


def test_a_guess_at_a_timeline_cannot_be_confirmed():
    authors = [Author("a", None, (f"my pin is {pin}",)) for pin in range(0, 2000, 20)]
    (table,) = trained_on(authors, np.arange(100) % 4).values()
    guesses = ([Author("a", None, (f"my pin is {pin}",))] * 100 for pin in range(1, 2000, 4))
    hits = [
        (table & trained_on(guess, np.arange(100) % 4)["trained_on"]).any() for guess in guesses
    ]
    assert 0.08 < np.mean(hits) < 0.16


@given(st.integers(1, 5000), st.floats(0.001, 1), st.floats(0.01, 0.125))
def test_the_binomial_tail(trials, share, chance):
    hits = max(1, round(share * trials))
    expected = binom.sf(hits - 1, trials, chance)
    assert _at_least(hits, trials, chance) == pytest.approx(expected, rel=1e-6, abs=1e-12)


def test_the_report_names_a_one_language_dataset(run, tmp_path):
    data = shutil.copytree(planted.SAMPLE, tmp_path / "my-corpus")
    run("predict", "-i", data, "-m", "ngram", "--report", tmp_path / "r.html")
    assert "my-corpus" in (tmp_path / "r.html").read_text("utf-8")
