import shutil

import numpy as np
import pytest

import irostereo
from irostereo.data.authors import Author
from irostereo.errors import RecipeError
from irostereo.recipes.loader import load_recipe, overridden, recipe_names
from irostereo.systems.base import Labelled
from irostereo.systems.settings import Range
from irostereo.training.corpus import Corpus, load_corpora
from irostereo.training.search import Search, default_space, parse_dimension, tuning_split
from tests import planted


def test_the_split_is_the_papers():
    truth = np.arange(420) % 2
    authors = [Author(str(at), "en", (str(at),)) for at in range(420)]
    corpus = Corpus(None, Labelled(authors, truth), np.arange(420) % 4, True)
    split = tuning_split(corpus, load_recipe("ngram")).split(0)
    assert (
        np.bincount(split.train.truth).tolist(),
        np.bincount(split.held_out.truth).tolist(),
    ) == ([160, 160], [50, 50])


def test_search_dimensions():
    assert parse_dimension("c=log:1e-2:10") == ("c", Range(0.01, 10, True))
    assert parse_dimension("min_df=[1, 2]") == ("min_df", [1, 2])
    with pytest.raises(RecipeError, match="expected KEY"):
        parse_dimension("c=3")


@pytest.mark.parametrize("name", recipe_names())
def test_default_spaces_change_their_recipe(name):
    recipe = load_recipe(name)
    for key, values in default_space(recipe, ()).items():
        choices = (values.low, values.high) if isinstance(values, Range) else values
        assert any(overridden(recipe, {key: value}) != recipe for value in choices)


def test_a_search_resumes_and_ends_in_a_recipe_that_trains(run, dataset, tmp_path):
    command = [
        "tune",
        "-i",
        dataset,
        "-o",
        tmp_path / "search",
        "--recipe",
        "ngram",
        "--search",
        "c=log:0.1:10",
    ]
    assert run(*command, "--trials", 2).exit_code == 0
    longer = run(*command, "--trials", 3)
    assert (longer.exit_code, longer.stderr.count("done before"), longer.stdout.count("c=")) == (
        0,
        2,
        3,
    )
    model = irostereo.train(dataset, tmp_path / "model", recipe=tmp_path / "search" / "recipe.toml")
    best = model.manifest.languages["en"].recipe.systems["ngram"].c
    assert f"c={best:.3g}" in longer.stdout.splitlines()[2]


@pytest.mark.parametrize("has_dev", [False, True])
def test_the_judges_are_new_to_every_trial(has_dev, dataset, unseen, tmp_path):
    root = shutil.copytree(dataset, tmp_path / "data")
    for name, label in planted.truth_of(dataset).items():
        shutil.copy(root / "en" / f"{name}.xml", root / "en" / f"copy-{name}.xml")
        with (root / "en" / "truth.txt").open("a") as truth:
            truth.write(f"copy-{name}:::{label}\n")
    recipe = load_recipe("invariant")
    corpus = load_corpora(root, recipe, dev=unseen if has_dev else None)["en"]
    split = tuning_split(corpus, recipe).split(0)
    judges = {author.tweets for author in split.held_out.authors}
    assert judges
    assert not judges & {author.tweets for author in (*split.train.authors, *split.unlabelled)}
    assert bool(split.unlabelled) == has_dev


def test_a_trial_builds_no_report(dataset, tmp_path, monkeypatch):
    monkeypatch.delattr("irostereo.training.run.write_training_report")
    recipe = load_recipe("ngram")
    corpora = {"en": tuning_split(load_corpora(dataset, recipe)["en"], recipe)}
    assert Search(corpora, recipe, tmp_path).trial({"c": 1.0})["score"] == 1
