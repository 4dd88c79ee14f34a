"""Near-copies stay on one side of every split, and a score on few authors says what it is worth."""

import random
from itertools import combinations
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import irostereo
from irostereo.data.authors import Author
from irostereo.recipes.loader import load_recipe
from irostereo.training.copies import originals
from irostereo.training.corpus import load_corpora
from irostereo.training.search import tuning_split
from tests import planted


def twins(path, kind):
    """Pairs of near-copies with arbitrary labels, so that only a leak can beat chance."""
    rng, rows = random.Random(0), []
    words = ["".join(rng.choices("abcdefghijklmnop", k=6)) for _ in range(3000)]
    for pair in range(40):
        tweets = [" ".join(rng.choices(words, k=8)) for _ in range(20)]
        for twin in "ab":
            own = {
                "one tweet": [*tweets[:19], f"only {twin} wrote {pair}"],
                "links": [f"{tweet} https://t.co/{rng.random()}" for tweet in tweets],
                "a part": tweets[:6] if twin == "b" else tweets,
            }[kind]
            rows += [(f"{pair:02}{twin}", tweet, "XY"[pair % 2], "en") for tweet in own]
    return planted.write_table(path, "author,text,label,lang", rows)


@pytest.mark.parametrize("kind", ["one tweet", "links", "a part"])
def test_twins_share_a_side_in_training_and_tuning(kind, tmp_path):
    recipe = load_recipe("ngram")
    corpus = load_corpora(twins(tmp_path / "twins.csv", kind), recipe)["en"]
    assert np.bincount(corpus.fold_of).tolist() == [20] * 4
    for fold_of in (corpus.fold_of, tuning_split(corpus, recipe).fold_of):
        assert fold_of[::2].tolist() == fold_of[1::2].tolist()
        assert len(set(fold_of)) > 1


def test_twins_with_arbitrary_labels_score_at_chance(tmp_path):
    data = twins(tmp_path / "twins.csv", "one tweet")
    model = irostereo.train(data, tmp_path / "m", recipe="ngram")
    assert model.manifest.languages["en"].scores.ensemble.overall < 0.7


def test_a_given_split_that_separates_twins_is_named(tmp_path, caplog):
    lines = (f"{pair:02}{twin}:::{at}\n" for pair in range(40) for at, twin in enumerate("ab"))
    (tmp_path / "folds.txt").write_text("".join(lines))
    load_corpora(twins(tmp_path / "t.csv", "links"), load_recipe("ngram"), tmp_path / "folds.txt")
    assert "separates 40 authors from their near-copies" in caplog.text


@given(st.lists(st.sets(st.integers(0, 15), min_size=1), min_size=1, max_size=8))
def test_groups_are_the_chains_of_near_copies(timelines):
    expected = list(range(len(timelines)))
    for first, second in combinations(range(len(timelines)), 2):
        shared = len(timelines[first] & timelines[second])
        shorter, longer = sorted([len(timelines[first]), len(timelines[second])])
        if shared >= 0.75 * longer or (shared > shorter / 2 and shared >= 5):
            low, high = sorted([expected[first], expected[second]])
            expected = [low if group == high else group for group in expected]
    authors = [Author("a", None, tuple(map(str, tweets))) for tweets in timelines]
    with mock.patch("irostereo.training.copies._AUTHORS_AT_ONCE", 3):
        assert originals(authors).tolist() == expected


def test_a_score_on_few_authors_comes_with_its_width(run, dataset, tmp_path):
    result = run("train", "-i", dataset, "-o", tmp_path, "--recipe", "ngram")
    assert "only 24 en authors were scored" in result.stderr
    assert "accuracy of 1.00 for type stands for anything from 0.86 to 1.00" in result.stderr
