import shutil

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

import irostereo
from irostereo.classical.classifiers import class_probabilities
from irostereo.classical.fitting import Fitter
from irostereo.classical.shift_mask import invariant_features, single_feature_aucs
from irostereo.classical.splits import stratified_parts
from irostereo.data.authors import Author
from irostereo.data.task import Task
from irostereo.errors import DataError
from irostereo.nn.loop import fit
from irostereo.systems.invariant import tokens
from irostereo.systems.invariant.networks import BaseUserEncoder, DiscriminativeUserEncoder
from irostereo.systems.invariant.settings import UserEncoder, WordVectors
from irostereo.systems.invariant.stages import Stages
from irostereo.systems.invariant.tokens import hashed
from irostereo.systems.invariant.word_vectors import whitened, word_table
from irostereo.training.shift import shift_auc
from tests import planted

TWEET = "@ann WOW, so Nice 4 año!! 😂 #fun https://t.co/x"


def test_the_three_views_of_a_tweet():
    assert tokens.words(TWEET) == ["ann", "wow", "so", "nice", "4", "año", "fun", "url"]
    assert (
        " ".join(tokens.shapes(TWEET))
        == "mention uppercase_w , lowercase_w mixed_w number lowercase_w ! ! 😂 hashtag url"
    )
    assert tokens.characters(TWEET) == "@ann WOW, so Nice 4 ao!! 😂 #fun #URL#"


@pytest.mark.parametrize("rows", [14, 301])
def test_a_regrown_forest_equals_a_new_one_for_each_feature(rows):
    rng = np.random.default_rng(rows)
    is_second = np.arange(rows) % 3 == 0
    features = np.maximum(rng.normal(size=(rows, 6)) + np.outer(is_second, np.arange(6) / 3), 0)
    features[:, 0] = 0
    half = stratified_parts(is_second, 2, 7) == 0
    expected = []
    for column in features.T[:, :, None]:
        forest = RandomForestClassifier(10, min_samples_leaf=0.05, random_state=7)
        guesses = forest.fit(column[half], is_second[half]).predict_proba(column[~half])
        expected.append(roc_auc_score(is_second[~half], guesses[:, 1]))
    assert single_feature_aucs(features, is_second, 7) == pytest.approx(expected)


def test_masking_removes_planted_features_and_raises_accuracy_on_the_shifted_set():
    rng = np.random.default_rng(0)
    truth = np.arange(600) % 2
    first, second = (rng.normal(size=(600, 30)) + 0.5 * truth[:, None] for _ in range(2))
    # Five features all but give the class away in training, and say "1" for everyone afterwards.
    first[:, :5] += 3 * truth[:, None]
    second[:, :5] += 4
    aside = np.concatenate([first[:200], second[:200]])
    kept = invariant_features(aside, np.arange(400) >= 200, threshold=0.65, seed=0)
    assert kept.tolist() == list(range(5, 30))

    def accuracy(columns):
        task = Task(columns=("type",), classes=(("a",), ("b",)), measure="accuracy")
        svm = Fitter(first[:, columns], truth, task, 0).rbf_svm(c=0.1, gamma=0.01)
        return np.mean(
            class_probabilities(svm, second[200:, columns]).argmax(axis=1) == truth[200:]
        )

    assert accuracy(np.arange(30)) < 0.6
    assert accuracy(kept) > 0.85


def test_the_nine_cells_share_their_stages(trained):
    model = irostereo.load(trained("invariant-grid"))
    assert len(model.manifest.languages["en"].scores.members) == 9
    networks = [name for name in model.manifest.files if "fold0" in name and "network" in name]
    assert len(networks) == 3 + 3 + 3
    alone = irostereo.load(trained("invariant")).manifest.files
    assert alone.items() <= model.manifest.files.items()


@pytest.mark.parametrize("name", ["vectors.bin", "vectors.txt", "vectors.bin.gz"])
def test_the_model_does_not_need_the_word2vec_file_again(name, dataset, unseen, encoder, tmp_path):
    words = [word.title() for word in planted.SIGNALS] + planted.FILLER
    vectors = pytest.importorskip("gensim.models").KeyedVectors(8)
    vectors.add_vectors(words, np.random.default_rng(0).normal(size=(len(words), 8)))
    vectors.save_word2vec_format(str(tmp_path / name), binary=".bin" in name)
    settings = {
        **planted.toy("invariant", encoder),
        "members": {"w2v-bue": 1},
        "word_vectors.file": tmp_path / name,
    }
    irostereo.train(dataset, tmp_path / "m", recipe="invariant", settings=settings)
    (tmp_path / name).unlink()
    answers = {answer.id: answer.label for answer in irostereo.load(tmp_path / "m").predict(unseen)}
    assert answers == planted.truth_of(unseen)


def test_a_file_that_is_not_word2vec(dataset, tmp_path):
    (tmp_path / "notes.txt").write_text("not vectors at all")
    with pytest.raises(DataError, match=r"notes\.txt: not a word2vec file"):
        irostereo.train(
            dataset,
            tmp_path / "m",
            recipe="invariant",
            settings={"word_vectors.file": tmp_path / "notes.txt"},
        )


@pytest.mark.parametrize("option", ["adapt", "dev"])
def test_the_second_distribution_may_be_unlabelled(
    option, trained, dataset, unseen, encoder, tmp_path
):
    other = shutil.copytree(unseen, tmp_path / "other", ignore=shutil.ignore_patterns("truth.txt"))
    settings = planted.toy("invariant", encoder)
    manifest = irostereo.train(
        dataset, tmp_path / "m", recipe="invariant", settings=settings, **{option: other}
    ).manifest
    assert (manifest.languages["en"].adapted_to, manifest.languages["en"].scores.validation) == (
        "other",
        "out_of_fold",
    )
    changed = {
        name
        for name, digest in irostereo.load(trained("invariant")).manifest.files.items()
        if manifest.files[name] != digest
    }
    assert changed
    assert all("due" in name or "masked" in name for name in changed)


def test_shift_auc_tells_a_shift_from_none():
    rng = np.random.default_rng(0)

    def authors(*extra):
        return [
            Author("a", "en", (" ".join([*rng.choice(planted.FILLER, 30), *extra]),))
            for _ in range(100)
        ]

    assert shift_auc(authors(), authors("launch"), 0) > 0.95
    assert shift_auc(authors(), authors(), 0) == pytest.approx(0.5, abs=0.15)


def test_trained_vectors_leave_out_a_word_that_one_author_alone_uses():
    pytest.importorskip("gensim")
    timelines = [["rain secret secret secret"] * 3, ["rain table"] * 3, ["table"] * 3]
    vocabulary, _ = word_table(WordVectors(size=4, epochs=1), timelines, seed=0)
    assert set(vocabulary) == set(hashed(["rain", "table"]))


@given(st.integers(0, 1000))
def test_whitened_vectors_are_uncorrelated_in_running_text(seed):
    rng = np.random.default_rng(seed)
    vectors = rng.normal(size=(50, 4)) @ (np.eye(4) + 1) + 3
    counts = rng.integers(0, 30, 50)
    text = np.repeat(whitened(vectors, counts), counts, axis=0)
    assert text.mean(axis=0) == pytest.approx(np.zeros(4), abs=0.01)
    assert np.cov(text.T, bias=True) == pytest.approx(np.eye(4), abs=0.02)


def test_whitening_survives_words_that_are_all_unused_or_alike():
    assert np.isfinite(whitened(np.eye(3), np.zeros(3))).all()
    assert np.isfinite(whitened(np.ones((1, 3)), np.ones(1))).all()


def small_user_encoder(skip):
    torch.manual_seed(0)
    sizes = UserEncoder(filters=16, width=2, size=8, skip=skip)
    return BaseUserEncoder(3, 2, sizes).eval().requires_grad_(False), sizes


@given(st.floats(0.05, 0.95))
def test_the_skipped_features_get_their_share_and_pass_a_new_due_unchanged(skip):
    encoder, sizes = small_user_encoder(skip)
    timelines = list(torch.randn(20, 6, 3) + 5 * torch.randn(20, 1, 3))
    encoder.balance(timelines)
    users = torch.stack([encoder.user_vector(timeline) for timeline in timelines])
    variances = users.var(dim=0)
    assert float(variances[8:].sum() / variances.sum()) == pytest.approx(skip, abs=0.01)
    assert users.min() < 0
    assert torch.allclose(DiscriminativeUserEncoder(14, sizes)(users), users)


def test_only_a_long_timeline_can_look_monotonous():
    encoder, _ = small_user_encoder(0.9)
    short, long = (encoder.user_vector(torch.ones(count, 3))[8:] for count in (1, 96))
    assert short.tolist() == pytest.approx([0.2] * 3 + [np.log(0.8) / 2] * 3)
    assert long.tolist() == pytest.approx([0.96] * 3 + [np.log(0.04) / 2] * 3)


def test_the_refit_learns_from_dev_but_keeps_it_the_second_distribution(
    dataset, unseen, encoder, tmp_path, monkeypatch
):
    seen, train_due = [], Stages.train_due

    def watched(stages, encoding, authors, is_second):
        seen.append({(author.id, side) for author, side in zip(authors, is_second, strict=True)})
        return train_due(stages, encoding, authors, is_second)

    monkeypatch.setattr(Stages, "train_due", watched)
    changes = planted.toy("invariant", encoder)
    model = irostereo.train(dataset, tmp_path, recipe="invariant", dev=unseen, settings=changes)
    dev = planted.truth_of(unseen)
    assert len(seen) == 2
    assert all(side == (author in dev) for pairs in seen for author, side in pairs)
    assert "en/invariant/refit-w2v-syn-masked.safetensors" in model.manifest.files
    assert {answer.id: answer.label for answer in model.predict(unseen)} == dev


def test_tweet_encoders_learn_from_a_sample_of_each_timeline(dataset, encoder, monkeypatch):
    counts = []

    def watched(*arguments, examples, **options):
        counts.append(len(examples(0)))
        return fit(*arguments, examples=examples, **options)

    monkeypatch.setattr("irostereo.systems.invariant.stages.fit", watched)
    changes = {"members": {"w2v-syn-bue": 1}, "refit": False, "tweets_per_author": 2}
    irostereo.train(
        dataset, recipe="invariant", settings=planted.toy("invariant", encoder) | changes
    )
    tweets, authors = counts[:2]
    assert tweets == 2 * authors
