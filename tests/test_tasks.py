"""Tasks other than two-class English irony."""

import csv
import json
import shutil

import numpy as np
import pytest

import irostereo
from irostereo.data.answers import read_answer
from irostereo.data.datasets import open_dataset
from irostereo.data.label_columns import LabelColumns
from irostereo.errors import DataError
from irostereo.recipes.loader import load_recipe
from irostereo.training.corpus import load_corpora
from tests import planted

BOTS = ("bot:::bot", "human:::female", "human:::male")


def bilingual(root, seed, authors):
    for lang in ("en", "es"):
        planted.write_dataset(root, authors, seed, BOTS, lang)
    return root


@pytest.mark.parametrize("recipe", ["ngram", "compact", "svm", "cnn", "invariant"])
def test_two_columns_and_two_languages(recipe, run, encoder, tmp_path):
    train, dev = bilingual(tmp_path / "train", 1, 24), bilingual(tmp_path / "dev", 2, 6)
    options = planted.as_options(planted.toy(recipe, encoder))
    trained = run(
        "train", "-i", train, "--dev", dev, "-o", tmp_path / "m", "--recipe", recipe, *options
    )
    assert trained.stdout.count("on the dev set") == trained.stdout.count("can be told from") == 2
    assert run("predict", "-i", dev, "-o", tmp_path / "out", "-m", tmp_path / "m").exit_code == 0
    answer = (tmp_path / "out" / "es" / "s2-01.xml").read_text()
    assert answer == '<author id="s2-01" lang="es" type="human" gender="female"/>\n'
    result = json.loads(run("evaluate", "-p", tmp_path / "out", "-t", dev, "--json").stdout)
    assert (result["accuracy"], list(result["languages"])) == (1, ["en", "es"])
    model = irostereo.load(tmp_path / "m")
    with pytest.raises(DataError, match="states no language"):
        model.predict({"a": ["thanks"]})
    assert model.predict({"a": ["thanks"]}, lang="ES")[0].lang == "es"


def test_unbalanced_classes_are_measured_by_macro_f1(tmp_path):
    data = planted.write_dataset(tmp_path / "data", 24, 1, ("AGAINST", "AGAINST", "INFAVOR"))
    task = irostereo.train(data, tmp_path / "m", recipe="ngram").manifest.languages["en"].task
    assert (task.measure, task.class_names) == ("macro_f1", ["AGAINST", "INFAVOR"])


def test_truth_train_and_truth_dev_make_the_split(dataset, tmp_path):
    folder = shutil.copytree(dataset, tmp_path / "data") / "en"
    lines = (folder / "truth.txt").read_text().splitlines(keepends=True)
    (folder / "truth-train.txt").write_text("".join(lines[:18]))
    (folder / "truth-dev.txt").write_text("".join(lines[18:]))
    part = irostereo.train(folder, tmp_path / "m", recipe="ngram").manifest.languages["en"]
    assert (part.folds, part.scores.validation, part.scores.authors) == (1, "dev", 6)


@pytest.mark.parametrize("recipe", ["ngram", "invariant"])
def test_dev_labels_change_no_weight(recipe, dataset, unseen, encoder, tmp_path):
    truth = shutil.copytree(unseen, tmp_path / "wrong") / "en" / "truth.txt"
    truth.write_text(truth.read_text().replace("NI", "I"))
    right, wrong = (
        irostereo.train(
            dataset,
            tmp_path / f"m{at}",
            recipe=recipe,
            dev=dev,
            settings=planted.toy(recipe, encoder),
        ).manifest
        for at, dev in enumerate((unseen, tmp_path / "wrong"))
    )
    # A refit is there to learn from them, and no score comes from it.
    changed = {name for name, _ in right.files.items() ^ wrong.files.items()}
    assert all("/refit-" in name for name in changed)
    assert right.languages["en"].adapted_to == ("dev" if recipe == "invariant" else None)


def test_a_dev_set_may_not_repeat_training_authors(dataset, tmp_path):
    with pytest.raises(DataError, match="share no author"):
        irostereo.train(dataset, tmp_path, recipe="ngram", dev=dataset)


def test_a_table_trains_the_same_model_as_its_folder(trained, dataset, tmp_path):
    truth = planted.truth_of(dataset)
    entries = reversed(open_dataset(dataset)[0].entries)
    rows = [
        (entry.id, tweet, truth[entry.id]) for entry in entries for tweet in entry.read().tweets
    ]
    with (tmp_path / "t.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("author", "text", "label"), *rows])
    model = irostereo.train(tmp_path / "t.csv", tmp_path / "m", recipe="ngram")
    assert model.manifest.files == irostereo.load(trained("ngram")).manifest.files


@pytest.mark.parametrize("recipe", ["ngram", "compact"])
def test_raw_tweets_score_as_their_masked_form(recipe, trained):
    raw, masked = irostereo.load(trained(recipe)).predict(
        {
            "raw": ["@some_one rain #Monday https://t.co/a1"],
            "masked": ["#USER# rain #HASHTAG# #URL#"],
        }
    )
    assert raw.probabilities == masked.probabilities


@pytest.mark.parametrize(("recipe", "expected"), [("compact", "bot"), ("ngram", "human")])
def test_muted_votes_do_not_favour_the_value_with_more_classes(recipe, expected, tmp_path):
    labels = ("bot:::bot", "human:::female", "human:::male")
    data = planted.write_dataset(tmp_path, authors=24, seed=1, labels=labels)
    task = load_corpora(data, load_recipe(recipe))["en"].task
    assert task.classes[task.decide(np.array([[0.44, 0.28, 0.28]]))[0]][0] == expected


@pytest.mark.parametrize(
    ("case", "options", "attributes"),
    [
        ("pan17-columns", [], ["gender", "variety"]),
        ("pan17-columns", ["--columns", "variety"], ["variety"]),
        ("pan17-columns", ["--columns", "-,country"], ["country"]),
        ("pan17-columns", ["--columns", "sex"], ["sex"]),
        ("pan15-traits", [], ["gender", "age_group"]),
        ("rare-combination", [], ["gender", "age_group"]),
    ],
)
def test_label_columns_are_named_and_left_out(case, options, attributes, run, tmp_path):
    data, model, out = planted.ROOT / "tests" / "inputs" / case, tmp_path / "m", tmp_path / "out"
    toy = ["--recipe", "ngram", "--set", "folds=2"]
    assert run("train", "-i", data, "-o", model, *toy, *options).exit_code == 0
    assert run("predict", "-i", data, "-o", out, "-m", model).exit_code == 0
    assert list(read_answer(out / "en" / "wren_moss0.xml")) == ["id", "lang", *attributes]
    result = json.loads(run("evaluate", "-p", out, "-t", data, "--json", *options).stdout)
    columns = result["languages"]["en"]["columns"]
    assert list(columns) == attributes
    for name, column in columns.items():
        assert ("ireland" in column["classes"]) == (name in ("variety", "country"))
        assert "(none)" not in str(column["confusion"])


@pytest.mark.parametrize(
    ("label", "names", "places"),
    [
        ("male", "auto", {"type": 0}),
        ("human:::male", "auto", {"type": 0, "gender": 1}),
        ("a:::b", "auto", {"type": 0, "gender": 1}),
        ("a:::b", ["gender", "type"], {"gender": 0, "type": 1}),
        ("human:::male", ["gender"], {"gender": 1}),
        ("F:::XX-XX:::0:::-0.1", "auto", {"gender": 0, "age_group": 1}),
        ("F:::XX-XX:::0:::-0.1", ["-", "-", "-", "stable"], {"stable": 3}),
        ("male:::student", "auto", None),
        ("a:::b:::c", "auto", None),
        ("a:::b", ["-", "-", "third"], None),
    ],
)
def test_the_choice_of_label_columns(label, names, places):
    labels = [tuple(label.split(":::"))]
    if places:
        assert LabelColumns.choose(labels, names, "truth").places == places
    else:
        with pytest.raises(DataError, match="--columns"):
            LabelColumns.choose(labels, names, "truth")


def test_answers_under_the_usual_names_are_still_scored(run, tmp_path):
    data = planted.ROOT / "tests" / "inputs" / "pan17-columns"
    (tmp_path / "en").mkdir()
    answer = '<author id="wren_moss0" lang="en" type="female" gender="ireland"/>'
    (tmp_path / "en" / "wren_moss0.xml").write_text(answer)
    result = json.loads(run("evaluate", "-p", tmp_path, "-t", data, "--json").stdout)
    assert result["accuracy"] == 1 / 8


@pytest.mark.parametrize("recipe", ["ngram", "svm", "compact"])
def test_a_rare_combination_trains_in_every_fold_and_is_not_scored(
    recipe, encoder, tmp_path, caplog
):
    data = planted.write_dataset(tmp_path / "data", 24, 1, ("male:::18-24", "female:::25-34"))
    truth = data / "en" / "truth.txt"
    truth.write_text(truth.read_text().replace("male:::18-24", "male:::25-34", 1))
    model = irostereo.train(
        data, tmp_path / "m", recipe=recipe, settings=planted.toy(recipe, encoder)
    )
    part = model.manifest.languages["en"]
    assert (len(part.task.classes), part.authors, part.scores.authors) == (3, 24, 23)
    assert (part.scores.validation, part.scores.ensemble.overall) == ("out_of_fold", 1)
    assert "scores leave them out: male:::25-34" in caplog.text
