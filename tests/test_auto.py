"""The default recipe, and the parts that it is made of."""

import logging
import random
import shutil
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import irostereo
from irostereo.classical.calibration import calibrated, linked, softmax
from irostereo.classical.linked_svm import fit_linked_svm
from irostereo.classical.tfidf import Tfidf
from irostereo.data.task import Task
from irostereo.ensemble.fitted_vote import fit_vote, pooled
from irostereo.ensemble.held_out import HeldOut
from irostereo.recipes.loader import load_recipe
from irostereo.saved.manifest import FittedVote
from irostereo.systems.transformer.documents import Reader
from irostereo.systems.transformer.vector_svm import VectorSvm, fit_vector_svm
from irostereo.text.ngrams import Counts
from tests import planted


def task_of(*classes):
    columns = ("first", "second")[: len(classes[0])]
    return Task(columns=columns, classes=tuple(map(tuple, classes)), measure="accuracy")


BINARY = task_of("a", "b")
BOTS = task_of(("bot", "bot"), ("human", "female"), ("human", "male"))
GRID = task_of(*product("fm", "xyz"))
TASKS = st.sampled_from([BINARY, BOTS, GRID])


def ballots_on(task, truth, rng, *skill):
    """A member with so much `skill` for each column."""
    logits = rng.normal(size=(len(truth), len(task.classes)))
    for values, strength in zip(np.array(task.classes).T, skill, strict=True):
        logits += strength * (values[truth][:, None] == values)
    return softmax(logits)


@given(TASKS, st.integers(0, 99), st.floats(0.2, 5))
def test_a_lone_member_with_weight_one_keeps_its_calibrated_answer(task, seed, temperature):
    shares = softmax(np.random.default_rng(seed).normal(size=(5, len(task.classes))))
    vote = FittedVote(temperatures={"m": temperature}, weights={"m": [1] * len(task.columns)})
    assert pooled(vote, task, {"m": shares}) == pytest.approx(calibrated(shares, temperature))


@given(TASKS, st.integers(0, 99))
def test_any_weights_give_probabilities(task, seed):
    rng = np.random.default_rng(seed)
    ballots = {name: softmax(40 * rng.normal(size=(5, len(task.classes)))) for name in "ab"}
    vote = FittedVote(
        temperatures={"a": 0.02, "b": 20},
        weights={name: rng.uniform(0, 4, len(task.columns)).tolist() for name in "ab"},
    )
    assert pooled(vote, task, ballots).sum(axis=1) == pytest.approx(1)


def test_each_column_listens_to_the_member_that_knows_it():
    rng = np.random.default_rng(0)
    truth = rng.integers(6, size=3000)
    ballots = {"a": ballots_on(GRID, truth, rng, 2, 0), "b": ballots_on(GRID, truth, rng, 0, 2)}
    vote = fit_vote(GRID, ballots, truth, {"a": 1, "b": 1})
    assert vote.weights["a"][0] > 5 * vote.weights["b"][0]
    assert vote.weights["b"][1] > 5 * vote.weights["a"][1]
    fitted, even = pooled(vote, GRID, ballots), (ballots["a"] + ballots["b"]) / 2
    scores = [GRID.score(truth, GRID.decide(shares)) for shares in (fitted, even)]
    assert scores[0] > scores[1] + 0.03


@settings(max_examples=20)
@given(st.integers(0, 99), st.sampled_from([1, 3]))
def test_no_label_reaches_its_own_authors_vote(seed, folds):
    rng = np.random.default_rng(seed)
    recipe = load_recipe("blend", {"weights": "fitted", "transformer.members": {"ce": 1}})
    truth, fold = np.arange(60) % 2, np.arange(60) // 2 % folds
    ballots = {name: ballots_on(BINARY, truth, rng, 1) for name in ("ngram", "transformer.ce")}

    def fitted(ballots):
        votes = HeldOut(truth, fold, {"soft": ballots})
        return votes.cross_fitted(BINARY, recipe, votes, np.arange(60)).fitted

    # One member turns wrong on all of a part but its first author, whose answer must not notice.
    own, *others = HeldOut(truth, fold, {}).parts()
    first = np.flatnonzero(own)[0]
    turned = (own & (np.arange(60) != first))[:, None]
    changed = ballots | {"ngram": np.where(turned, 1 - ballots["ngram"], ballots["ngram"])}
    assert np.array_equal(fitted(changed)[first], fitted(ballots)[first])
    assert not np.allclose(fitted(changed)[others[0]], fitted(ballots)[others[0]])


def test_a_member_with_flat_probabilities_is_not_decided_by_their_sum():
    recipe = load_recipe("blend", {"weights": "fitted", "transformer.members": {"focal": 1}})
    truth = np.arange(12) % 3
    # Right about everyone, though the two human classes together always outweigh `bot`.
    flat = 0.3 + 0.1 * np.eye(3)[truth]
    ballots = dict.fromkeys(("ngram", "transformer.focal"), flat)
    votes = HeldOut(truth, np.arange(12) % 2, {"soft": ballots, "hard": ballots})
    scores = votes.cross_fitted(BOTS, recipe, votes, np.arange(12)).scores(
        BOTS, recipe, "out_of_fold"
    )
    assert scores.members["transformer.focal"].overall == scores.hard_vote.overall == 1


def linear_answers(task, rows, truth, newcomers):
    svm = fit_linked_svm(rows, truth, task, c=1, seed=0, usual_tweets=1, shortened=None)
    return task.decide(np.concatenate([linked(row @ svm["weights"], 1, svm) for row in newcomers]))


@pytest.mark.parametrize("task", [BINARY, BOTS, GRID, task_of(*product("fm", "uvwxyz"))])
@pytest.mark.parametrize("seed", range(3))
def test_a_few_authors_of_each_class_are_enough_for_the_svms(task, seed):
    rng, count = np.random.default_rng(seed), len(task.classes)
    marks = np.hstack([values[:, None] == np.unique(values) for values in np.array(task.classes).T])
    truth = np.arange(103 * count) % count
    rows = np.hstack([marks[truth], np.zeros((len(truth), 50))])
    rows += 0.2 * rng.normal(size=rows.shape)
    known = 3 * count
    answers = linear_answers(task, rows[:known], truth[:known], rows[known:])
    assert task.score(truth[known:], answers) > 0.85


def test_class_ratios_favour_what_some_column_uses_unevenly():
    everyone, by_first, by_second = 1, 2, 3
    columns = np.array(list(product("fm", "xy")) * 10).T
    documents = [
        Counts(np.array(hashes, np.uint32), np.ones(len(hashes), np.float32))
        for first, second in columns.T
        for hashes in [
            [everyone, *[by_first] * (first == "f"), *[by_second] * (second == "x"), *range(9, 99)]
        ]
    ]
    weights = Tfidf.fit(documents, 2, "all").by_class_ratio(documents, columns).idf
    assert weights[0] < 0.05 and weights[1] == weights[2] > 1.9


def test_the_vector_svm_finds_a_few_telling_tweets_that_leave_the_mean_alone():
    rng = np.random.default_rng(0)
    truth = np.arange(240) % 2
    vectors = rng.normal(size=(240, 60, 16)).astype(np.float32)
    vectors[truth == 1, :6, 0] = [9, -9] * 3
    svm = VectorSvm(fit_vector_svm(list(vectors[:120]), truth[:120], BINARY, 0))
    answers = [svm.probabilities(own).argmax() for own in vectors[120:]]
    assert np.mean(answers == truth[120:]) > 0.9


def test_it_is_the_default_and_says_what_it_needs(dataset, encoder, tmp_path, caplog, monkeypatch):
    caplog.set_level(logging.INFO, "irostereo")
    tokens, run = [], Reader.run

    def counted(self, stack, inputs, *rest):
        tokens.append(len(inputs.values))
        return run(self, stack, inputs, *rest)

    monkeypatch.setattr(Reader, "run", counted)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: shutil._ntuple_diskusage(1, 1, 0))
    model = irostereo.train(dataset, settings=planted.toy("auto", encoder), cache=tmp_path / "new")
    assert model.manifest.recipe == "auto"
    assert caplog.text.index("GB of disk for its cache") < caplog.text.index("member 1 of")
    assert "has only 0.0 GB free" in caplog.text
    # Each author once, and up to three for the estimate. No start of one is read again.
    assert 24 <= len(tokens) <= 24 + 3


def test_the_card_evaluate_and_prediction_all_use_the_fitted_vote(encoder, tmp_path, run):
    rng = random.Random(0)
    rows = [
        (f"a{at}", tweet, "I" if (at % 2) != (rng.random() < 0.2) else "NI")
        for at in range(40)
        for tweet in ["\n".join(planted.timeline(rng, planted.SIGNALS[at % 2], 2))]
    ]
    table = planted.write_table(tmp_path / "a.csv", "author,text,label", rows)
    model = irostereo.train(table, settings=planted.toy("auto", encoder), scores=True)
    part = model.manifest.languages["en"]
    right = np.mean([row.label == row.truth for row in model.author_scores])
    assert 0.5 < right == part.scores.ensemble.accuracy < 1
    assert f"{right:.4f}" in run("evaluate", "-m", model.folder).stdout
    assert "Fitted weights for type: transformer.ce" in (model.folder / "README.md").read_text()

    author = {"new": planted.timeline(rng, planted.SIGNALS[0], 2)}

    def shares(**options):
        return np.array([list(model.predict(author, **options)[0].probabilities.values())])

    ballots = {name: shares(members=[name]) for name in part.vote.weights}
    assert shares() == pytest.approx(
        calibrated(pooled(part.vote, part.task, ballots), part.temperature(2)), abs=1e-4
    )


def test_with_a_dev_set_the_transformer_is_refitted_too(trained, dataset, unseen, encoder):
    with_dev = irostereo.train(dataset, dev=unseen, settings=planted.toy("auto", encoder))
    refitted = [
        {path.parent.name for path in folder.rglob("refit-*")}
        for folder in (trained("auto"), with_dev.folder)
    ]
    assert refitted == [{"ngram", "ratio"}, {"ngram", "ratio", "transformer"}]
    assert [answer.label for answer in with_dev.predict(unseen)] == ["I", "NI"] * 6
