"""Tries to get training authors' wording back out of saved models.

The reader has the files and can guess any phrase, as hashes hide nothing from a dictionary. What it
must not learn is which phrases belong together, as one author's.
"""

import json
import random
from collections import defaultdict
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import irostereo
from irostereo.classical import fitting, svd
from irostereo.classical.classifiers import class_probabilities
from irostereo.classical.fitting import Fitter
from irostereo.classical.privacy import _groups, coarse, without_support_vectors
from irostereo.classical.svd import Projection
from irostereo.data.task import Task
from irostereo.store import read_arrays, section
from irostereo.systems.linear import baseline, ngram
from irostereo.text import ngrams
from tests import planted

AUTHORS = 60
TASK = Task(columns=("type",), classes=(("a",), ("b",)), measure="accuracy")


def hashes_of(words):
    return ngrams.ngrams(ngrams.words(words), 1, 1).codes.tolist()


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """A table, and the hashes of each author's rare words, which one other author has too."""
    rng, rows = random.Random(0), []
    rare = [[] for _ in range(AUTHORS)]
    for pair in rng.sample(list(combinations(range(AUTHORS), 2)), 300):
        words = ["".join(rng.choices("bcdfgklmnp", k=9)) for _ in range(5)]
        for author in pair:
            rare[author] += words
    for author, words in enumerate(rare):
        tweets = [*planted.timeline(rng, planted.SIGNALS[author % 2], rng.randint(20, 40)), *words]
        rows += [(f"a{author}", tweet, "ab"[author % 2]) for tweet in tweets]
    path = planted.write_table(tmp_path_factory.mktemp("rare") / "a.csv", "author,text,label", rows)
    return path, [set(hashes_of(words)) for words in rare]


def train(corpus, folder, recipe):
    settings = {"folds": 2, "forest_trials": 1} if recipe == "rf" else {"folds": 2}
    model = irostereo.train(corpus[0], folder, recipe=recipe, settings=settings)
    assert model.manifest.languages["en"].scores.ensemble.accuracy > 0.9
    return read_arrays(folder / "en" / recipe / "fold0-model.safetensors")


def saved_rows(arrays):
    """[rows, words]: every vector over words that a file holds."""
    if "classifier.words.mixing" not in arrays:
        return arrays["classifier.weights"][: len(arrays["words.hashes"])].T
    return Projection.from_arrays(section(arrays, "classifier.words")).rows.toarray()


def pulled_back(arrays):
    """The vectors over words that the support vectors stand for."""
    projection = Projection.from_arrays(section(arrays, "classifier.words"))
    components = projection.rows.T @ projection.mixing
    return arrays["classifier.support"][:, : components.shape[1]] @ components.T


def authors_recovered(vectors, arrays, rare):
    """The authors whose rare words, and hardly any others, some vector ranks first."""
    is_rare = np.isin(arrays["words.hashes"], list(set().union(*rare)))
    hashes, found = arrays["words.hashes"][is_rare], set()
    for author, words in enumerate(rare):
        own = np.isin(hashes, list(words))
        for vector in vectors[:, is_rare] if own.sum() >= 20 else ():
            for sign in (1, -1):
                first = np.argsort(-sign * vector)[: own.sum()]
                found |= {author} if (own & (vector != 0))[first].mean() >= 0.9 else set()
    return found


def words_grouped(arrays, rare):
    """The share of rare words that have the very weights of their own authors' words alone."""
    groups = defaultdict(list)
    for code, weights in zip(arrays["words.hashes"].tolist(), saved_rows(arrays).T, strict=True):
        if owners := tuple(author for author, words in enumerate(rare) if code in words):
            groups[weights.tobytes()].append(owners)
    alone = sum(len(group) for group in groups.values() if len(set(group)) == 1)
    return alone / sum(map(len, groups.values()))


@pytest.fixture
def only_rbf(monkeypatch):
    monkeypatch.setattr(fitting, "_SVM_GRID", fitting._SVM_GRID[1:])


def test_the_first_format_holds_a_row_for_each_author():
    folder = planted.ROOT / "tests" / "models" / "format-1"
    authors = json.loads((folder / "manifest.json").read_text())["languages"]["en"]["authors"]
    rows = saved_rows(read_arrays(folder / "en" / "svm" / "fold0-model.safetensors"))
    assert len(rows) == authors // 2
    assert np.linalg.norm(rows, axis=1) == pytest.approx(1, abs=1e-3) and rows.min() >= 0


def test_the_recovery_succeeds_on_the_whole_svd(corpus, tmp_path, monkeypatch, only_rbf):
    """Saved as the first format was."""
    monkeypatch.setattr(Projection, "leading", lambda *given: Projection.fit(*given)[0])
    monkeypatch.setattr(baseline, "without_support_vectors", lambda svm, *rest: svm)
    arrays = train(corpus, tmp_path, "svm")
    assert len(authors_recovered(saved_rows(arrays), arrays, corpus[1])) >= 15
    assert len(authors_recovered(pulled_back(arrays), arrays, corpus[1])) >= 5
    assert words_grouped(arrays, corpus[1]) == 1


@pytest.mark.parametrize("recipe", ["svm", "lr", "rf", "ngram"])
def test_the_recovery_fails_on_a_new_model(recipe, corpus, tmp_path):
    arrays = train(corpus, tmp_path, recipe)
    assert authors_recovered(saved_rows(arrays), arrays, corpus[1]) == set()
    assert words_grouped(arrays, corpus[1]) < 0.05


@pytest.mark.parametrize("recipe", ["lr", "ngram"])
def test_exact_weights_would_sort_rare_words_by_author(recipe, corpus, tmp_path, monkeypatch):
    for module in (ngram, svd):
        monkeypatch.setattr(
            module, "coarse", lambda weights, rows: (weights, np.ones(weights.shape[1]))
        )
    assert words_grouped(train(corpus, tmp_path, recipe), corpus[1]) > 0.8


@pytest.mark.parametrize("recipe", ["svm", "rf"])
def test_support_vectors_and_forests_see_no_rare_word(recipe, corpus, tmp_path, only_rbf):
    arrays = train(corpus, tmp_path, recipe)
    assert f"classifier.{'support' if recipe == 'svm' else 'roots'}" in arrays
    is_rare = np.isin(arrays["words.hashes"], list(set().union(*corpus[1])))
    assert is_rare.any() and not saved_rows(arrays)[:, is_rare].any()
    assert len(arrays.get("classifier.support", ())) <= AUTHORS / 2 / 5


@pytest.mark.parametrize("classes", [2, 3])
def test_an_rbf_machine_keeps_no_row_and_nearly_all_of_its_answers(classes):
    rng, truth = np.random.default_rng(0), np.arange(600) % classes
    rows = rng.normal(size=(600, 50)) + 2 * np.eye(50)[truth]
    fitter = Fitter(rows[:300], truth[:300], TASK, 0)
    saved = fitter.rbf_svm(c=0.1, gamma=0.01)
    exact = fitter._calibrated_svm(fitter._svm(C=0.1, gamma=0.01), rows[:300])
    nearest = [
        np.linalg.norm(svm["support"][:, None] - rows[:300], axis=2).min() for svm in (exact, saved)
    ]
    assert nearest[0] == 0 and nearest[1] > 3
    answers = [class_probabilities(svm, rows[300:]).argmax(axis=1) for svm in (exact, saved)]
    assert np.mean(answers[0] == answers[1]) > 0.93


def test_group_centres_can_follow_a_curved_border():
    rows = np.random.default_rng(1).normal(size=(600, 3))
    truth = (np.square(rows).sum(axis=1) > 2.4).astype(int)
    svm = Fitter(rows[:300], truth[:300], TASK, 0).searched_svm()
    saved = without_support_vectors(svm, rows[:300], truth[:300])
    assert np.mean(class_probabilities(saved, rows[300:]).argmax(axis=1) == truth[300:]) > 0.9


@given(st.integers(5, 80), st.sampled_from([0, 1]))
def test_every_row_is_in_one_group_of_at_least_five(count, spread):
    rows = spread * np.random.default_rng(count).normal(size=(count, 3))
    groups = list(_groups(rows))
    assert all(5 <= len(group) < 10 for group in groups)
    assert sorted(np.concatenate(groups).tolist()) == sorted(rows.tolist())


@given(st.lists(st.integers(-(10**6), 10**6), min_size=1, max_size=50))
def test_a_coarse_weight_is_within_half_a_step(values):
    weights = np.c_[np.zeros(len(values)), values] / 1000
    levels, steps = coarse(weights, sparse.csr_array(np.ones((5, len(values)))))
    assert np.all(np.abs(levels * steps - weights) <= steps / 2 + 1e-9)


def test_the_author_that_was_hardest_to_fit_does_not_stand_out():
    rng = np.random.default_rng(0)
    rows = np.array([rng.permutation(100) < 2 for _ in range(5000)], dtype=float).T
    duals = np.r_[10, rng.normal(size=99)]
    exact = rows.T @ duals[:, None]
    assert rows[0, np.argsort(-exact[:, 0])[:50]].all()
    levels, _ = coarse(exact, sparse.csr_array(rows))
    assert rows[0, levels[:, 0] == levels.max()].mean() < 0.25


def test_multiplying_out_keeps_a_linear_classifiers_margins():
    matrix = sparse.random_array((40, 3000), density=0.2, rng=0, format="csr")
    projection, reduced = Projection.fit(matrix, 1000)
    weights = np.random.default_rng(0).normal(size=(40, 3))
    error = projection.towards(weights).project_all(matrix) - reduced @ weights
    assert error.std() < 0.15 * (reduced @ weights).std()


def test_authors_without_a_common_word_still_have_components():
    matrix = sparse.csr_array(np.repeat(np.eye(3), 2, axis=0))
    assert Projection.leading(matrix, 1000).project_all(matrix).shape == (6, 2)


def test_the_reduced_machine_imitates_the_whole_one_on_many_similar_rows():
    """A network's vectors are in single precision, and lie near a space of few dimensions."""
    rng = np.random.default_rng(0)
    truth = np.arange(1500) % 2
    points = rng.normal(size=(1500, 2)) + 2 * truth[:, None]
    points[:750:2] = points[0]  # a botnet
    rows = (points @ rng.normal(size=(2, 32)) / 2).astype(np.float32)
    fitter = Fitter(
        rows, truth, Task(columns=("type",), classes=(("a",), ("b",)), measure="accuracy"), 0
    )
    whole = fitter._calibrated_svm(fitter._svm(C=0.1, gamma=0.01), rows)
    reduced = class_probabilities(fitter.rbf_svm(c=0.1, gamma=0.01), rows)
    assert reduced == pytest.approx(class_probabilities(whole, rows), abs=0.002)
